"""The speed of predicting, of the solver and of finding neighbours."""

from pathlib import Path

import graphlearning
import numpy as np
from kpreason.learn.runs import Runs
from scipy import sparse
from sklearn.semi_supervised import LabelPropagation

from benchmarks import peers, synthetic
from benchmarks.measuring import heading, kpreason, row, timed
from benchmarks.tasks import Task
from kpreason import Plugin
from kpreason.features import kernels
from kpreason.features.neighbours import nearest, symmetric
from kpreason.features.network import Evidence, find_individuals
from kpreason.features.views import Views
from kpreason.learn.graph import Graph
from kpreason.learn.spreading import Spreading
from kpreason.learn.workers import Workers
from kpreason.model.arrays import NONE
from kpreason.model.facts import Relation
from kpreason.model.matrices import matrix, unit_rows


def run(scratch: Path) -> None:
    heading("Predicting", "task", "`predict`, s", "peer, s", "`kpreason predict`")
    for name in ("codex-m", "dbpedia"):
        task = Task.public(name)
        kpreason("load", scratch / name, task.graph)
        triples = peers.read(task.graph)
        peer = timed(lambda: peers.calibrated_svm(triples, task.classes, list(task.truth)))[0]  # noqa: B023
        ours = timed(lambda: Plugin(scratch / name).predict(dry_run=True))[0]  # noqa: B023
        row(name, ours, peer, kpreason("predict", scratch / name))
    _solver()
    _neighbours(scratch)


def _solver() -> None:
    size, classes, rng = 200_000, 10, np.random.default_rng(0)
    truth, left = np.arange(size) % classes, np.tile(np.arange(size), 5)
    right = rng.integers(0, size // classes, len(left)) * classes
    right += np.where(rng.random(len(left)) < 0.6, truth[left], rng.integers(0, classes, len(left)))
    links = symmetric(left[left != right], right[left != right], size)
    known = np.flatnonzero(rng.random(size) < 0.05)
    folds, doubles = np.where(np.isin(np.arange(size), known), 0, -1), sparse.csr_matrix(links, dtype=np.float64)

    def ours() -> np.ndarray:
        labels = matrix(known, truth[known], (size, classes))
        spread = Spreading(Graph.of(links), "mrw").spread(Runs(labels, labels * 0, folds, 0), Workers())
        return spread[:, 0].argmax(axis=1)

    def scikit_learn() -> np.ndarray:
        model = LabelPropagation(kernel=lambda *_: doubles.copy())
        return model.fit(np.zeros((size, 1)), np.where(folds < 0, -1, truth)).transduction_

    heading("The solver", "200,000 nodes", "seconds", "accuracy")
    solvers = {
        "`mrw`": ours,
        "GraphLearning, Laplace": lambda: graphlearning.ssl.laplace(doubles).fit_predict(known, truth[known]),
        "scikit-learn, LabelPropagation": scikit_learn,
    }
    for name, solve in solvers.items():
        seconds, found = timed(solve)
        row(name, seconds, float((found == truth)[folds < 0].mean()))


def _neighbours(scratch: Path) -> None:
    synthetic.generate(300_000, scratch / "synthetic.nt")
    heading("Neighbours", "graph", "individuals", "exact, s", "approximate, s", "recall at 10", "similarity")
    for name, file in (("dbpedia", Task.public("dbpedia").graph), ("synthetic", scratch / "synthetic.nt")):
        (plugin := Plugin()).load(file)
        with plugin.connection.session() as connection:
            facts, terms = connection.dataset.asserted, connection.terms
        is_individual = find_individuals(facts, terms)
        network = Evidence.of(facts, terms, is_individual, Relation(NONE), ()).around(
            np.flatnonzero(is_individual)[:30_000]
        )
        unit = unit_rows(kernels.weisfeiler_lehman(Views(network, Relation(NONE)), 2))
        (slow, exact), (fast, likely) = (timed(lambda way=way: nearest(unit, 10, exact=way)) for way in (True, False))  # noqa: B023
        # Among equally similar individuals any is right.
        similarity = [unit[rows].multiply(unit[columns]).sum(axis=1) for rows, columns, _ in (exact, likely)]
        least = np.full(len(network), np.inf)
        np.minimum.at(least, exact[0], similarity[0])
        row(
            name,
            f"{len(network):,}",
            slow,
            fast,
            float((similarity[1] >= least[likely[0]] - 1e-5).sum() / len(exact[0])),
            float(similarity[1].sum() / similarity[0].sum()),
        )
