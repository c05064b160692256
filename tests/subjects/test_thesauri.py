"""SKOS, as people write it."""

import csv
import io

import pytest

from tests.subjects.catalogues import ABOUT, ASKED, RIGHT, indexed, pairs, published, recipes


@pytest.mark.parametrize(
    ("order", "hierarchy"),
    [
        (":baking skos:narrower :cake, :bread . :food skos:narrower :baking .", "skos:broader"),
        (":cake skos:broader :baking . :food skos:narrowerTransitive :baking .", "skos:broaderTransitive"),
        (":cake :under :baking . :food :over :baking . :over owl:inverseOf :under .", ":under"),
        (":cake :kindOf :baking . :baking :under :food . :kindOf rdfs:subPropertyOf :under .", ":under"),
    ],
    ids=["narrower", "transitive", "inverse", "subproperty"],
)
def test_a_hierarchy_counts_however_it_is_stated(order, hierarchy):
    plugin = indexed(recipes() + ASKED + order, **ABOUT, hierarchy=hierarchy)
    assert {cls for x, cls in published(plugin) if x == ":q1"} == {":cake", ":baking", ":food"}
    assert set(pairs(plugin.predictions())) == RIGHT


def test_without_a_hierarchy_no_broader_term_is_added():
    assert published(indexed(recipes() + ASKED + ":baking skos:narrower :cake, :bread .", **ABOUT)) == RIGHT


def test_a_retired_concept_is_neither_predicted_nor_suggested():
    plugin = indexed(recipes() + ASKED + ":cake owl:deprecated true . :soup owl:deprecated false .", **ABOUT)
    assert published(plugin) == RIGHT - {(":q1", ":cake")}
    assert ":cake" not in dict(map(reversed, pairs(plugin.suggest(text="Light torte"))))


LABELS = """@prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
:soup xl:prefLabel [ xl:literalForm "Potage"@fr ], [ xl:literalForm "Soups"@en ] .
:cake skos:prefLabel "Kuchen"@de ; skos:altLabel "Pastries"@en ; skos:hiddenLabel "caek" .
:bread :caption "Breads" .
"""


def test_concepts_are_named_and_found_by_any_of_their_labels(monkeypatch):
    monkeypatch.setenv("LANGUAGE", "en")
    plugin = indexed(recipes() + ASKED + LABELS, **ABOUT, label_properties=[":caption", ":title"])
    sheet = csv.DictReader(io.StringIO(plugin.sheet(plugin.predictions())))
    assert {row["label"]: row["class_label"] for row in sheet} == {
        "Rustic chowder": "Soups",
        "Light torte": "Kuchen",
        "Festive bagel": "Breads",
    }
    found = [plugin.find(word, classes=True) for word in ("potage", "pastries", "caek")]
    assert [match.name for (match,) in found] == ["Soups", "Kuchen", "Kuchen"]


@pytest.mark.parametrize("name", ['skos:prefLabel "Salaatti"@fi', 'skos:altLabel "salaatti"'])
def test_a_concept_without_records_is_found_by_a_label(name):
    order = f":food skos:narrower :soup, :cake, :bread, :c77, :c78 . :c77 {name} . :c78 skos:prefLabel 'jam' ."
    plugin = indexed(recipes() + order + ':q :title "Kesän salaattia" .', **ABOUT, min_confidence=0.01)
    assert pairs(plugin.predictions())[0] == (":q", ":c77")
