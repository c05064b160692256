"""Stores that released versions left behind when they were killed. They are among the public test data."""

import json
import tarfile

from kpreason import Plugin
from tests.support.graphs import exported, public_data


def unpacked(name, folder):
    with tarfile.open(public_data(f"stores/{name}.tar.gz")) as archive:
        archive.extractall(folder, filter="data")
    return Plugin(next(folder.rglob("CURRENT")).parent)


def test_format_2_opens_whole(tmp_path):
    plugin, then = unpacked("format-2", tmp_path), json.loads(public_data("stores/format-2.json").read_text())
    status = plugin.status()
    assert all(
        getattr(status, name) == then["status_once_opened"][name] for name in ("asserted", "accepted", "rejected")
    )
    for graph, size in then["named_graphs"].items():
        assert len(plugin.query(f"SELECT * {{ GRAPH {graph} {{ ?s ?p ?o }} }}")) == size
    assert plugin.query('ASK { :late :note "waiting" . ?x rdfs:label "anon one" ; a :Potter }')
    assert not plugin.query("ASK { { :m11 :uses :tool3 } UNION { :odd a :Smith } }")
    assert all(literal in str(exported(plugin, "nquads")) for literal in ('"007"', '"1.50"'))
    assert len(plugin.history()) == len(then["history"])
    plugin.undo_action(1)
    assert not plugin.query("ASK { :w0 a :Weaver }")
    report = plugin.load(tmp_path / "format-2/data/makers.trig", replace=True)
    assert (report.added, report.removed) == (2, 0)


def test_a_waiting_verdict_that_contradicts_the_ontology_is_refused(tmp_path, caplog):
    plugin = unpacked("format-1-pending", tmp_path)
    assert plugin.check().consistent and "is refused" in caplog.text
    assert plugin.history()[0].state == "refused" and not plugin.query("ASK { :ann a :Smith }")
