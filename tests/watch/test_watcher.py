import shutil
import signal
import subprocess
import threading

import pyoxigraph as ox
import pytest

from kpreason import Plugin
from tests.support.graphs import EX, HEADER, RESERVE, scores
from tests.support.processes import KPREASON, eventually, running

HOLT = f"<{EX}new> <{EX}hasHolt> <{EX}bank>"
IS_OTTER = "ASK { ex:new a ex:Otter }"


def test_writes_behind_its_back_are_noticed_and_its_own_are_not():
    store, reports = ox.Store(), []
    plugin = Plugin(store)
    plugin.materialize(*RESERVE, min_confidence=0.8)
    with plugin.watch(on_change=reports.append) as watcher:
        watcher.wait()
        store.update(f"INSERT DATA {{ {HOLT} }}")
        eventually(lambda: reports)
        assert watcher.wait() and plugin.query(IS_OTTER) and len(reports) == 1
        store.update(f"DELETE DATA {{ {HOLT} }} ; INSERT DATA {{ <{EX}puddle> a <{EX}Duck> }}")
        watcher.wait()
    assert not plugin.query(IS_OTTER) and (":puddle", ":Duck") not in scores(plugin)
    assert min(scores(plugin).values()) >= 0.8, "the settings of the last run hold"


def test_files_that_are_saved_broken_added_and_deleted(tmp_path):
    (folder := tmp_path / "data").mkdir()
    shutil.copy(RESERVE[0], folder)
    plugin, file = Plugin(tmp_path / "store"), folder / "more.ttl"
    with plugin.watch(folder) as watcher:
        plugin.update("INSERT DATA { ex:kept ex:hasHolt ex:bank }")
        file.write_text(HEADER + f"{HOLT} . :kept :hasHolt :bank .")
        assert watcher.wait() and plugin.query(IS_OTTER)
        for broken in (HEADER + ":new :hasH", ""):
            file.write_text(broken)
            assert watcher.wait() and plugin.query(IS_OTTER) and "more.ttl" in watcher.problems[0]
    file.unlink()
    with Plugin(tmp_path / "store").watch(folder) as watcher:
        assert watcher.wait() and not watcher.problems
    assert not plugin.query(IS_OTTER) and plugin.query("ASK { ex:kept a ex:Otter }")


def test_constant_writes_do_not_starve_it(reserve):
    updated = threading.Event()
    with reserve.watch(on_change=lambda _: updated.set()):
        for number in range(2000):
            reserve.update(f"INSERT DATA {{ ex:n{number} ex:hasHolt ex:bank }}")
            if updated.is_set():
                break
    assert number < 1999


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_the_command_leaves_the_store_to_others_and_ends_cleanly(store, ending):
    with running([*KPREASON, "watch", store], stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr.readline().startswith("Watching")
        Plugin(store).update(f"INSERT DATA {{ {HOLT} }}")
        eventually(lambda: Plugin(store).query(IS_OTTER))
        process.send_signal(ending)
        assert process.wait(30) == 0 and "Traceback" not in process.stderr.read()
