"""Types that were missing for a reason: what the defaults publish of them, and what answers add."""

from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.calibrate import unseen
from benchmarks.measuring import QUICK, heading, row
from benchmarks.tasks import TYPE, Figures, Task, task_names
from kpreason import Plugin

_ROUND, _OFFERED = 5, 500


def _answer(plugin: Plugin, task: Task, seen: set[str]) -> None:
    """One round, with the truth as the curator, who passes over those of whom the task knows nothing."""
    asked = {
        own.individual: own.cls for own in plugin.ask(limit=_OFFERED) if own.individual in task.truth.keys() - seen
    }
    asked = dict(islice(asked.items(), _ROUND))
    seen.update(asked)
    accepted = [(x, task.predicate, cls) for x in asked for cls in sorted(task.truth[x])]
    rejected = [(x, task.predicate, cls) for x, cls in asked.items() if cls in set(task.classes) - task.truth[x]]
    if task.predicate == TYPE:
        plugin.update(f"INSERT DATA {{ {''.join(f'<{cls}> a owl:Class . ' for *_, cls in accepted)} }}")
    plugin.decide(accept=accepted, reject=rejected)
    plugin.materialize()


def _before_and_after(name: str, answers: int) -> tuple[Figures, Figures]:
    task, seen = Task.public(name), set()
    with unseen(name):
        before = task.judge(task.ours(plugin := task.run()))
        for _ in range(answers // _ROUND):
            _answer(plugin, task, seen)
        return before, task.judge(task.ours(plugin))


def run(scratch: Path) -> None:
    names, table, columns = task_names("natural"), [], ("found", "right", "F1")
    after_ten = (f"{column} after ten answers" if column == "found" else column for column in columns)
    heading("Natural tasks", "task", *columns, "Brier score", "calibration error", *after_ten)
    for name in [name for name in names if not name.endswith("-zero")][3:5] if QUICK else names:
        if not name.endswith("-zero"):
            first, last = _before_and_after(name, 10)
            table.append((first.found, first.right, first.f1, first.brier, first.calibration_error))
            table[-1] += (last.found, last.right, last.f1)
            row(name, *table[-1])
    row("mean", *np.nanmean(table, axis=0).tolist())
    row("median", *np.nanmedian(table, axis=0).tolist())
    heading("With no examples", "task", "top-1", "found", "top-1 after thirty answers", "found", "right")
    for name in (name for name in names if name.endswith("-zero") and not QUICK):
        first, last = _before_and_after(name, 30)
        row(name, first.top1, first.found, last.top1, last.found, last.right)
