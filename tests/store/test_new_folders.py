"""A new store appears whole or not at all."""

import errno
import shutil

import pyoxigraph as ox
import pytest

from kpreason import Plugin, StoreError
from kpreason.runs import stages
from kpreason.store.backends import folder, journal
from tests.support.graphs import RESERVE, quads


@pytest.fixture
def new(tmp_path, monkeypatch):
    """A folder that gets a journal, however small its content."""
    monkeypatch.setattr(folder, "LARGE_CHANGE", 40)
    return tmp_path / "new"


def before_predicting(monkeypatch, event):
    def predicted(*arguments, real=stages.predicted, **options):
        event()
        return real(*arguments, **options)

    monkeypatch.setattr(stages, "predicted", predicted)


def test_it_holds_what_a_plain_write_does(new, materialized, monkeypatch):
    seen = []
    before_predicting(monkeypatch, lambda: seen.append((new / "CURRENT").exists()))
    Plugin(new).materialize(*RESERVE)
    assert seen == [False] and not any(path.is_dir() for path in (new / "kpreason").iterdir())
    assert not Plugin(new).status().stale and quads(new, meta=False) == quads(materialized, meta=False)


@pytest.mark.parametrize("fault", ["Ctrl-C", "full disk"])
def test_a_run_that_fails_leaves_nothing(new, monkeypatch, fault):
    def fail(*_):
        raise KeyboardInterrupt if fault == "Ctrl-C" else OSError(errno.ENOSPC, "No space left on device")

    before_predicting(monkeypatch, fail) if fault == "Ctrl-C" else monkeypatch.setattr(journal, "as_nquads", fail)
    with pytest.raises(KeyboardInterrupt if fault == "Ctrl-C" else StoreError):
        Plugin(new).materialize(*RESERVE)
    assert not new.exists()


def test_a_store_that_another_program_makes_meanwhile_keeps_its_triples(new, materialized, monkeypatch):
    before_predicting(monkeypatch, lambda: ox.Store(new).update("INSERT DATA { <urn:a> <urn:b> <urn:c> }"))
    Plugin(new).materialize(*RESERVE)
    assert quads(new, meta=False) == quads(materialized, meta=False) | {"<urn:a> <urn:b> <urn:c>"}
    assert Plugin(new).status().stale


@pytest.mark.parametrize("moment", ["fitting", "loading"])
def test_after_a_kill_it_is_absent_or_whole(new, materialized, monkeypatch, moment):
    """A copy of the folder at that moment is what a kill would leave."""
    left = new.with_name("left")

    def apply(*arguments, real=journal._apply):
        shutil.copytree(new, left)
        return real(*arguments)

    with monkeypatch.context() as patch:
        if moment == "fitting":
            before_predicting(patch, lambda: shutil.copytree(new, left))
        else:
            patch.setattr(journal, "_apply", apply)
        Plugin(new).materialize(*RESERVE)
    if moment == "fitting":
        assert Plugin(left).materialize(*RESERVE).loading.added == Plugin(materialized).status().asserted
    assert not Plugin(left).status().stale and quads(left, meta=False) == quads(materialized, meta=False)
