"""A verdict is about one triple, whatever other property has the same value."""

import csv
import io
import json
import shutil

import pytest
import rdflib
from click.testing import CliRunner

from kpreason import InputError, Plugin
from kpreason.cli import main
from tests.support.graphs import EX, exported, lives, loaded, triples, verdicts


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return lives(tmp_path_factory.mktemp("lives") / "store")


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "store")


@pytest.fixture
def plugin(folder):
    return Plugin(folder)


def guessed(plugin, individual):
    return sorted(p.property.removeprefix(EX) for p in plugin.predictions(individuals=[individual], classes=["city0"]))


def test_the_store_settles_the_property_where_it_can(plugin):
    plugin.reject("p60", "city0")
    plugin.accept("p61", "city1")
    plugin.accept("new", "Person")
    plugin.remove("p62", "city2")
    assert verdicts(plugin) == {
        "rejected :p60 :diedIn :city0",
        "accepted :p61 :diedIn :city1",
        "accepted :new a :Person",
        "removed :p62 :bornIn :city2",
    }
    assert plugin.query("ASK { :p60 :bornIn :city0 }") and not plugin.query(
        "ASK { :new ?p :Person FILTER(?p != rdf:type) }"
    )


@pytest.mark.parametrize(
    ("method", "individual"), [("accept", "new"), ("reject", "new"), ("explain", "new"), ("remove", "p0")]
)
def test_where_it_cannot_it_asks(plugin, method, individual):
    with pytest.raises(InputError, match=r":bornIn or :diedIn.*--property"):
        getattr(plugin, method)(individual, "city0")
    assert not verdicts(plugin)


def test_a_rejection_and_a_removal_leave_the_other_property_alone(plugin):
    assert guessed(plugin, "new") == ["bornIn", "diedIn"]
    plugin.reject("new", "city0", property=":diedIn")
    plugin.remove("p0", "city0", property="bornIn")
    plugin.predict()
    assert guessed(plugin, "new") == ["bornIn"] and guessed(plugin, "p0") == []
    assert [row["p"].value for row in plugin.query("SELECT ?p { :p0 ?p :city0 }")] == [EX + "diedIn"]
    plugin.accept("new", "city0", property=":bornIn")
    assert [plugin.explain("new", "city0", property=p).status for p in ("bornIn", "diedIn")] == ["accepted", "rejected"]
    standings = {(t.property.name, t.status) for t in plugin.describe("new").types if t.cls.name == "city0"}
    assert standings == {("bornIn", "accepted"), ("diedIn", "rejected")}
    assert plugin.history()[-1].title == "Rejected :new :diedIn :city0"
    assert f"# Rejected: <{EX}new> <{EX}diedIn> <{EX}city0>" in exported(plugin, "patch")
    for _ in range(3):
        plugin.undo_action()
    assert not triples(plugin, "kp:decisions")


def test_a_correction_keeps_the_property(plugin):
    plugin.correct("p0", "city0", "city1", property=":diedIn")
    assert verdicts(plugin) == {"removed :p0 :diedIn :city0", "accepted :p0 :diedIn :city1"}


def test_the_sheet_has_a_row_for_each_property_and_reads_it_back(plugin, tmp_path):
    rows = list(csv.DictReader(io.StringIO(plugin.sheet(plugin.predictions(individuals=["new"], classes=["city0"])))))
    with (tmp_path / "sheet.csv").open("w", newline="") as file:
        marked = (row | {"verdict": "yes" if row["property"] == EX + "bornIn" else "no"} for row in rows)
        csv.writer(file).writerows([rows[0], *(row.values() for row in marked)])
    plugin.decide_from_csv(tmp_path / "sheet.csv")
    assert verdicts(plugin) == {"accepted :new :bornIn :city0", "rejected :new :diedIn :city0"}


def test_the_audit_draws_and_counts_triples(plugin):
    drawn = plugin.draw(100)
    assert sum((p.individual, p.cls) == (EX + "new", EX + "city0") for p in drawn) == 2
    plugin.reject("new", "city0", property=":diedIn")
    assert (plugin.audit().decided, plugin.audit().undecided) == (1, len(drawn) - 1)


