"""The same families on real Dask worker processes."""

import json
import os
import signal

import pytest

from kpreason import InputError, Plugin
from kpreason.learn import workers
from tests.support.graphs import RESERVE, public_data, scores

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as started:
        yield started


def test_a_worker_killed_midway_changes_nothing(cluster, reserve, monkeypatch, tmp_path):
    mark = tmp_path / "killed"

    def dying_once(*arguments):
        try:
            mark.touch(exist_ok=False)
        except FileExistsError:
            return arguments[0](arguments[1], arguments[2].value)
        return os.kill(os.getpid(), signal.SIGKILL)

    monkeypatch.setattr(workers, "_run", dying_once)
    plugin = Plugin(scheduler=cluster.scheduler_address)
    plugin.materialize(*RESERVE)
    assert mark.exists()
    assert scores(plugin) == scores(reserve)


def test_aifb_gives_what_it_gives_in_threads(cluster):
    task, plugins = public_data("tasks/aifb-groups"), [Plugin(), Plugin(scheduler=cluster.scheduler_address)]
    for plugin in plugins:
        plugin.materialize(task / "graph.nt.gz", classes=json.loads((task / "task.json").read_text())["classes"])
    assert scores(plugins[1]) == pytest.approx(scores(plugins[0]), abs=0.002)


def test_an_address_that_is_none():
    with pytest.raises(InputError, match="Cannot reach a Dask scheduler"):
        Plugin(scheduler="nonsense://").materialize(*RESERVE)
