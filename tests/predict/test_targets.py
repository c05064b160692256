"""Membership by another property than rdf:type."""

import pytest

from kpreason import Plugin
from tests.support.graphs import EX, HEADER, communities, loaded, scores

WDT = "<http://www.wikidata.org/prop/direct/{}>"
TYPED, TRUTH = communities(90)
TYPED += "".join(f":C{c} rdfs:subClassOf :Top ." for c in range(2))
FIRST = min(TRUTH)


def retyped(predicate, hierarchy):
    return TYPED.replace(" a ", f" {predicate} ").replace("rdfs:subClassOf", hierarchy)


def run(turtle, **options):
    plugin = loaded(turtle)
    plugin.report = plugin.materialize(min_confidence=0.02, **options).predicting
    return plugin


@pytest.mark.parametrize(
    ("turtle", "options", "predicate"),
    [
        (retyped(WDT.format("P31"), WDT.format("P279")), {}, WDT.format("P31")),
        (retyped(":about", ":broader"), {"property": ":about", "hierarchy": ":broader"}, ":about"),
        (retyped(":isa", "rdfs:subClassOf") + ":isa rdfs:subPropertyOf rdf:type .", {}, "rdf:type"),
    ],
    ids=["wikidata", "thesaurus", "subproperty"],
)
def test_the_scores_are_those_of_rdf_type(turtle, options, predicate):
    plugin, expected = run(turtle, **options), scores(run(TYPED))
    assert expected and scores(plugin) == pytest.approx(expected, abs=0.002)
    assert plugin.query(f"ASK {{ GRAPH kp:predicted {{ {FIRST} {predicate} ?c . ?s rdf:predicate {predicate} }} }}")
    listed = {(p.individual, p.cls) for p in plugin.predictions(min_confidence=0.9)}
    narrow = {x for x, cls in listed if cls in (EX + "C0", EX + "C1")}
    assert narrow and not {(x, EX + "Top") for x in narrow} & listed


def test_verdicts_and_the_curators_tools_follow():
    plugin = run(retyped(":about", ":broader"), property=":about", hierarchy=":broader")
    assert (
        plugin.explain(FIRST, TRUTH[FIRST]).clues and plugin.evaluate(folds=3, property=":about")["auto"].accuracy > 0.8
    )
    (drawn,) = plugin.draw(1)
    plugin.accept(drawn.individual, drawn.cls)
    assert plugin.query(f"ASK {{ <{drawn.individual}> :about <{drawn.cls}> FILTER NOT EXISTS {{ ?x a ?c }} }}")
    assert plugin.audit().precision == 1 and plugin.explain(drawn.individual, drawn.cls).status == "accepted"
    plugin.reject(drawn.individual, drawn.cls)
    assert plugin.audit().precision == 0 and not plugin.query(f"ASK {{ <{drawn.individual}> :about ?c }}")


def test_a_store_keeps_several_targets_current(tmp_path):
    topics = "".join(
        f"{x} :about :T{line[-3]} ." for line in TYPED.splitlines()[::2] if " a " in line for x in line.split()[:1]
    )
    (tmp_path / "data.ttl").write_text(HEADER + TYPED + topics)
    plugin = Plugin(tmp_path / "store")
    plugin.materialize(tmp_path / "data.ttl", min_confidence=0.01)
    plugin.predict(property=":about")
    plugin.update("INSERT DATA { :new :in :club1x0, :club1x1, :club1x2 . :typed a :C1 ; :in :club1x0 }")
    Plugin(tmp_path / "store").materialize()
    assert plugin.query("ASK { GRAPH kp:predicted { :new a :C1 . :typed :about :T1 } }")
    plugin.predict(defaults=True)
    assert not plugin.query("ASK { GRAPH kp:predicted { ?x :about ?c } }")


def test_where_nothing_is_typed_the_report_names_what_looks_like_typing():
    assert "--property :category" in str(run(retyped(":category", ":broader")).report)


def test_the_hint_is_given_also_where_some_have_only_a_broad_value():
    text = ":oak skos:broader :tree . :elm skos:broader :tree ."
    text += "".join(f":x{i} :sort :{('oak', 'elm')[i % 2] if i > 5 else 'tree'} ; :height {i} ." for i in range(50))
    assert run(f"@prefix skos: <http://www.w3.org/2004/02/skos/core#> . {text}").report.like_typing == [":sort"]
