"""Types that were missing for a reason: what the defaults publish of them."""

from pathlib import Path

import numpy as np

from benchmarks.calibrate import unseen
from benchmarks.measuring import QUICK, heading, row
from benchmarks.tasks import Task, task_names


def run(scratch: Path) -> None:
    heading("Natural tasks", "task", "found", "right", "F1", "Brier score", "calibration error")
    table = []
    for name in [name for name in task_names("natural") if not name.endswith("-zero")][: 2 if QUICK else None]:
        task = Task.public(name)
        with unseen(name):
            figures = task.judge(task.ours(task.run()))
        table.append((figures.found, figures.right, figures.f1, figures.brier, figures.calibration_error))
        row(name, *table[-1])
    row("mean", *np.nanmean(table, axis=0).tolist())
    row("median", *np.nanmedian(table, axis=0).tolist())