def test_the_commands_say_and_take_the_property(folder, plugin):
    def run(command, *arguments):
        result = CliRunner().invoke(main, [command, str(folder), *arguments])
        assert result.exit_code == 0, result.output
        return result.stdout

    assert ":diedIn" in run("predictions") and ":diedIn" not in run("predictions", "--property", ":bornIn")
    group = next(g for g in json.loads(run("groups", "--format", "json")) if g["members"] == [EX + "new"])
    run("accept", "--group", group["id"])
    assert verdicts(plugin) == {f"accepted :new :{group['property'].removeprefix(EX)} :city0"}
    assert run("remove", "p0", "city0", "--property", "bornIn") == "Removed 1 value of :bornIn.\n"
    assert json.loads(run("explain", "p0", "city0", "--property", "diedIn", "--format", "json"))["status"] == "asserted"
    run("remove", "p0", "city0", "--undo")
    assert len(verdicts(plugin)) == 1


def test_a_value_may_be_a_literal(tmp_path):
    source = ':a :about "pottery", 7 . :b :about "iron"@en ; :name "b" .'
    plugin = loaded(source)
    plugin.decide(accept=[("b", "about", "pottery")], remove=[("a", "about", '"07"^^xsd:integer')])
    (tmp_path / "sheet.csv").write_text('individual,property,class,verdict\n:a,:about,"""iron""@EN",no\n')
    plugin.decide_from_csv(tmp_path / "sheet.csv")
    assert {'accepted :b :about "pottery"', 'rejected :a :about "iron"@en'} < verdicts(plugin)
    assert plugin.explain("a", '"iron"@en').status == "rejected" and 'rejected :a :about "iron"@en' in {
        action.title.lower() for action in plugin.history()
    }
    graph = rdflib.Graph().parse(data=f"@prefix : <{EX}> . {source}")
    graph.update(exported(plugin, "patch"))
    assert sorted(map(str, graph.objects(None, rdflib.URIRef(EX + "about")))) == ["iron", "pottery", "pottery"]
    with pytest.raises(InputError, match="--property"):
        plugin.accept("a", '"glass"')


def test_a_denied_triple_is_written_and_read_by_sparql_too(plugin):
    statement = "[] kp:verdict kp:rejected ; rdf:subject :new ; rdf:predicate :diedIn ; rdf:object :city0"
    plugin.update(f"INSERT DATA {{ GRAPH kp:decisions {{ {statement} }} }}")
    assert guessed(plugin, "new") == ["bornIn"]
    with pytest.raises(InputError, match=":new :diedIn :city0 would be both accepted and rejected"):
        plugin.update("INSERT DATA { GRAPH kp:decisions { :new :diedIn :city0 } }")
    plugin.undo("new", "city0")
    assert not triples(plugin, "kp:decisions")


def test_a_gap_is_named_with_its_own_property():
    makers = "".join(f":m{i} a :C{i % 2} ; :at :shop{i % 4} ; :sells :ware{i % 2} ." for i in range(60))
    plugin = loaded(makers + "".join(f":g{i} :at :mill ; :note 'cloth' ." for i in range(20)))
    plugin.materialize()
    plugin.predict(property=":sells")
    with pytest.raises(InputError, match="--property"):
        plugin.name_gap("g0", "Weaver")
    plugin.name_gap("g0", "Weaver", property="rdf:type")
    assert plugin.query("ASK { :g7 a :Weaver FILTER NOT EXISTS { ?x :sells :Weaver } }")


@pytest.mark.parametrize("label", [None, r"a \u0041 b", "\x01abcd"])
def test_rdflib_can_apply_any_patch(label):
    plugin, graph = loaded(":a :p :b . :b a :C ; rdfs:label 'b' ."), rdflib.Graph()
    plugin.reject("a", "C")
    if label:
        plugin.accept("a", json.dumps(label), property="rdfs:label")
    graph.update(exported(plugin, "patch"))
    assert list(map(str, graph.objects())) == [label] * bool(label)
