import json

import pyoxigraph as ox
import pytest

from kpreason import InputError, Plugin
from tests.cli.commands import run
from tests.support.graphs import EX, HEADER, communities, loaded, scores, verdicts

NEWCOMER = ":newcomer :in :club0x0, :club0x1 ."


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data.ttl").write_text(HEADER + ":C0 rdfs:subClassOf :Top ." + communities(loyalty=1)[0])
    (tmp_path / "more.ttl").write_text(HEADER + NEWCOMER)
    return tmp_path / "data.ttl"


def listed(store, *options):
    return {row["individual"] for row in json.loads(run("predictions", store, *options, "--format", "json").stdout)}


def test_new_predictions_are_those_that_the_run_before_did_not_have(data):
    run("materialize", "store", data)
    assert listed("store", "--new") == listed("store") != set()
    report = json.loads(run("materialize", "store", "more.ttl", "--format", "json").stdout)
    assert report["predicting"]["changes"]["added"] == 2 and listed("store", "--new") == {EX + "newcomer"}
    run("predict", "store", "--dry-run", "--min-confidence", 0.001)
    assert listed("store", "--new") == {EX + "newcomer"}
    run("materialize", "store")
    assert listed("store", "--new") == set()


def test_a_watcher_notes_what_is_new_too(data):
    (plugin := Plugin()).materialize(data)
    with plugin.watch() as watcher:
        watcher.wait()
        plugin.update(f"INSERT DATA {{ {NEWCOMER} }}")
        watcher.wait()
    assert [own.individual for own in plugin.predictions(new=True)] == [EX + "newcomer"]


@pytest.mark.parametrize("name", ["seen.csv", "seen.json", "seen.trig"])
def test_a_fresh_store_tells_what_an_earlier_file_lacks(data, name):
    run("materialize", "store", data)
    command = "export" if name.endswith("trig") else "predictions"
    data.with_name(name).write_bytes(run(command, "store", "--format", name[5:]).stdout_bytes)
    run("materialize", "fresh", data, "more.ttl")
    assert listed("fresh", "--since", name) == listed("fresh", "--since", name, "--all") == {EX + "newcomer"}


def test_data_is_no_markup_in_markdown(data):
    data.write_text(data.read_text() + ':C1 rdfs:label "a|b [x](https://e.org) <img> @all #1\\n# h" .')
    for command in (("materialize", "store", data), ("predictions", "store")):
        (row, *_) = (line for line in run(*command, "--format", "markdown").stdout.splitlines() if "img" in line)
        assert r"a\|b \[x\](https:&NoBreak;//e.org) \<img\> @&NoBreak;all \#&NoBreak;1" in row and row.endswith(" |")


FAULTS = ":A owl:disjointWith :B .\n:x a :A .\n:x a :B .\n[] :on '2021-02-30'^^xsd:date .\n:y :at '1'^^xsd:intt .\n"


@pytest.mark.parametrize("extension", ["ttl", "nt", "rdf", "jsonld"])
def test_a_finding_names_the_line_of_its_triple(data, extension):
    path, quads = data.with_name(f"bad one.{extension}"), ox.parse(HEADER + FAULTS, ox.RdfFormat.TURTLE)
    text = ox.serialize(quads, format=ox.RdfFormat.from_extension(extension)).decode()
    path.write_text(json.dumps(json.loads(text), indent=1) if extension == "jsonld" else text)
    findings = json.loads(run("check", data, path, "--format", "json", code=1).stdout)["findings"]
    lines = {own["kind"]: path.read_text().splitlines()[own["line"] - 1] for own in findings}
    assert {own["file"] for own in findings} == {path.name} and "2021-02-30" in lines["ill-formed-literal"]
    assert (EX + "A" in lines["contradiction"] or EX + "B" in lines["contradiction"]) and "disjoint" not in lines[
        "contradiction"
    ]
    assert any(word in lines["unknown-term"] for word in ("intt", '"1"'))
    (sarif,) = json.loads(run("check", data, path, "--format", "sarif", code=1).stdout)["runs"]
    places = [own["locations"][0]["physicalLocation"] for own in sarif["results"]]
    assert [own["region"]["startLine"] for own in places] == [own["line"] for own in findings]
    assert places[0]["artifactLocation"]["uri"] == f"bad%20one.{extension}" and sarif["results"][0]["level"] == "error"


