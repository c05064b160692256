"""The speed of predicting and of the solver."""

from pathlib import Path

import graphlearning
import numpy as np
from scipy import sparse
from sklearn.semi_supervised import LabelPropagation

from benchmarks.learners import Peers
from benchmarks.measuring import QUICK, heading, kpreason, python, row, timed
from benchmarks.tasks import Task
from kpreason import Plugin
from kpreason.features.neighbours import symmetric
from kpreason.learn.graph import Graph
from kpreason.learn.spreading import Spreading


def run(scratch: Path) -> None:
    heading("Predicting", "task", "`predict`, s", "peer, s", "`kpreason predict`", "the peer as a program")
    for name in ("codex-m",) if QUICK else ("codex-m", "dbpedia"):
        task = Task.public(name)
        kpreason("load", scratch / name, task.graph)
        peer = timed(Peers(task).calibrated_svm)[0]
        ours = timed(lambda: Plugin(scratch / name).predict(dry_run=True))[0]  # noqa: B023
        row(name, ours, peer, kpreason("predict", scratch / name), python("-m", "benchmarks.learners", name))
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
