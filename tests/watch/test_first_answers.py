"""What a watcher says while its next model is being fitted."""

import threading
from contextlib import contextmanager

import pytest

from kpreason import Plugin
from kpreason.runs.upkeep import Upkeep
from tests.support.graphs import communities, loaded, run, scores, short, triples
from tests.support.processes import eventually

BASE = communities(240)[0]
BASE += ":C0 owl:disjointWith :C1 . :barred rdfs:domain :C0 .\n"
NEW = ":new :in :club1x0, :club1x1, :club1x2 ."


@pytest.fixture
def held_back(monkeypatch):
    """A watcher, whose fits end only once the block that this opens has."""

    @contextmanager
    def watching(plugin, **options):
        free, fit = threading.Event(), Upkeep.fit
        with plugin.watch(**options) as watcher:
            watcher.wait()
            monkeypatch.setattr(Upkeep, "fit", lambda *arguments: free.wait() and fit(*arguments))
            try:
                yield watcher
            finally:
                free.set()
            watcher.wait()

    return watching


def provisional(plugin):
    query = "SELECT * { GRAPH kp:predicted { ?s kp:provisional true ; rdf:subject ?x ; rdf:object ?c } }"
    return {(short(row["x"]), short(row["c"])) for row in plugin.query(query)}


@pytest.mark.parametrize("in_folder", [False, True])
def test_a_new_individual_gets_a_marked_answer_and_then_a_rebuilds(held_back, tmp_path, in_folder):
    plugin, reports = loaded(BASE, tmp_path / "store" if in_folder else None), []
    plugin.materialize(min_confidence=0.5)
    before = scores(plugin)
    with held_back(plugin, on_change=reports.append) as watcher:
        plugin.update(f"INSERT DATA {{ {NEW} }}")
        assert eventually(lambda: provisional(plugin)) == {(":new", ":C1")}
        assert scores(plugin).items() > before.items() and not watcher.is_current
        assert plugin.status().stale and "1 of them provisional" in str(plugin.status())
        assert plugin.explain(":new", ":C1").status == "predicted"
    assert triples(plugin, "kp:predicted") == triples(run(BASE + NEW, min_confidence=0.5), "kp:predicted")
    assert not plugin.status().stale and reports[-1].predicting.changes.added >= 1


def test_a_changed_individual_moves_and_moves_back_during_one_fit(held_back):
    plugin, moved = run(BASE + NEW, min_confidence=0.5), NEW.replace("club1", "club2")
    before = triples(plugin, "kp:predicted")
    with held_back(plugin):
        for old, new, cls in ((NEW, moved, ":C2"), (moved, NEW, ":C1")):
            plugin.update(f"DELETE DATA {{ {old} }} ; INSERT DATA {{ {new} }}")
            eventually(lambda cls=cls: provisional(plugin) == {(":new", cls)})
            assert [c for x, c in scores(plugin) if x == ":new"] == [cls]
    assert triples(plugin, "kp:predicted") == before


def test_logic_and_verdicts_bind_a_first_answer(held_back):
    plugin = run(BASE, min_confidence=0.5)
    others = " ".join(NEW.replace(":new", name) for name in (":deduced", ":refused"))
    with held_back(plugin):
        plugin.update(f"INSERT DATA {{ {NEW} {others} :deduced :barred true }}")
        assert eventually(lambda: provisional(plugin)) == {(":new", ":C1"), (":refused", ":C1")}
        plugin.reject(":refused", ":C1")
        assert provisional(plugin) == {(":new", ":C1")}


def test_first_answers_that_a_stopped_watcher_left_are_stale_until_the_next_run(tmp_path):
    plugin = loaded(BASE, tmp_path / "store")
    plugin.materialize(min_confidence=0.5)
    upkeep = Upkeep(plugin._runner, create=False)
    upkeep.adopt(upkeep.reason(None, reread=True))
    for verb in ("INSERT", "DELETE"):
        plugin.update(f"{verb} DATA {{ {NEW} }}")
        upkeep.advise(upkeep.reason(None, reread=False))
        assert Plugin(tmp_path / "store").status().stale
    Plugin(tmp_path / "store").predict()
    assert triples(plugin, "kp:predicted") == triples(run(BASE, min_confidence=0.5), "kp:predicted")
