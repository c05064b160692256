"""Suggestions for what is not in the store, through every interface."""

import json

import pytest
import rdflib
from starlette.testclient import TestClient

from kpreason import InputError, Plugin
from kpreason.plugin import service_of
from kpreason.server.app import application
from kpreason.server.sparql import Sparql
from tests.cli.commands import run
from tests.subjects.catalogues import ABOUT, ASKED, RIGHT, SKOS, indexed, pairs, recipes, written
from tests.support.graphs import EX, HEADER, loaded, quads

CONCEPTS = "".join(f":{name} a skos:Concept ; skos:prefLabel '{name}s' ." for name in ("soup", "cake", "bread"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """As a newcomer gets it: a first run for types, which names --property, and a second run with that."""
    folder = tmp_path_factory.mktemp("suggest") / "store"
    indexed(recipes() + CONCEPTS, folder).predict(**ABOUT)
    return folder


def test_a_file_gets_answers_from_the_saved_model_and_nothing_is_stored(folder, tmp_path, monkeypatch):
    monkeypatch.setattr("kpreason.runs.predicting.predict", None)
    before = quads(folder)
    found = json.loads(run("suggest", folder, written(tmp_path, ASKED), "--top", 1, "--format", "json").stdout)
    assert {(row["individual"], row["class"]) for row in found} == {(EX + x[1:], EX + c[1:]) for x, c in RIGHT}
    assert {row["property"] for row in found} == {EX + "about"}
    assert [row["confidence"] for row in found] == sorted((row["confidence"] for row in found), reverse=True)
    assert quads(folder) == before


def test_a_text_is_one_record_and_no_concept(folder):
    found = Plugin(folder).suggest(text='Tom\'s "best" chowder\nwith soups \\ stews')
    assert pairs(found)[0] == ("_:text", ":soup") and found[0].confidence > 0.5
    assert set(found.to_polars()["property"]) == {EX + "about"}


def test_standard_input_and_an_rdflib_graph(folder):
    assert ":q1" in run("suggest", folder, "-", input=HEADER + ASKED).stdout
    graph = rdflib.Graph().parse(data=HEADER + ASKED)
    assert set(pairs(Plugin(folder).suggest(graph, top=1))) == RIGHT


def test_a_value_that_the_record_has_is_not_suggested(folder, tmp_path):
    found = pairs(Plugin(folder).suggest(written(tmp_path, ASKED + ":q0 :about :soup .")))
    assert (":q1", ":cake") in found and (":q0", ":soup") not in found


def test_a_record_with_nothing_known_gets_nothing(folder, tmp_path):
    result = run("suggest", folder, written(tmp_path, ":ship :tonnage 4000 ."), "--format", "json")
    assert json.loads(result.stdout) == [] and "Nothing" in result.stderr


def test_logic_binds_a_suggested_type(reserve, tmp_path):
    duck = ':seenAt :mere ; :eats :pondweed ; :note "dabbling, flat bill"'
    found = pairs(reserve.suggest(written(tmp_path, f":a {duck} . :b {duck} ; :suckles :young .")))
    assert found[0] == (":a", ":Duck") and not {(":b", ":Duck"), (":b", ":Bird")} & set(found)


def test_refusals(folder):
    assert "either" in run("suggest", folder, code=2).stderr
    assert "empty" in run("suggest", folder, "--text", " ", code=1).stderr
    assert "absent.ttl" in run("suggest", folder, "absent.ttl", code=1).stderr
    with pytest.raises(InputError, match="kpreason materialize"):
        loaded(ASKED).suggest(text="broth")
    with pytest.raises(InputError, match="no text"):
        indexed(":a a :A ; :p :x . :b a :A ; :p :x . :c a :B ; :p :y .").suggest(text="broth")


def test_over_http(folder):
    def post(media, body):
        return client.post("suggest?top=1", content=body, headers={"Content-Type": media})

    expected = json.loads(run("suggest", folder, "--text", "Light torte", "--top", 1, "--format", "json").stdout)
    with service_of(plugin := Plugin(folder)).open() as service:
        client = TestClient(application(plugin, None, service, Sparql(service, None)))
        assert post("text/plain", "Light torte").json() == expected
        assert client.post("suggest", data={"text": "Light torte", "top": 1}).json() == expected
        assert client.post("suggest", json={"text": "Light torte", "top": 1}).json() == expected
        assert len(post("text/turtle", HEADER + SKOS + ASKED).json()) == 3
        bad = [("text/turtle", ":q0 :title"), ("application/json", "[]"), ("text/plain", ""), ("image/png", "x")]
        assert [post(*request).status_code for request in bad] == [400, 400, 400, 415]


def test_a_text_that_is_not_utf_8_is_refused():
    with pytest.raises(InputError, match="not UTF-8 at character 4"):
        indexed(recipes()).suggest(text="caf\udce9")
