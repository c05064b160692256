"""Stores that earlier releases made of synthetic files.

`format-1.tar.xz` is by 0.1.0, with two verdicts. `format-1-reviewed.tar.xz` is by 0.2.0. It completes rdf:type and
:eats, and has an export, an audit's sample, five verdicts, and an update and four actions of the page that still wait.
"""

import errno
import json
import sqlite3
import tarfile
from pathlib import Path

import pytest

from kpreason import Plugin, StoreError
from kpreason.model.vocabulary import PROV
from kpreason.store.backends import database
from kpreason.store.connection import Connection
from kpreason.store.logbook import Logbook
from tests.support.graphs import EX, exported, loaded, triples, verdicts

STORED = {
    "rejected :n0 a :Cat",
    "rejected :n1 :eats :bones",
    "removed :m2 a :Cat",
    "removed :m3 :eats :bones",
    "accepted :n2 :eats :fish",
}
WAITING = {
    "rejected :n3 :eats :bones",
    "accepted :n4 :eats :fish",
    "rejected :n5 a :Dog",
    "accepted :n5 a :Wolf",
    *(f"accepted :Wolf {rest}" for rest in ("a owl:Class", 'rdfs:label "Wolf"', "rdfs:subClassOf :Pet")),
}


def unpacked(name, folder):
    with tarfile.open(Path(__file__).with_name(name)) as archive:
        for member in (member for member in archive if member.isfile()):
            (folder / member.name).parent.mkdir(exist_ok=True, parents=True)
            (folder / member.name).write_bytes(archive.extractfile(member).read())
    return Plugin(folder / "store")


@pytest.fixture
def old(tmp_path):
    return unpacked("format-1.tar.xz", tmp_path)


@pytest.fixture
def reviewed(tmp_path):
    return unpacked("format-1-reviewed.tar.xz", tmp_path)


def test_it_opens_whole(old):
    assert old.status().asserted == 9 and triples(old, "kp:decisions") == {":kit a :Cat", ":pip kp:notA :Dog"}
    assert old.query('ASK { :kit a :Pet . :tom :home/:town :ulm GRAPH :notes { :tom :note "one\\ntwo"@en } }')
    report = old.materialize()
    assert (report.reasoning.reasoner, report.predicting.threshold) == ("rdfs", "at confidence 0.7 or more")


def test_its_file_still_loads_without_doubling_a_blank_node(old, tmp_path):
    assert old.load(tmp_path / "zoo.trig").added == 0


def test_each_verdict_gets_its_property_and_can_be_undone(reviewed, tmp_path):
    assert verdicts(reviewed) == STORED | WAITING
    assert reviewed.query("ASK { :late :p 3 GRAPH kp:meta { kp:store kp:formatVersion 2 } }")
    assert not reviewed.query("ASK { :m3 :eats :bones }") and reviewed.audit().decided + reviewed.audit().undecided == 3
    assert not list(tmp_path.glob("store/kpreason/sources*")) and not (tmp_path / "store/kpreason/inserted.nq").exists()
    for _ in range(8):
        reviewed.undo_action()
    assert not triples(reviewed, "kp:decisions") and reviewed.query("ASK { :m3 :eats :bones }")


def test_its_sources_are_still_known(reviewed, tmp_path):
    file = tmp_path / "zoo.ttl"
    file.write_text(file.read_text().replace(":spare :p 1, 2 .", ""))
    report = reviewed.load(file, replace=True)
    assert (report.added, report.removed) == (0, 1) and reviewed.query("ASK { :spare :p 2 }")
    assert '"007"' in exported(reviewed, "nquads")


def test_its_export_loads_with_the_same_verdicts(reviewed, tmp_path):
    (plugin := Plugin()).load(tmp_path / "export.trig")
    assert verdicts(plugin) == STORED


def test_a_rejected_class_stays_a_rejected_type_where_only_another_property_is_completed(tmp_path):
    settings = json.dumps(json.dumps({"property": ":eats"}))
    record = f"kp:settings {settings} ; kp:report '{{}}' ; kp:input '' ; kp:output '' ; <{PROV}endedAtTime> ''"
    plugin = loaded(f""":a a :Cat ; :eats :fish . :b :knows :a . kp:decisions {{ :b kp:notA :Cat, :fish }}
        kp:meta {{ kp:store kp:formatVersion 1 . kp:predicting {record} . kp:p kp:prefix '' ; kp:namespace '{EX}' }}""")
    assert verdicts(plugin) == {"rejected :b a :Cat", "rejected :b :eats :fish"}


def test_a_read_only_folder_is_migrated_in_memory(reviewed, tmp_path, monkeypatch):
    def read_only(*_):
        raise OSError(errno.EROFS, "Read-only file system")

    def connect(file, *arguments, real=sqlite3.connect, **options):
        return real(file if file == ":memory:" else f"file:{file}?mode=ro", *arguments, uri=True, **options)

    before = {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}
    monkeypatch.setattr(database, "FileLock", read_only)
    monkeypatch.setattr(sqlite3, "connect", connect)
    assert verdicts(reviewed) == STORED | WAITING and '"007"' in exported(reviewed, "nquads")
    assert {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()} == before


@pytest.mark.parametrize(("owner", "step"), [(Logbook, "transaction"), (Connection, "write")])
def test_a_migration_that_is_cut_short_is_finished_by_the_next_command(reviewed, tmp_path, monkeypatch, owner, step):
    def crash(*_, **__):
        raise StoreError("the power is cut")

    with monkeypatch.context() as patch, pytest.raises(StoreError, match="power"):
        patch.setattr(owner, step, crash)
        reviewed.reason()
    assert verdicts(Plugin(tmp_path / "store")) == STORED | WAITING
