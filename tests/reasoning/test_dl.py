import pytest

from kpreason import LimitError, ReasonerError
from kpreason.reasoning import dl
from tests.support.graphs import loaded, reasoned, triples

BY_CASES = """
:Pet rdfs:subClassOf [ owl:unionOf (:Cat :Dog) ] . :Cat rdfs:subClassOf :Süß . :Dog rdfs:subClassOf :Süß .
:Süß rdfs:subClassOf :Animal . :Animal owl:disjointWith :Stone . :pebble a :Stone .
:rex a :Pet ; :born "2020-01-02"^^xsd:date . [] a :Pet ; :name "nameless" .
:Cat a :Species . :felix a :Cat . :fido a :Pet, [ owl:complementOf :Cat ] .
:o a owl:Ontology ; owl:imports <urn:example:absent> .
:o <http://www.lesfleursdunormal.fr/static/_downloads/owlready_ontology.owl#python_module> "no_such_module" .
"""


@pytest.fixture(params=["hermit", "pellet"])
def reasoner(request):
    try:
        dl._find_java(request.param)
    except ReasonerError as error:
        pytest.skip(str(error))
    return request.param


def test_reasoning_by_cases_finds_what_the_rules_cannot(reasoner):
    assert ":rex a :Süß" not in triples(reasoned(BY_CASES), "kp:inferred")
    plugin = reasoned(BY_CASES, reasoner=reasoner)
    inferred = triples(plugin, "kp:inferred")
    assert {":rex a :Süß", ":rex a :Animal", ":fido a :Dog", ":fido kp:notA :Cat"} <= inferred
    assert plugin.query("ASK { ?x :name 'nameless' ; a :Animal }")
    assert not [triple for triple in inferred if triple.startswith(":Cat a")], "punning must not type a class"
    assert plugin.explain(":rex", ":Stone").status == "ruled out"


def test_an_inconsistency_beyond_the_rules_is_reported(reasoner):
    turtle = ":x a [ owl:onProperty :p ; owl:someValuesFrom :A ], [ owl:onProperty :p ; owl:allValuesFrom :B ] ."
    plugin = loaded(turtle + ":A owl:disjointWith :B .")
    assert plugin.check().consistent
    assert not plugin.check(reasoner=reasoner).consistent


def test_the_timeout_ends_java(reasoner):
    with pytest.raises(LimitError, match="--timeout"):
        reasoned(BY_CASES, reasoner=reasoner, timeout=0.01)


def test_without_java_the_message_says_what_to_install(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(dl, "find_spec", lambda name: None)
    with pytest.raises(ReasonerError, match=r"\[java\]"):
        reasoned(BY_CASES, reasoner="hermit")
