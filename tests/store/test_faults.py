"""Kills, full disks, rivals and damaged caches."""

import errno
import random
import re
import shutil
import signal
import subprocess
import sys
import time

import pyoxigraph as ox
import pytest

from kpreason import InputError, LockedError, Plugin, StoreError
from kpreason.model.dataset import Dataset
from kpreason.model.facts import Facts
from kpreason.model.terms import Terms
from kpreason.model.vocabulary import KP
from kpreason.store.backends import database, journal
from kpreason.store.cache import pack_datasets, unpack_datasets
from kpreason.store.connection import Connection
from kpreason.store.history import History
from kpreason.store.logbook import Logbook
from kpreason.store.nquads import as_lines
from tests.support.graphs import HEADER, RESERVE, communities, quads
from tests.support.processes import KPREASON, eventually, running
from tests.support.triplestores import program


@pytest.fixture(scope="module")
def large(tmp_path_factory, materialized):
    """A file large enough for the journal, a store with a verdict, what loading the one into the other gives, and
    how long that takes."""
    folder = tmp_path_factory.mktemp("large")
    (folder / "data.ttl").write_text(HEADER + ":C0 rdfs:subClassOf :Top ." + communities(8000)[0])
    Plugin(shutil.copytree(materialized, folder / "before")).reject("ex:puddle", "ex:Duck")
    Plugin(folder / "before").materialize(method="svm")  # a quick one, so that more of the time goes to writing
    began = time.monotonic()
    subprocess.run(
        [*KPREASON, "materialize", shutil.copytree(folder / "before", folder / "after"), folder / "data.ttl"],
        check=True,
    )
    seconds = time.monotonic() - began
    return (
        folder / "data.ttl",
        folder / "before",
        quads(folder / "before", meta=False),
        quads(folder / "after", meta=False),
        seconds,
    )


def assert_whole_and_healed(store, large):
    file, _, before, after, _ = large
    assert not Plugin(store).status().stale
    assert quads(store, meta=False) in (before, after)
    Plugin(store).materialize(file)
    assert quads(store, meta=False) == after


@pytest.mark.parametrize("seed", [*range(8), 20, 21, *(pytest.param(n, marks=pytest.mark.slow) for n in range(8, 20))])
def test_a_kill_or_ctrl_c_at_any_moment_loses_nothing(seed, large, tmp_path):
    store = shutil.copytree(large[1], tmp_path / "store")
    with running([*KPREASON, "materialize", store, large[0]], stderr=subprocess.DEVNULL) as process:
        if seed % 2:  # half of the kills land while it writes
            eventually(lambda: (store / "kpreason/journal").exists() or process.poll() is not None)
        time.sleep(random.Random(seed).random() * large[-1] * (0.15 if seed % 2 else 1))
        process.send_signal(signal.SIGKILL if seed < 20 else signal.SIGINT)
        process.wait()
    assert_whole_and_healed(store, large)


@pytest.mark.parametrize("room", [2_000, 300_000, 700_000])
def test_a_full_disk_loses_nothing(room, large, tmp_path):
    store = shutil.copytree(large[1], tmp_path / "store")
    limited = f"import resource as r; r.setrlimit(r.RLIMIT_FSIZE, ({room}, {room})); import kpreason.__main__"
    done = subprocess.run(
        [sys.executable, "-c", limited, "materialize", store, large[0]], capture_output=True, text=True
    )
    assert done.returncode == 1 and "Traceback" not in done.stderr and str(store) in done.stderr
    asked = [
        sys.executable,
        "-c",
        limited,
        "query",
        store,
        "ASK { ex:splash a ex:Otter FILTER NOT EXISTS { ?x a ex:C0 } }",
    ]
    assert subprocess.run(asked, capture_output=True, text=True).stdout == "true\n", "reading still works"
    Plugin(store).status()
    assert quads(store, meta=False) == large[2], "a refusal is final"
    assert_whole_and_healed(store, large)


def files(folder):
    return {file: (file.stat().st_mtime_ns, file.stat().st_size) for file in folder.rglob("*")}


