"""Results as a notebook shows them."""

from xml.etree import ElementTree

import pytest

from kpreason import Plugin

MARKUP = "<b onclick='x()'>Cats & $dogs$</b>"


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    animals = [f':{kind}{n} :says "{kind}" {f"; a :{kind}" * (n < 20)} .' for kind in ("cat", "dog") for n in range(40)]
    (file := tmp_path_factory.mktemp("notebooks") / "zoo.ttl").write_text(
        "@prefix : <urn:zoo:> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .\n"
        f':cat <http://www.w3.org/2000/01/rdf-schema#label> "{MARKUP}" ; :born "{MARKUP}"^^xsd:date .'
        + " ".join(animals)
    )
    (plugin := Plugin()).materialize(file)
    return plugin


def shown(result):
    page = ElementTree.fromstring(result._repr_html_())
    assert {node.tag for node in page.iter()} <= {"div", "pre", "table", "thead", "tbody", "tr", "th", "td"}
    return [[cell.text or "" for cell in row] for row in page.iter("tr")], [part.text for part in page.iter("pre")]


def test_an_answer_is_a_table_whose_text_stays_text(plugin):
    answer = plugin.query("SELECT ?x ?name ?none { ?x rdfs:label ?name }")
    assert shown(answer) == ([["x", "name", "none"], ["urn:zoo:cat", MARKUP, ""]], ["1 row"])
    assert shown(plugin.query("ASK { ?x a ?c }")) == ([], ["true"])


def test_a_long_list_shows_its_start_and_says_so(plugin):
    rows, notes = shown(plugin.predictions())
    assert len(rows) == 26 and {"individual", "class", "confidence"} <= set(rows[0])
    assert notes[0].startswith("40 rows, of which these are the first 25")


def test_reports_have_tables(plugin):
    rows, notes = shown(plugin.materialize())
    assert rows[0] == ["class", "predicted", "precision"] and any(MARKUP in row[0] for row in rows)
    assert any(note.startswith("Predicted 40 types") for note in notes)
    assert any(row[1] == "ill-formed-literal" and MARKUP in row[3] for row in shown(plugin.check())[0])
    assert shown(plugin.status())[1] == [str(plugin.status())]
