"""Hidden values found again, on each public task as it is split, beside the peers."""

from pathlib import Path

from benchmarks.calibrate import unseen
from benchmarks.learners import Peers
from benchmarks.measuring import QUICK, heading, row
from benchmarks.tasks import Task, task_names

_MOST_CLASSES = 30
"""For the two slow peers, which solve for each class by itself and take many minutes with more."""
_SEVERAL = ("aifb-topics", "biotools", "envo", "makupalat", "wikidata-occupations")
"""In these, whoever has one value hidden has all hidden, so that a guess can be called false."""


def _theirs(task: Task, peers: Peers) -> list[float | str]:
    is_small = peers.has_few_classes and len(task.classes) <= _MOST_CLASSES
    learners = (
        [peers.svm, lambda: peers.svm(letters=True)] * (len(task.classes) <= 1000),
        [peers.label_trees] * (not peers.has_few_classes),
        [peers.diffused_ridge] * is_small,
        [peers.lightgbm] * is_small,
    )
    return [max((task.judge(learner()).top1 for learner in ways), default="") for ways in learners]


def _specific(task: Task, plugin: object) -> tuple[int, float, float]:
    """The most specific predictions from 0.5 on: their number, mean confidence and precision."""
    found = [p for p in plugin.predictions(min_confidence=0.5) if p.individual in task.truth]
    found = [p for p in found if p.cls in task.classes]
    right, size = sum(p.cls in task.truth[p.individual] for p in found), max(len(found), 1)
    return len(found), sum(p.confidence for p in found) / size, right / size


def run(scratch: Path) -> None:
    heading("Accuracy", "task", "classes", "top-1", "SVM", "label trees", "diffused ridge", "LightGBM")
    errors, several = [], []
    for name in ("aifb-groups", "cora") if QUICK else task_names():
        task = Task.public(name)
        with unseen(name):
            plugin = task.run()
        ours, theirs = task.judge(task.ours(plugin)).top1, _theirs(task, Peers(task, task.certain(plugin)))
        row(name, f"{len(task.classes):,}", ours, *theirs)
        errors.append((1 - ours, 1 - max(top1 for top1 in theirs if top1 != "")))
        if name in _SEVERAL:
            several.append((name, *_specific(task, plugin)))
    ours, best = map(sum, zip(*errors, strict=True))
    behind = sum(own > other + 0.01 for own, other in errors)
    print(f"\nTotal error: {ours / best:.2f} of the best peer's, task by task. Over a point behind: {behind}.")

    heading("Several values each", "task", "predictions from 0.5", "mean confidence", "precision")
    for cells in several:
        row(*cells)
