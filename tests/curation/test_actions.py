"""Groups, corrections, removals, named gaps, the patch and the history."""

import json
import shutil

import pyoxigraph as ox
import pytest
from click.testing import CliRunner

from kpreason import InputError, Plugin
from kpreason.cli import main
from kpreason.model.vocabulary import RDF
from tests.support.graphs import EX, HEADER, exported, loaded, reasoned, triples, with_faults


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    (folder / "data.ttl").write_text(HEADER + with_faults())
    Plugin(folder / "store").materialize(folder / "data.ttl")
    return folder


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "copy")


@pytest.fixture
def plugin(folder):
    return Plugin(folder / "store")


def test_groups_cover_each_prediction_once(plugin):
    groups = plugin.groups(limit=None)
    assert sorted((x, g.cls) for g in groups for x in g.members) == sorted(
        (p.individual, p.cls) for p in plugin.predictions()
    )
    assert len(groups) < len(plugin.predictions()) / 3 and groups[0].shared and groups[0].runner_up != groups[0].cls
    assert {g.cls for g in plugin.groups(classes=["C1"])} == {EX + "C1"}
    assert plugin.group(groups[0].id) == groups[0]
    plugin.accept(groups[0].members[0], groups[0].cls)
    with pytest.raises(InputError, match="members have changed"):
        plugin.group(groups[0].id)


def test_a_least_confidence_cuts_a_group_and_its_id_names_what_is_left(plugin):
    confidences = {p.individual: p.confidence for p in plugin.predictions()}
    whole = next(group for group in plugin.groups() if len({confidences[x] for x in group.members}) > 1)
    least = max(confidences[x] for x in whole.members)
    (part,) = [group for group in plugin.groups(min_confidence=least, limit=None) if group.members[0] in whole.members]
    assert set(part.members) == {x for x in whole.members if confidences[x] == least}
    assert plugin.group(part.id) == part


def test_the_odd_member_of_a_group_comes_first():
    typed = "".join(f":a{n} a :A ; :p :x, :y, :z . :b{n} a :B ; :q :u, :v, :w .\n" for n in range(20))
    plugin = loaded(typed + "".join(f":a{n} :p :x, :y, :z .\n" for n in range(30, 39)) + ":a50 :p :x, :y .")
    plugin.materialize()
    (group,) = [group for group in plugin.groups() if EX + "a50" in group.members]
    assert len(group.members) == 10 and group.members[0] == EX + "a50"


def test_a_removal_overrides_the_file_everywhere_until_it_is_undone(plugin, folder):
    assert [s.individual for s in plugin.suspects()] == [EX + "odd"]
    plugin.correct("odd", "C1", "C0")
    plugin.materialize(folder / "data.ttl", replace=True)
    assert triples(plugin, "kp:decisions") == {":odd kp:removedFrom :C1", ":odd a :C0"} and not plugin.suspects()
    assert [row["c"].value for row in plugin.query("SELECT ?c { :odd a ?c }")] == [EX + "C0"]
    assert f"odd> <{ox.NamedNode('http://www.w3.org/1999/02/22-rdf-syntax-ns#type').value}> <{EX}C1>" not in exported(
        plugin, "ntriples"
    )
    (folder / "all.trig").write_text(exported(plugin, "trig"))
    (copy := Plugin()).load(folder / "all.trig")
    assert not copy.query("ASK { :odd a :C1 }")
    plugin.undo_action()
    assert plugin.query("ASK { :odd a :C1 }") and not triples(plugin, "kp:decisions")
    plugin.accept("odd", "C1")
    assert not plugin.suspects(), "it is kept"


def test_a_removal_takes_its_deductions_along_and_cannot_beat_one():
    plugin = reasoned(":Duck rdfs:subClassOf :Bird . :p rdfs:domain :Bird . :a a :Duck . :b a :Bird ; :p 1 .")
    plugin.remove("a", "Duck")
    assert not plugin.query("ASK { :a a ?c }")
    for individual, cls, words in [("b", "Bird", "also follows"), ("b", "Duck", "not asserted")]:
        with pytest.raises(InputError, match=words):
            plugin.remove(individual, cls)
    plugin.accept("a", "Duck")
    assert plugin.query("ASK { :a a :Bird }") and triples(plugin, "kp:decisions") == {":a a :Duck"}


@pytest.mark.parametrize("verdict", ["remove", "reject"])
def test_a_denied_type_that_comes_back_by_deduction_is_reported(verdict, caplog):
    plugin = reasoned(":a a :Duck . :b :knows :a . :quacks rdfs:domain :Duck .")
    getattr(plugin, verdict)(individual := {"remove": ":a", "reject": ":b"}[verdict], "Duck")
    plugin.update(f"INSERT DATA {{ {individual} :quacks true }}")
    assert plugin.query(f"ASK {{ {individual} a :Duck }}") and f"a verdict denies: {individual} a :Duck" in caplog.text
    assert plugin.status().overruled == 1


