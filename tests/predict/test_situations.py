"""The kinds of graph that the defaults must cope with."""

import json
import random

import pytest

from kpreason import InputError, Plugin
from tests.support.graphs import accuracy, communities, loaded, public_data, scores, short


def predicted(turtle, **options):
    plugin = loaded(turtle)
    plugin.report = plugin.materialize(**options).predicting
    return plugin


def two_classes(describe, size=160):
    """Every fourth pair of individuals is untyped. `describe(name, cls, rng, names)` gives their triples."""
    rng = random.Random(0)
    names = [f":n{number}" for number in rng.sample(range(1000, 9999), size)]
    truth = {name: f":C{i % 2}" for i, name in enumerate(names) if i % 8 < 2}
    lines = [describe(name, i % 2, rng, names) for i, name in enumerate(names)]
    return "\n".join(lines + [f"{name} a :C{i % 2} ." for i, name in enumerate(names) if name not in truth]), truth


EVIDENCE = {
    "community": lambda x, c, rng, names: f"{x} :knows {', '.join(rng.sample(names[c::2], 3))} .",
    "opposites": lambda x, c, rng, names: f"{x} :knows {', '.join(rng.sample(names[1 - c :: 2], 3))} .",
    "role": lambda x, c, rng, _: f"{x} :{('teaches', 'attends')[c]} :course{rng.randrange(9)} .",
    "chinese": lambda x, c, rng, _: (
        f"{x} :text '{rng.choice('大小新老')}{'河山'[c]}{chr(0x4E00 + rng.randrange(999))}' ."
    ),
    "russian": lambda x, c, rng, _: f"{x} :text '{('Река', 'лёд')[c]} {rng.random()}'@ru .",
    "numbers": lambda x, c, rng, _: f"{x} :size {rng.random() + c:.6f} .",
    "dates": lambda x, c, rng, _: (
        f"{x} :born '{rng.randrange(1500, 1700) + 200 * c}-0{rng.randint(1, 9)}-11'^^xsd:date ."
    ),
}


@pytest.mark.parametrize("kind", EVIDENCE)
def test_each_kind_of_evidence_is_found(kind):
    turtle, truth = two_classes(EVIDENCE[kind])
    assert accuracy(predicted(turtle), truth) >= 0.95


def test_names_in_iris_are_evidence():
    turtle = "".join(
        f":{kind}_{i} :in :hall {f'; a :{kind.title()}' * (i > 3)} ." for kind in ("pump", "fan") for i in range(20)
    )
    assert accuracy(predicted(turtle), {":pump_1": ":Pump", ":fan_2": ":Fan"}) == 1


def test_an_ignored_property_is_no_evidence():
    turtle, _ = two_classes(lambda x, c, rng, _: f"{x} :batch {c} ; :in :hall .")
    assert scores(predicted(turtle))
    assert not scores(predicted(turtle, ignore=[":batch"], min_confidence=0.7))


def test_a_partly_typed_individual_gets_a_more_specific_class_and_its_equivalent():
    turtle, truth = two_classes(EVIDENCE["role"])
    axioms = ":C0 rdfs:subClassOf :Top . :C1 rdfs:subClassOf :Top ; owl:equivalentClass :Same ."
    found = scores(plugin := predicted(turtle + axioms + "".join(f"{x} a :Top ." for x in truth)))
    assert accuracy(plugin, truth) == 1
    assert all(found[x, ":Same"] == found[x, ":C1"] for x, c in truth.items() if c == ":C1")


def test_a_typed_individual_gets_the_second_class_that_it_lacks():
    rng, lines = random.Random(0), []
    for i in range(400):
        jobs = rng.sample(range(4), rng.choice((1, 2))) if i % 80 != 79 else [0, 1]
        lines += [
            f":n{i} :does{job} :work{rng.randrange(99)} {f'; a :Job{job}' * (i % 80 != 79 or job == 0)} ."
            for job in jobs
        ]
    found = scores(predicted("\n".join(lines)))
    assert {pair for pair in found if pair[0].startswith(":n")} == {(f":n{i}", ":Job1") for i in range(79, 400, 80)}


def test_examples_like_everybody_else_give_a_reason_and_no_guess():
    plugin = predicted("".join(f":n{i} :p :v {'; a :Rare' * (i < 3)} ." for i in range(30)))
    assert not scores(plugin)
    assert "Skipped :Rare: nothing in the graph tells" in str(plugin.report)