def test_a_write_that_fails_half_way_is_taken_back(large, tmp_path, monkeypatch):
    def no_room(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    store = shutil.copytree(large[1], tmp_path / "store")
    before = Plugin(store).status()
    with monkeypatch.context() as disk:
        disk.setattr(journal, "transact", no_room)  # after the bulk load, and in every attempt to undo that
        with pytest.raises(StoreError, match="No space"):
            Plugin(store).load(large[0])
        assert Plugin(store).status() == before and not Plugin(store).query("ASK { ?x a ex:C0 }")
    assert Plugin(store).status() == before and quads(store, meta=False) == large[2]


def test_a_folder_that_cannot_be_written_is_read_with_fresh_deductions(store, monkeypatch):
    def read_only(*_):
        raise OSError(errno.EROFS, "Read-only file system")

    Plugin(store).update("INSERT DATA { ex:new ex:hasHolt ex:bank }")
    before = files(store)
    monkeypatch.setattr(database, "FileLock", read_only)
    assert Plugin(store).query("ASK { ex:new a ex:Otter }") and Plugin(store).predictions()
    with pytest.raises(StoreError, match="Read-only"):
        Plugin(store).update("CLEAR ALL")
    assert files(store) == before


def test_reading_leaves_another_programs_store_as_it_is(tmp_path):
    ox.Store(theirs := tmp_path / "theirs").update("INSERT DATA { <u:a> <u:p> 1 GRAPH <u:g> { <u:a> <u:p> 1 } }")
    before, plugin = files(theirs), Plugin(theirs)
    assert len(plugin.query("SELECT * { ?s ?p ?o }")) == 1 and plugin.status().asserted == 2
    plugin.export(tmp_path / "out.nq"), plugin.backup(tmp_path / "copy"), plugin.check(), plugin.predictions()
    assert files(theirs) == before


def test_two_runs_at_once_take_turns(tmp_path, materialized):
    command = [*KPREASON, "materialize", tmp_path / "store", *RESERVE]
    with running(command) as first, running(command) as second:
        assert (first.wait(), second.wait()) == (0, 0)
    assert quads(tmp_path / "store", meta=False) == quads(materialized, meta=False)


def test_a_store_that_another_program_holds(store, monkeypatch):
    monkeypatch.setenv("KPREASON_LOCK_WAIT", "0.1")
    holder = f"import pyoxigraph; store = pyoxigraph.Store({str(store)!r}); print(flush=True); input()"
    with running([sys.executable, "-c", holder], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        with pytest.raises(LockedError, match="another program"):
            Plugin(store).update("INSERT DATA { ex:a ex:b ex:c }")
    assert not ox.Store(store).query("ASK { ?s <http://example.org/reserve/b> ?o }")


@pytest.mark.parametrize("text", ["SELECT oops", "SELECT * { ?s ?p }", "SELECT * { SERVICE <urn:x> { ?s ?p ?o } }"])
def test_an_error_that_is_kept_does_not_keep_the_folder_locked(store, text):
    with pytest.raises(InputError) as kept:
        Plugin(store).query(text)
    assert kept.value and len(ox.Store(store))


@pytest.mark.parametrize("call", ["query", "backup", "update"])
def test_a_folder_that_the_same_program_has_open_stays_locked(tmp_path, monkeypatch, call):
    """POSIX locks belong to the process, so it gets one twice, and closing either descriptor ends it."""
    monkeypatch.setenv("KPREASON_LOCK_WAIT", "0")
    own = ox.Store(tmp_path / "store")
    (tmp_path / "link").symlink_to(tmp_path / "store")
    argument = {"query": "ASK {}", "backup": tmp_path / "copy", "update": "CLEAR ALL"}[call]
    with pytest.raises(LockedError, match="this program has it open"):
        getattr(Plugin(tmp_path / "link"), call)(argument)
    rival = f"import pyoxigraph; pyoxigraph.Store({str(tmp_path / 'store')!r})"
    assert b"lock" in subprocess.run([sys.executable, "-c", rival], capture_output=True).stderr and not len(own)


def test_a_verdict_is_on_the_disk_before_the_history_says_done(store, tmp_path):
    trace = [program("strace"), "-fy", "-e", "trace=write,pwrite64,fsync,fdatasync", "-o", tmp_path / "trace"]
    subprocess.run([*trace, *KPREASON, "accept", store, "ex:puddle", "ex:Duck"], check=True)
    calls = re.findall(r"(write|sync)\w*\(\d+<[^>]*(\d\.log|\.sst|\.sqlite)>", (tmp_path / "trace").read_text())
    steps = "".join("L" if file == ".sqlite" else verb[0] for verb, file in calls)
    assert re.search(r"L.*w+sL+$", re.sub("s+", "s", steps.rstrip("sw"))), steps


def test_a_command_that_is_killed_as_it_writes_a_verdict_leaves_a_true_history(store, monkeypatch):
    def kill(*_, **__):
        raise KeyboardInterrupt

    for owner, step, state in ((Connection, "write", "refused"), (History, "conclude", "done")):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(owner, step, kill)
            Plugin(store).reject("ex:puddle", "ex:Duck")
        assert (Plugin(store).history()[0].state, Plugin(store).status().rejected) == (state, state == "done")


def test_a_backup_holds_the_store_until_the_logbook_is_copied_too(store, tmp_path, monkeypatch):
    def copy_to(logbook, folder, copy=Logbook.copy_to):
        with pytest.raises(LockedError):
            Plugin(store).reject("ex:puddle", "ex:Duck")
        copy(logbook, folder)

    monkeypatch.setenv("KPREASON_LOCK_WAIT", "0")
    monkeypatch.setattr(Logbook, "copy_to", copy_to)
    Plugin(store).backup(tmp_path / "copy")
    assert (tmp_path / "copy/kpreason/logbook.sqlite").exists()


def test_the_cache_notices_another_programs_write(store):
    assert not Plugin(store).status().stale
    ox.Store(store).update("INSERT DATA { <urn:a> <urn:b> <urn:c> }")
    assert Plugin(store).status().stale


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:99] + b"junk" * 50 + data[299:], lambda data: data[::-1]]
)
def test_damaged_caches_are_made_again(store, damage):
    expected = Plugin(store).status(), Plugin(store).explain("ex:puddle", "ex:Duck")
    for file in (store / "kpreason").glob("*.npz"):
        file.write_bytes(damage(file.read_bytes()))
    assert (Plugin(store).status(), Plugin(store).explain("ex:puddle", "ex:Duck")) == expected