def test_a_removal_under_another_property_spares_other_links():
    plugin = loaded(":a :topic :t1 ; :hates :t1 . :b :topic :t2 .")
    plugin.materialize(property=":topic")
    plugin.remove("a", "t1")
    assert [row["p"].value for row in plugin.query("SELECT ?p { :a ?p :t1 }")] == [EX + "hates"]


def test_a_correction_to_a_subclass_rejects_nothing(reserve):
    reserve.correct("ex:puddle", "ex:Bird", "ex:Duck")
    assert triples(reserve, "kp:decisions") == {":puddle a :Duck"}


def test_a_class_is_no_correction_of_itself(reserve):
    with pytest.raises(InputError, match="corrected to itself"):
        reserve.correct("ex:puddle", "ex:Duck", "Duck")


def test_the_patch_makes_the_source_say_what_was_decided(plugin, folder):
    plugin.update("INSERT DATA { GRAPH :g { :odd a :C1 . :far :in :club2x0 } }")
    source = ox.Store()
    source.load(exported(plugin, "nquads", parts=["asserted"]), ox.RdfFormat.N_QUADS)
    plugin.correct("odd", "C1", "C0")
    plugin.name_gap("v3", 'Sailing "boat"')
    plugin.decide(accept=[("far", "C2")], reject=[("far", "C0")])
    plugin.export(folder / "verdicts.ru")
    source.update((folder / "verdicts.ru").read_text())
    decided = ox.parse(exported(plugin, "ntriples", parts=["asserted", "accepted"]), ox.RdfFormat.N_TRIPLES)
    assert {quad.triple for quad in source} == {quad.triple for quad in decided}
    assert source.query(f"PREFIX : <{EX}> ASK {{ GRAPH :g {{ :far a :C2 }} :v0 a :SailingBoat }}")
    assert f"# Rejected: <{EX}far> <{RDF}type> <{EX}C0>" in exported(plugin, "patch")


def test_the_history_has_every_change_and_undoes_in_order(plugin, folder):
    plugin.reject("v0", "C0")
    plugin.accept("v0", "C0")
    plugin.update("INSERT DATA { GRAPH kp:decisions { :v1 a :C1 } }")
    assert [a.title for a in plugin.history()] == ["Accepted :v1 as :C1", "Accepted :v0 as :C0", "Rejected :v0 as :C0"]
    with pytest.raises(InputError, match="Undo action 2 first"):
        plugin.undo_action(1)
    plugin.backup(folder / "backup")
    copy = Plugin(folder / "backup")
    copy.undo_action(2)
    assert triples(copy, "kp:decisions") == {":v0 kp:notA :C0", ":v1 a :C1"}
    assert [copy.undo_action().number for _ in range(2)] == [3, 1] and not triples(copy, "kp:decisions")
    with pytest.raises(InputError, match="nothing to undo"):
        copy.undo_action()


def test_a_profile_has_types_of_every_standing(reserve):
    reserve.reject("ex:splash", "ex:Duck")
    standings = {t.cls.name: t.status for t in reserve.describe("splash").types}
    assert (standings["Otter"], standings["Duck"], standings["Bird"]) == ("deduced", "rejected", "ruled out")
    puddle = reserve.describe("puddle", most_facts=1)
    assert len(puddle.facts) == 1 < puddle.total_facts and ["Duck"] in [e.individual.classes for e in puddle.examples]
    assert ("Duck", "predicted") in [(t.cls.name, t.status) for t in puddle.types]


def test_finding_by_name():
    plugin = loaded(':q1 rdfs:label "Émile du Châtelet" ; a :Big_Cat . :q2 rdfs:label "Emile" . :emilesHat :of :q2 .')
    assert [match.name for match in plugin.find("EMILE")] == ["Emile", "emilesHat", "Émile du Châtelet"]
    assert [match.iri for match in plugin.find("chatelet emile")] == [EX + "q1"]
    assert [match.iri for match in plugin.find("big cat", classes=True)] == [EX + "Big_Cat"]


def test_the_commands(plugin, folder):
    def run(command, *arguments, status=0):
        result = CliRunner().invoke(main, [command, str(folder / "store"), *arguments])
        assert result.exit_code == status, result.output
        return result.stdout

    first, second, third, *_ = json.loads(run("groups", "--format", "json"))
    assert first["id"] in run("groups") and f"Accepted {len(first['members'])} types" in run(
        "accept", "--group", first["id"]
    )
    run("correct", "--group", second["id"], "--runner-up")
    others = plugin.alternatives(third["members"][0], third["class"])
    run("correct", third["members"][0], third["class"], "--none")
    assert plugin.explain(second["members"][0], second["runner_up"]).status == "accepted"
    assert plugin.explain(third["members"][0], others[-1]).status == "rejected"
    run("correct", "odd", "C1", status=2)
    assert run("remove", "odd", "C1") == "Removed 1 type.\n" and ":C1: removed" in run("show", "odd")
    assert run("name-gap", "v0", "Boat") == "Accepted 12 types.\n" and ":Boat" in run("find", "boa", "--classes")
    assert run("undo") == "Undid: Accepted 12 individuals as :Boat.\n" and "undone" in run("history")
