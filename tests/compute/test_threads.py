"""One pool serves every depth of work, and the host program gets its BLAS threads back."""

import gc
import threading
import weakref
from contextlib import ExitStack

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from kpreason.compute.memo import Memo
from kpreason.compute.threads import in_threads
from kpreason.learn.workers import workers


def test_nested_work_keeps_its_order_and_starts_no_more_threads():
    threads = set()

    def tree(path):
        threads.add(threading.current_thread())
        return (
            [path] if len(path) == 3 else [x for part in in_threads(tree, [(*path, i) for i in range(9)]) for x in part]
        )

    leaves = tree(())
    assert leaves == sorted(leaves) and len(set(leaves)) == 9**3
    assert len(threads) <= 9


def test_an_error_reaches_the_caller_once_nothing_runs_any_more():
    running = []

    def task(number):
        if not number:
            raise KeyError(number)
        running.append(number)
        threading.Event().wait(0.02)
        running.remove(number)

    with pytest.raises(KeyError):
        in_threads(task, range(20))
    assert not running


def test_blas_has_its_threads_back_after_fits_that_overlap():
    def counts():
        return {own["num_threads"] for own in threadpool_info() if own["user_api"] == "blas"}

    with threadpool_limits(2, user_api="blas"), ExitStack() as first, ExitStack() as second:
        first.enter_context(workers())
        second.enter_context(workers())
        first.close()
        assert counts() == {1}
        second.close()
        assert counts() == {2}


def test_a_memo_follows_its_key_and_lives_as_long_as_its_owner():
    class Thing:
        pass

    memo, owner = Memo(), Thing()
    first = memo.of(owner, Thing, "a")
    assert memo.of(owner, Thing, "a") is first and memo.of(owner, Thing, "b") is not first
    kept = weakref.ref(memo.of(owner, Thing, "b"))
    del owner
    gc.collect()
    assert kept() is None
