"""Threads beside Dask workers on the same machine: the whole of `predict`, and the part of it that is sent."""

import os
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

from distributed import LocalCluster

from benchmarks.measuring import QUICK, heading, row, timed
from benchmarks.subjects import SUBJECT, catalogue
from kpreason import Plugin
from kpreason.learn import workers

_KEEPING = {"MALLOC_MMAP_THRESHOLD_": str(1 << 25), "MALLOC_TOP_PAD_": str(1 << 28)}
"""With these, glibc keeps freed memory for the next array."""


def _times(file: Path, scheduler: str | None) -> tuple[float, float]:
    """The least of three runs."""
    (plugin := Plugin(scheduler=scheduler)).load(file)
    kind, runs = workers._Cluster if scheduler else workers.Workers, []
    original = kind.map

    def measured(*arguments: object) -> object:
        seconds, results = timed(lambda: original(*arguments))
        sent.append(seconds)
        return results

    with patch.object(kind, "map", measured):
        for _ in range(3):
            sent: list[float] = []
            runs.append((timed(lambda: plugin.predict(property=SUBJECT, dry_run=True))[0], sum(sent)))
    return min(runs)


def run(scratch: Path) -> None:
    records = 5000 if QUICK else 50_000
    file = catalogue(scratch / "catalogue.nt", records, records // 10)
    heading("Dask", "on", "`predict`, s", "of that, folds and blocks of classes")
    row("threads", *_times(file, None))
    for count, is_keeping in ((1, False), (2, False), (1, True), (2, True)):
        with ExitStack() as held:
            held.enter_context(patch.dict(os.environ, _KEEPING if is_keeping else {}))
            cluster = LocalCluster(n_workers=count, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
            name = ("one worker", "two workers")[count - 1] + ", keeping memory" * is_keeping
            row(name, *_times(file, held.enter_context(cluster).scheduler_address))
