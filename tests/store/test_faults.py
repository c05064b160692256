"""Kills, full disks, rivals and damaged caches."""

import errno
import random
import shutil
import signal
import subprocess
import sys
import time

import pyoxigraph as ox
import pytest

from kpreason import LockedError, Plugin, StoreError
from kpreason.model.vocabulary import KP
from kpreason.store.backends import database, journal
from tests.support.graphs import HEADER, RESERVE, communities, quads
from tests.support.processes import KPREASON, eventually, running


@pytest.fixture(scope="module")
def large(tmp_path_factory, materialized):
    """A file large enough for the journal, a store with a verdict, what loading the one into the other gives, and
    how long that takes."""
    folder = tmp_path_factory.mktemp("large")
    (folder / "data.ttl").write_text(HEADER + ":C0 rdfs:subClassOf :Top ." + communities(8000)[0])
    Plugin(shutil.copytree(materialized, folder / "before")).reject("ex:puddle", "ex:Duck")
    Plugin(folder / "before").materialize()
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


@pytest.mark.parametrize("seed", range(22))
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
    holder = ox.Store(store)
    with pytest.raises(LockedError, match="another program"):
        Plugin(store).update("INSERT DATA { ex:a ex:b ex:c }")
    assert not holder.query("ASK { ?s <http://example.org/reserve/b> ?o }")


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


def test_a_newer_format_is_refused(store):
    version = f"<{KP}store> <{KP}formatVersion>"
    ox.Store(store).update(
        f"WITH <{KP}meta> DELETE {{ {version} ?v }} INSERT {{ {version} 2 }} WHERE {{ {version} ?v }}"
    )
    with pytest.raises(StoreError, match=r"format 2.*Upgrade"):
        Plugin(store).materialize()


def test_a_damaged_journal_is_named(store):
    (store / "kpreason/journal").write_bytes(b"not a journal")
    with pytest.raises(StoreError, match="journal is damaged"):
        Plugin(store).status()