def test_a_finding_in_a_store_names_its_file_unless_an_update_made_it(data):
    data.with_name("bad.ttl").write_text(HEADER + FAULTS)
    (plugin := Plugin("store")).load(data, "bad.ttl")
    plugin.update("INSERT DATA { :z rdfs:lable 1 }")
    places = {own.terms[0][-5:]: own.place for own in plugin.check().findings if own.kind == "unknown-term"}
    assert places == {"#intt": f"bad.ttl:{len(HEADER.splitlines()) + 5}", "lable": ""}


@pytest.mark.parametrize(
    ("name", "before", "added"),
    [
        ("a.ttl", f"@prefix z: <{EX}> .\r\nz:a z:b z:c . # no line end", "\r\n\r\nz:x a z:C0 .\r\n"),
        ("a.nt", "", f"\n\n<{EX}x> <http://www.w3.org/1999/02/22-rdf-syntax-ns#type> <{EX}C0> .\n"),
    ],
)
def test_accepted_triples_are_appended_once_in_the_files_own_way(tmp_path, caplog, name, before, added):
    (path := tmp_path / name).write_bytes(before.encode())
    plugin = loaded(":x :p 1 . [] :p 2 . :e a :C0 .")
    plugin.accept([":x", str(plugin.query("SELECT ?x { ?x :p 2 }").rows[0]["x"])], ":C0")
    assert [plugin.export_into(path) for _ in range(2)] == [1, 0] and path.read_bytes() == (before + added).encode()
    assert "add 1 triple by hand" in caplog.text


def test_a_file_that_cannot_be_appended_to_stays_as_it_is(tmp_path):
    (plugin := loaded(":x :p 1 . :e a :C0 .")).accept(":x", ":C0")
    for name, message in (("broken.ttl", "line 1"), ("a.rdf", r"only a \.ttl or \.nt")):
        (tmp_path / name).write_text("<a> <b>")
        with pytest.raises(InputError, match=message):
            plugin.export_into(tmp_path / name)
        assert (tmp_path / name).read_text() == "<a> <b>"


def test_all_verdicts_go_to_one_sorted_file_and_come_back_whole(data):
    data.write_text(data.read_text() + NEWCOMER + ":odd a :C2 ; :in :club0x0 . [] :in :club1x1 ; :mark 1 .")
    (plugin := Plugin()).materialize(data)
    blank = str(plugin.query("SELECT ?x { ?x :mark 1 }").rows[0]["x"])
    plugin.decide(
        accept=[(blank, ":C1")], reject=[(":newcomer", ":C0"), (":odd", ":in", ":club2x0")], remove=[(":odd", ":C2")]
    )
    plugin.export("verdicts.nq", parts=["verdicts"])
    lines = data.with_name("verdicts.nq").read_text().splitlines()
    plugin.materialize()
    for files in (("verdicts.nq", data), (data, "verdicts.nq")):
        (fresh := Plugin()).materialize(*files)
        assert lines == sorted(lines) and len(verdicts(fresh)) == 4 and verdicts(fresh) == verdicts(plugin)
        assert fresh.query("ASK { ?x :mark 1 ; a :C1 }") and scores(fresh) == scores(plugin)
    with pytest.raises(InputError, match=r"\.nq or \.trig"):
        plugin.export("verdicts.ttl", parts=["verdicts"])


def test_the_hint_names_what_many_lack_and_no_shape():
    text = "@prefix sh: <http://www.w3.org/ns/shacl#> ."
    for i in range(40):
        text += f":d{i} a :Dataset ; :title 'x{i}' ; :format :f{i % 2} ; :by :p{i % 4} . :p{i % 4} :born {i % 4} ."
        text += f":d{i} :theme <http://themes.example/{i % 3}> ; :boss :p{i % 4} ." * (i < 30)
        text += (
            f":S{i} sh:property [ sh:path :q{i} {f'; sh:class :K{i % 3}' * (i < 30)} ] . :K{i % 3} rdfs:subClassOf :K ."
        )
    assert loaded(text).materialize().predicting.like_typing == [":theme"]