@pytest.mark.parametrize("triples", [[(2, 3, 5)], [(0, 3, 5), (5, 4, 2), (5, 4, 0)]])
def test_a_packed_dataset_has_its_own_terms_only_and_leaves_the_original_alone(triples):
    terms, other = Terms(), Terms()
    ids = terms.encode(f"<urn:{n}>" for n in range(7))
    dataset = Dataset({0: Facts.from_triples(ids[list(triple)] for triple in triples)})
    text = sorted(as_lines(dataset, terms).splitlines())
    back = unpack_datasets(pack_datasets({"": dataset}, terms), other)[""]
    assert sorted(as_lines(back, other).splitlines()) == sorted(as_lines(dataset, terms).splitlines()) == text
    assert other.find(["<urn:1>", "<urn:6>"]).tolist() == [-1, -1]


def test_a_newer_format_is_refused(store):
    version = f"<{KP}store> <{KP}formatVersion>"
    ox.Store(store).update(
        f"WITH <{KP}meta> DELETE {{ {version} ?v }} INSERT {{ {version} 3 }} WHERE {{ {version} ?v }}"
    )
    with pytest.raises(StoreError, match=r"format 3.*Upgrade"):
        Plugin(store).materialize()


def test_a_damaged_journal_is_named(store):
    (store / "kpreason/journal").write_bytes(b"not a journal")
    with pytest.raises(StoreError, match="journal is damaged"):
        Plugin(store).status()
