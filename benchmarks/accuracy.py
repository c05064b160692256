"""Hidden types found again, on a wide bench beside the peers."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.generated import MAKERS, generated
from benchmarks.learners import Peers
from benchmarks.measuring import DATA, QUICK, heading, row
from benchmarks.tasks import PUBLIC, REAL, Task

VARIED = ("aifb-publications", "brick-soda", "cora", "dbpedia")
_HIDDEN = {"AIFB": "ontologies/aifb-fixed_complete.n3", "BioPAX": "ontologies/biopax.owl", "LUBM-1": "lubm/lubm1.nt.gz"}
_MOST_CLASSES = 30
"""For the two slow peers, which solve for each class by itself and take many minutes with more."""


def _bench(scratch: Path) -> Iterator[tuple[str, Task]]:
    for name in ("aifb-groups", "cora") if QUICK else (*PUBLIC, *REAL):
        yield name, Task.public(name)
    for name, maker in MAKERS.items():
        for known in (60,) if QUICK else (60, 400):
            yield f"synthetic {name.replace('_', ' ')}, {known}", generated(maker, known, scratch)
    if QUICK:
        return
    for name, file in _HIDDEN.items():
        yield f"{name}, half hidden", Task.by_hiding(DATA / file, 0.5, scratch)
    for name in VARIED:
        for situation in ("fair", "few", "noisy", "skewed", "popular"):
            yield f"{name}, {situation}", Task.public(name).varied(situation, 0, scratch)


def run(scratch: Path) -> None:
    heading("Accuracy", "task", "top-1", "calibration error", "precision at 0.9", "SVM", "diffused ridge", "LightGBM")
    ours, best = [], []
    for name, task in _bench(scratch):
        figures, peers = task.judge(task.ours(task.run())), Peers(task)
        learners = [peers.svm, *[peers.diffused_ridge, peers.lightgbm] * (len(task.classes) <= _MOST_CLASSES)]
        theirs = [task.judge(learner())[0] for learner in learners]
        row(name, *figures, *theirs, *[""] * (3 - len(theirs)))
        ours.append(1 - figures[0])
        best.append(1 - max(theirs))
    behind = int((np.array(ours) > np.array(best) + 0.01).sum())
    print(
        f"\nTotal error: {sum(ours) / sum(best):.2f} of the best peer's, task by task. Over a point behind: {behind}."
    )