def test_positives_alone_find_those_like_them():
    lines = [f":n{i} :kind :k{i % 2} ; :near :m{i % 7} {'; a :Only' * (i % 2 == 0 and i < 60)} ." for i in range(120)]
    assert {x for x, _ in scores(predicted("\n".join(lines)))} == {f":n{i}" for i in range(60, 120, 2)}


def test_confidence_holds_where_the_typed_are_no_fair_sample():
    turtle, truth = communities(4000, 2, typed=0.2, loyalty=0.4)
    rare = [x for x, c in truth.items() if c == ":C1"][300:]
    gone = set(rare)
    found = scores(
        predicted("\n".join(line for line in turtle.splitlines() if line.split()[0] not in gone), min_confidence=0.01)
    )
    expected = sum(p for (x, c), p in found.items() if c == ":C1" and x in truth)
    assert 200 < expected < 450, "300 are left, and an even prior would expect about 700"


def test_target_precision_holds_on_hidden_types():
    turtle, truth = communities(3000, 4, typed=0.5, loyalty=0.6)
    right = [truth[x] == c for x, c in scores(predicted(turtle, target_precision=0.95)) if x in truth]
    assert len(right) > 300 and sum(right) >= 0.94 * len(right)


def test_a_query_gives_a_relation_and_weights_can_be_given():
    turtle, truth = two_classes(lambda x, c, rng, _: f"{x} :code 'k{c}{rng.random()}' .")
    query = "SELECT ?a ?b { ?a :code ?x . ?b :code ?y FILTER(SUBSTR(?x, 1, 2) = SUBSTR(?y, 1, 2)) }"
    assert accuracy(predicted(turtle, method="hmrw", pairs=[query], weights={"pairs:1": 1}), truth) == 1


@pytest.mark.parametrize("kernel", ["subtree", "wl"])
@pytest.mark.parametrize("method", ["rg", "mrw", "consistency", "hmrw", "svm"])
def test_each_method_learns_with_each_kernel(method, kernel):
    turtle, truth = communities()
    assert accuracy(predicted(turtle, method=method, kernels=[kernel], min_confidence=0.1), truth) >= 0.85


def test_an_individual_in_a_contradiction_is_reported_and_the_run_goes_on():
    turtle, truth = communities()
    plugin = loaded(turtle + ":C0 owl:disjointWith :C1 . :both a :C0, :C1 ; :in :club0x0 .")
    assert plugin.materialize().reasoning.contradictions == 1
    assert accuracy(plugin, truth) >= 0.85


def test_merged_names_are_one_node_and_all_get_the_prediction():
    turtle, _ = communities()
    found = scores(predicted(turtle + ":a :in :club1x0, :club1x1 ; owl:sameAs :b ."))
    assert found[":a", ":C1"] == found[":b", ":C1"]


def test_an_unknown_class_gets_a_suggestion(reserve):
    with pytest.raises(InputError, match=r"no class ex:Duk\. Did you mean ex:Duck"):
        reserve.predict(classes=["ex:Duk"])


def test_on_aifb_only_people_get_a_research_group():
    task, plugin = public_data("tasks/aifb-groups"), Plugin()
    plugin.materialize(
        task / "graph.nt.gz", classes=json.loads((task / "task.json").read_text())["classes"], min_confidence=0.01
    )
    people = {short(row["x"]) for row in plugin.query("SELECT ?x { ?x a <http://swrc.ontoware.org/ontology#Person> }")}
    assert {x for x, _ in scores(plugin)} <= people
    truth = dict(f"<{line}>".replace("\t", ">\t<").split("\t") for line in (task / "test.tsv").read_text().splitlines())
    assert accuracy(plugin, truth) >= 0.94


def test_a_fully_typed_university_gets_nothing_confident():
    plugin = Plugin()
    plugin.materialize(public_data("lubm/lubm1.nt.gz"), min_confidence=0.8)
    assert plugin.predictions(all_classes=True) == []


def test_overlapping_classes_that_are_all_deduced():
    schema = "".join(f":p{c} rdfs:domain :C{c} .\n" for c in range(3))
    links = "".join(f":n{i} :in :club ; :p{i % 3} 1 ; :p{i // 3 % 3} 1 .\n" for i in range(27))
    found = scores(predicted(schema + links + ":new :in :club ."))
    assert all(0.5 <= confidence < 1 for confidence in found.values())
    assert not {(f":n{i}", f":C{i % 3}") for i in range(27)} & set(found)
