"""Confidence on unfair tasks, and what verdicts add: an audit, the order "ask", and wrong types."""

import random
from pathlib import Path

import numpy as np

from benchmarks.accuracy import VARIED
from benchmarks.learners import Peers
from benchmarks.measuring import QUICK, heading, row
from benchmarks.tasks import Task
from kpreason import Plugin
from kpreason.evaluation.metrics import average_precision

_GRAPHS, _SEEDS = (("brick-soda",), (0,)) if QUICK else (VARIED, (0, 1, 2))


def _decide(plugin: Plugin, task: Task, predictions: list) -> None:
    """With the truth as the curator, who passes over what the task says nothing of."""
    pairs = [(p.individual, p.cls) for p in predictions if p.individual in task.truth and p.cls in task.classes]
    right = [(x, c) for x, c in pairs if c in task.truth[x]]
    plugin.decide(accept=right, reject=set(pairs) - set(right))
    plugin.materialize()


def _mean(rows: list) -> list:
    return [
        float(np.mean(numbers)) if (numbers := [x for x in own if x != ""]) else "" for own in zip(*rows, strict=True)
    ]


def _unseen(task: Task) -> tuple:
    plugin = task.run()
    before = task.judge(task.ours(plugin))
    _decide(plugin, task, plugin.draw(50))
    return before[1], before[2], task.judge(task.ours(plugin))[1]


def _errors_left(task: Task, order: str, seed: int) -> float:
    """After five rounds of ten verdicts, each on an individual's best class."""
    plugin = task.run()
    for _ in range(5):
        listed = plugin.predictions(order=order, classes=task.classes)
        best = {p.individual: p for p in sorted(listed, key=lambda p: p.confidence)}
        open_ = [p for p in listed if best[p.individual] is p and p.individual in task.truth]
        _decide(plugin, task, open_[:10] if order == "ask" else random.Random(seed).sample(open_, min(10, len(open_))))
    return 1 - task.judge(task.ours(plugin))[0]


def _precision(task: Task, ranked: list[str]) -> float:
    ranked = list(dict.fromkeys(ranked))
    is_wrong = np.array([x in task.wrong for x in ranked])
    return average_precision(-np.arange(len(ranked)), is_wrong) * is_wrong.sum() / len(task.wrong)


def run(scratch: Path) -> None:
    def tasks(name: str, situation: str, **options: int) -> list[Task]:
        return [Task.public(name).varied(situation, seed, scratch, **options) for seed in _SEEDS]

    columns = "calibration error", "precision at 0.9", "error after an audit of 50", "top-1 with the names"
    heading("A third of the classes unseen", "graph", *columns)
    for name in _GRAPHS:
        by_names = (
            [task.judge(task.ours(task.run()))[:1] for task in tasks(name, "names")] if "brick" in name else [[""]]
        )
        row(name, *_mean([_unseen(task) for task in tasks(name, "unseen")]), *_mean(by_names))

    heading("Wrong types", "graph", "average precision of `suspects`", "cleanlab")
    for name in _GRAPHS:
        task = Task.public(name).varied("noisy", 0, scratch)
        found = [s.individual for s in task.run().suspects(min_confidence=0) if s.asserted in task.classes]
        row(name, _precision(task, found), _precision(task, Peers(task).cleanlab()))

    heading("Errors after 50 verdicts, from two examples a class", "graph", "`--order ask`", "at random")
    for name in _GRAPHS[:3]:
        few = tasks(name, "few", each=2)
        row(name, *_mean([[_errors_left(task, order, 0) for order in ("ask", "confidence")] for task in few]))
