"""The speed of the main job, as whole commands, and of the solver."""

from collections import defaultdict
from pathlib import Path
from subprocess import CalledProcessError

import graphlearning
import numpy as np
from scipy import sparse
from sklearn.semi_supervised import LabelPropagation

from benchmarks.measuring import QUICK, heading, kpreason, python, row, timed
from benchmarks.tasks import TYPE, Task, task_folder, task_names
from kpreason.features.neighbours import symmetric
from kpreason.learn.graph import Graph
from kpreason.learn.spreading import Spreading

_MOST_CLASSES = 300
"""With more, the script takes many minutes."""


def _peer(name: str) -> tuple[str, list[object]]:
    task = Task.public(name)
    if task.predicate == TYPE and len(task.classes) <= _MOST_CLASSES:
        return "script", ["-W", "ignore", "-m", "benchmarks.plain_script", task_folder(name)]
    return "fuller program", ["-m", "benchmarks.learners", name]


def run(scratch: Path) -> None:
    heading("The main job", "task", "`materialize`", "peer", "its cost", "ratio")
    ratios = defaultdict(list)
    for name in ("cora", "codex-m") if QUICK else task_names("natural", "tasks", "real"):
        if name.endswith("-zero"):
            continue
        peer, arguments = _peer(name)
        try:
            theirs = python(*arguments)
        except CalledProcessError:  # the peers need two classes with several members each
            row(name, "", peer, "fails", "")
            continue
        ours = kpreason("materialize", scratch / name, *Task.public(name).arguments)
        ratios[peer].append(ours.seconds / theirs.seconds)
        row(name, ours, peer, theirs, f"{ratios[peer][-1]:.2f}")
    heading("Ratios", "against the", "tasks", "median", "best", "worst")
    for peer, own in ratios.items():
        row(peer, len(own), *(f"{ratio:.2f}" for ratio in (np.median(own), min(own), max(own))))
    _solver()


def _solver() -> None:
    size, classes, rng = 20_000 if QUICK else 200_000, 10, np.random.default_rng(0)
    truth, left = np.arange(size) % classes, np.tile(np.arange(size), 5)
    right = rng.integers(0, size // classes, len(left)) * classes
    right += np.where(rng.random(len(left)) < 0.6, truth[left], rng.integers(0, classes, len(left)))
    links = symmetric(left[left != right], right[left != right], size)
    known = np.flatnonzero(rng.random(size) < 0.05)
    folds, doubles = np.where(np.isin(np.arange(size), known), 0, -1), sparse.csr_matrix(links, dtype=np.float64)

    def ours() -> np.ndarray:
        seen = (folds >= 0)[:, None].astype(np.float32)
        return (
            Spreading(Graph.of(links), "mrw")
            .solve(seen, np.eye(classes, dtype=np.float32)[truth] * seen)
            .argmax(axis=1)
        )

    def scikit_learn() -> np.ndarray:
        model = LabelPropagation(kernel=lambda *_: doubles.copy())
        return model.fit(np.zeros((size, 1)), np.where(folds < 0, -1, truth)).transduction_

    heading("The solver", f"{size:,} nodes", "seconds", "accuracy")
    solvers = {
        "`mrw`": ours,
        "GraphLearning, Laplace": lambda: graphlearning.ssl.laplace(doubles).fit_predict(known, truth[known]),
        "scikit-learn, LabelPropagation": scikit_learn,
    }
    for name, solve in solvers.items():
        seconds, found = timed(solve)
        row(name, seconds, float((found == truth)[folds < 0].mean()))
