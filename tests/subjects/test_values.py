"""A property is not rdf:type: several values each, broad ones, literals, and who may get what."""

import re

import pytest

from kpreason import InputError
from tests.subjects.catalogues import ABOUT, ASKED, RIGHT, indexed, pairs, published, recipes
from tests.support.graphs import scores


def with_seasons():
    """Each recipe has a second subject, which the first word of its title tells."""
    lines = [(line.split()[0], re.search("Winter|Festive|Rustic", line)) for line in recipes().splitlines()]
    return recipes() + "".join(f"{x} :about {':cold' if is_cold else ':warm'} .\n" for x, is_cold in lines)


def test_each_of_several_values_has_its_own_probability_and_top_keeps_the_best():
    plugin = indexed(with_seasons() + ':q :title "Winter broth" .', **ABOUT)
    found = scores(plugin)
    assert found.keys() == {(":q", ":soup"), (":q", ":cold")} and sum(found.values()) > 1.5
    plugin.predict(top=1)
    assert list(scores(plugin).values()) == [max(found.values())]


def test_a_record_that_has_one_value_gets_the_one_that_it_lacks():
    plugin = indexed(with_seasons() + ':q :title "Winter broth" ; :about :cold .', **ABOUT)
    assert published(plugin) == {(":q", ":soup")}


def test_a_broad_subject_can_be_the_answer():
    text = recipes().replace(":about :bread", ":about :baking") + ":cake skos:broader :baking ."
    plugin = indexed(text + ASKED, **ABOUT, hierarchy="skos:broader")
    assert set(pairs(plugin.predictions())) == {(":q0", ":soup"), (":q1", ":cake"), (":q2", ":baking")}
    assert (":q1", ":baking") in published(plugin)
    assert pairs(plugin.suggest(text="Quick bagel, or a loaf like a torte", top=1)) == [("_:text", ":baking")]


def test_axioms_about_the_values_as_classes_veto_nothing():
    axioms = ":title rdfs:domain :Recipe . :Recipe owl:disjointWith :soup . :soup owl:disjointWith :cold ."
    plugin = indexed(with_seasons() + axioms + ':q :title "Winter broth" .', **ABOUT)
    assert published(plugin) == {(":q", ":soup"), (":q", ":cold")} and not plugin.report.vetoed


def test_values_may_be_literals():
    plugin = indexed(recipes('"{}"@en') + ASKED, **ABOUT)
    assert published(plugin) == {(x, f'"{dish[1:]}"@en') for x, dish in RIGHT}
    plugin.accept(":q0", '"soup"@en')
    assert plugin.query('ASK { :q0 :about "soup"@en }')


def test_among_is_kept_and_asked_anew_in_each_run():
    plugin = indexed(recipes() + ASKED + ":q0 :shelf 7 .", **ABOUT, among="SELECT ?x { ?x :shelf 7 }")
    assert published(plugin) == {(":q0", ":soup")}
    plugin.update("INSERT DATA { :q2 :shelf 7 }")
    plugin.materialize()
    assert published(plugin) == {(":q0", ":soup"), (":q2", ":bread")}


def test_an_excluded_class_takes_those_below_it_along_and_leaves_the_rest_as_it_was():
    plugin = indexed(recipes() + ASKED + ":cake skos:broader :sweets .", **ABOUT, hierarchy="skos:broader")
    before = scores(plugin)
    plugin.predict(exclude_classes=[":sweets"])
    assert (":q1", ":cake") in before
    assert scores(plugin) == {pair: p for pair, p in before.items() if pair[0] != ":q1"}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"among": "SELECT ?x ?y { ?x :title ?y }"}, "exactly one variable"),
        ({"among": "ASK {}"}, "--among"),
        ({"exclude_classes": [":soop"]}, "Did you mean :soup"),
        ({"label_properties": [":titel"]}, "Did you mean :title"),
        ({"top": 0}, "above 0"),
    ],
)
def test_a_bad_choice_is_named(options, words):
    with pytest.raises(InputError, match=words):
        indexed(recipes() + ASKED, **ABOUT, **options)
