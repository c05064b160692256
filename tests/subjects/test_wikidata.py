"""Wikidata's ranks, unknown and absent values, and labels."""

import pytest

from tests.subjects.catalogues import indexed, pairs, published, written

PREFIXES = """@prefix wdt: <http://www.wikidata.org/prop/direct/> . @prefix p: <http://www.wikidata.org/prop/> .
@prefix ps: <http://www.wikidata.org/prop/statement/> . @prefix wdno: <http://www.wikidata.org/prop/novalue/> .
@prefix wikibase: <http://wikiba.se/ontology#> .
"""


def claim(item, name, value, rank="Normal"):
    """As a full dump has it: a statement, and unless that is deprecated, a direct triple too."""
    node = f"[ a wikibase:Statement ; ps:{name} {value} ; wikibase:rank wikibase:{rank}Rank ]"
    return f"{item} p:{name} {node} .\n" + f"{item} wdt:{name} {value} .\n" * (rank != "Deprecated")


def item(name, kind):
    return f"{name} a wikibase:Item .\n" + claim(name, "P136", f":genre{kind}") + claim(name, "P449", f":outlet{kind}")


@pytest.fixture(scope="module")
def extract():
    """Films and series, and five items that look like films."""
    text = PREFIXES + ":Film wdt:P279 :Work . :Series wdt:P279 :Work .\n"
    for i in range(40):
        text += item(f":w{i}", i % 2) + claim(f":w{i}", "P31", (":Film", ":Series")[i % 2])
    text += "".join(item(name, 0) for name in (":plain", ":disputed", ":without", ":unknown", ":named"))
    text += claim(":disputed", "P31", ":Film", "Deprecated") + ":without a wdno:P31 .\n"
    text += claim(":unknown", "P31", "<http://www.wikidata.org/.well-known/genid/5e1f>")
    text += ':named rdfs:label "Vertigo"@mul, "Aus dem Reich der Toten"@de .\n'
    return indexed(text + ':P136 wikibase:directClaim wdt:P136 ; rdfs:label "genre"@en .')


def test_only_the_items_classes_are_predicted(extract):
    assert {cls for _, cls in published(extract)} == {":Film", ":Work"}
    assert extract.query("ASK { GRAPH kp:predicted { :plain wdt:P31 :Film, :Work } }")


def test_a_deprecated_statement_and_no_value_deny_and_an_unknown_value_does_not(extract):
    assert {x for x, cls in published(extract) if cls == ":Film"} == {":plain", ":unknown", ":named"}


def test_suggest_heeds_what_a_file_denies(extract, tmp_path):
    text = "".join(item(name, 0) for name in (":a", ":b", ":c")) + claim(":b", "P31", ":Film", "Deprecated")
    found = pairs(extract.suggest(written(tmp_path, PREFIXES + text + ":c a wdno:P31 .")))
    assert [x for x, cls in found if cls == ":Film"] == [":a"]


@pytest.mark.parametrize(("language", "name"), [("fr", "Vertigo"), ("de", "Aus dem Reich der Toten")])
def test_the_label_for_all_languages_yields_only_to_the_users_own(extract, monkeypatch, language, name):
    monkeypatch.setenv("LANGUAGE", language)
    assert extract.names([":named", "wdt:P136"]) == [name, "genre"]
