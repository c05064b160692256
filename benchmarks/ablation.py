"""What each kind of evidence, and each step, adds."""

from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

from benchmarks.generated import MAKERS, generated
from benchmarks.measuring import QUICK, heading, row
from benchmarks.tasks import Task
from kpreason.features.table import GROUPS
from kpreason.runs import predicting, requests


def _without(task: Task, *parts: str) -> tuple:
    def reduced(*arguments: object, lenient: bool) -> list[requests.Request]:
        return [replace(found, without=frozenset(parts)) for found in requests.requests(*arguments, lenient=lenient)]

    with patch.object(predicting, "requests", reduced):
        return task.judge(task.ours(task.run()))


def run(scratch: Path) -> None:
    publications, brick, cora = map(Task.public, ("aifb-publications", "brick-soda", "cora"))
    tasks = {"cora": cora, "mutag": Task.public("mutag")}
    if not QUICK:
        tasks |= {name: Task.public(name) for name in ("aifb-groups", "web-markup")}
        tasks |= {
            "publications, few": publications.varied("few", 0, scratch),
            "brick, few": brick.varied("few", 0, scratch),
        }
        tasks |= {
            name.replace("_", " "): generated(MAKERS[name], 60, scratch) for name in ("threshold", "table", "two_links")
        }
    heading("Ablation: top-1 without", "", *tasks)
    for part in ("nothing", *GROUPS, "class names"):
        row(part, *(_without(task, part)[0] for task in tasks.values()))

    heading("Ablation: steps", "step", "task", "top-1", "without", "calibration error", "without")
    for step, situation in (("coverage", "unseen"), ("class shares", "skewed")):
        task = cora.varied(situation, 1, scratch)
        whole, reduced = _without(task), _without(task, step)
        row(step, f"cora, {situation}", whole[0], reduced[0], whole[1], reduced[1])
