"""What names and verdicts add: unseen classes, an audit, wrong types, and the order "ask"."""

import random
from pathlib import Path

import numpy as np

from benchmarks.calibrate import unseen
from benchmarks.learners import Peers
from benchmarks.measuring import QUICK, heading, row
from benchmarks.tasks import Task, task_folder
from kpreason import Plugin
from kpreason.evaluation.metrics import average_precision

_ALL = "aifb-publications", "brick-soda", "cora", "dbpedia"
_PEER = "cleanlab's median", "in its first tenth"
_GRAPHS, _SEEDS = (("brick-soda",), (0,)) if QUICK else (_ALL, (0, 1, 2))


def _decide(plugin: Plugin, task: Task, predictions: list) -> None:
    """With the truth as the curator, who passes over what the task says nothing of."""
    pairs = [(p.individual, p.cls) for p in predictions if p.individual in task.truth and p.cls in task.classes]
    right = [(x, c) for x, c in pairs if c in task.truth[x]]
    plugin.decide(accept=right, reject=set(pairs) - set(right))
    plugin.materialize()


def _audited(task: Task) -> tuple[float, float]:
    plugin = task.run()
    before = task.judge(task.ours(plugin)).calibration_error
    _decide(plugin, task, plugin.draw(50))
    return before, task.judge(task.ours(plugin)).calibration_error


def _errors_left(task: Task, order: str) -> float:
    """After five rounds of ten verdicts, each on an individual's best class."""
    plugin = task.run()
    for _ in range(5):
        listed = plugin.predictions(order=order, classes=task.classes)
        best = {p.individual: p for p in sorted(listed, key=lambda p: p.confidence)}
        open_ = [p for p in listed if best[p.individual] is p and p.individual in task.truth]
        _decide(plugin, task, open_[:10] if order == "ask" else random.Random(0).sample(open_, min(10, len(open_))))
    return 1 - task.judge(task.ours(plugin)).top1


def _precision(task: Task, ranked: list[str]) -> float:
    ranked = list(dict.fromkeys(ranked))
    is_wrong = np.array([x in task.wrong for x in ranked])
    return average_precision(-np.arange(len(ranked)), is_wrong) * is_wrong.sum() / len(task.wrong)


def _ranks(wrong: set, ranked: list, every: list) -> tuple[int, int]:
    """A pair that is not listed has the middle rank of the rest."""
    places = {pair: place for place, pair in enumerate([*filter(set(every).__contains__, ranked)], 1)}
    ranks = np.array([places.get(pair, (len(places) + len(every)) / 2) for pair in wrong])
    return int(np.median(ranks)), int((ranks <= len(every) / 10).sum())


def run(scratch: Path) -> None:
    def tasks(name: str, situation: str, **options: int) -> list[Task]:
        return [Task.public(name).varied(situation, seed, scratch, **options) for seed in _SEEDS]

    columns = "calibration error", "after an audit of 50", "top-1 with the names"
    heading("A third of the classes unseen", "graph", *columns)
    for name in _GRAPHS:
        with unseen(name):
            named = [task.judge(task.ours(task.run())).top1 for task in tasks(name, "names") if "brick" in name]
            audited = np.mean([_audited(task) for task in tasks(name, "unseen")], axis=0).tolist()
        row(name, *audited, float(np.mean(named)) if named else "")

    heading("Wrong types", "graph", "average precision of `suspects`", "cleanlab")
    for name in _GRAPHS:
        task = Task.public(name).varied("noisy", 0, scratch)
        with unseen(name):
            found = [s.individual for s in task.run().suspects(min_confidence=0) if s.asserted in task.classes]
        row(name, _precision(task, found), _precision(task, Peers(task).cleanlab()))

    heading("Values that were replaced later", "graph", "values", "of", "median rank", "in the first tenth", *_PEER)
    for name in () if QUICK else ("qudt-units", "ror-new"):
        task, lines = Task.public(name), (task_folder(name) / "wrong.tsv").read_text(encoding="utf-8").splitlines()
        wrong, theirs = {tuple(line.split("\t")[:2]) for line in lines}, Peers(task).cleanlab_by_value()
        with unseen(name):
            ours = [(own.individual, own.asserted) for own in task.run().suspects(min_confidence=0)]
        row(name, len(wrong), len(theirs), *_ranks(wrong, ours, theirs), *_ranks(wrong, theirs, theirs))

    heading("Errors after 50 verdicts, from two examples a class", "graph", "`--order ask`", "at random")
    for name in _GRAPHS[:3]:
        few = tasks(name, "few", each=2)
        with unseen(name):
            row(name, *(float(np.mean([_errors_left(task, order) for task in few])) for order in ("ask", "confidence")))
