"""Each solver against a dense solve, and each gradient against finite differences."""

import numpy as np
import pytest
from scipy import optimize, sparse

from kpreason.model.matrices import matrix, unit_rows
from kpreason.predictions.calibration import Fitting, Shortlist
from kpreason.propagation import linear
from kpreason.propagation.blending import Likelihood
from kpreason.propagation.graph import Graph, Relations
from kpreason.propagation.refinement import HeldOutLoss
from kpreason.propagation.runs import Runs
from kpreason.propagation.spreading import Spreading
from kpreason.propagation.weights import Votes
from kpreason.propagation.workers import Workers

SIZE = 40


def random_relations(seed):
    """Two relations by sharing and one by links, with the dense matrix of each."""
    rng = np.random.default_rng(seed)
    shares, kinds = (rng.random((SIZE, 12)) < 0.12).astype(np.float32), np.arange(12) % 2
    left, right = rng.integers(0, SIZE, (2, 30))
    dense = np.zeros((3, SIZE, SIZE))
    for column, kind in zip(shares.T, kinds, strict=True):
        dense[kind] += np.outer(column, column) / max(column.sum() - 1, 1)
    dense[2, left, right] = dense[2, right, left] = 1
    relations = Relations.of(3, sparse.csr_array(shares), kinds, (left, right, np.full(30, 2)))
    return relations, dense * (1 - np.eye(SIZE))


def random_runs(seed, labelled=0.5):
    rng = np.random.default_rng(seed)
    nodes = np.flatnonzero(rng.random(SIZE) < labelled)
    folds = np.full(SIZE, -1)
    folds[nodes] = np.arange(len(nodes)) % 2
    labels = matrix(nodes, rng.integers(0, 3, len(nodes)), (SIZE, 3))
    return Runs(labels, labels * 0, folds, 2)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("form", ["rg", "mrw", "consistency"])
def test_propagation_equals_a_dense_solve(form, seed):
    (relations, dense), runs = random_relations(seed), random_runs(seed)
    weights, mu, epsilon = np.array([0.5, 2, 1], np.float32), 0.7, 0.05
    spread = Spreading(relations.weighted(weights), form, mu, epsilon, tolerance=1e-6).spread(runs, Workers())
    w = np.tensordot(weights, dense, 1)
    laplacian, eye = np.diag(w.sum(axis=1)) - w, np.eye(SIZE)
    for run in range(3):
        seen = runs.labelled & (runs.folds != run)
        y = runs.labels.toarray() * seen[:, None]
        if form == "rg":
            expected = np.linalg.solve(np.diag(seen) + mu * laplacian + mu * epsilon * eye, y)
        elif form == "mrw":
            expected = y.astype(float)
            expected[~seen] = np.linalg.solve((laplacian + epsilon * eye)[~seen][:, ~seen], w[~seen] @ y)
        else:
            scale = np.where(w.any(axis=1), w.sum(axis=1), 1) ** -0.5
            expected = np.linalg.solve(eye + mu * scale[:, None] * laplacian * scale, y)
        np.testing.assert_allclose(spread[:, run], expected, atol=1e-4)


def test_a_path_of_six_nodes_as_worked_out_on_paper():
    path = Graph.of(sparse.csr_array(np.eye(6, k=1) + np.eye(6, k=-1), dtype=np.float32))
    y = np.array([[1], [0], [0], [0], [0], [-1]], np.float32)
    found = Spreading(path, "rg", mu=1, epsilon=1e-9, tolerance=1e-6).solve(abs(y), y)
    np.testing.assert_allclose(found[:, 0], np.array([5, 3, 1, -1, -3, -5]) / 7, atol=1e-5)


def assert_gradient(loss, point, step=1e-5, within=1e-5):
    differences = [(loss(point + move)[0] - loss(point - move)[0]) / (2 * step) for move in np.eye(len(point)) * step]
    np.testing.assert_allclose(loss(point)[1], differences, rtol=1e-4, atol=within)


def test_the_votes_of_relations_and_their_gradient():
    (relations, dense), runs = random_relations(0), random_runs(0)
    votes, y = Votes.count(relations, runs.labels), runs.labels.toarray()
    np.testing.assert_allclose(votes.agreeing.toarray(), (dense * (y @ y.T)).sum(axis=2).T[runs.labelled], atol=1e-5)
    np.testing.assert_allclose(votes.total.toarray(), (dense @ runs.labelled).T[runs.labelled], atol=1e-5)
    assert_gradient(votes.loss, np.array([-1.0, 0.3, 0.5]))


def test_the_adjoint_gradient():
    loss = HeldOutLoss(random_relations(0)[0], random_runs(0), np.zeros(4), tolerance=1e-6).loss
    assert_gradient(loss, np.array([-1.0, 0.3, 0.5, 0.2]), step=1e-2, within=5e-3)  # the solves are in single precision


def test_the_gradient_of_the_view_weights():
    rng = np.random.default_rng(0)
    views = rng.random((2, 15, 4))
    likelihood = Likelihood(views @ views.transpose(0, 2, 1), rng.normal(size=(15, 3)), np.zeros(3))
    assert_gradient(likelihood.loss, rng.normal(size=3))


@pytest.mark.parametrize("softmax", [True, False])
def test_the_gradient_of_the_calibration(softmax):
    rng = np.random.default_rng(0)
    listed = Shortlist(np.argsort(rng.random((30, 5)))[:, :3], rng.normal(size=(30, 3, 2)))
    truth = listed.classes == rng.integers(0, 5, (30, 1))
    fitting = Fitting.of(listed, truth, rng.random((30, 1)), np.zeros(5), 1, softmax=softmax)
    assert_gradient(fitting.loss, rng.normal(size=len(fitting.units)))


@pytest.mark.parametrize("gram_up_to", [0, 1000])
def test_the_linear_model_reaches_the_minimum_of_its_loss(gram_up_to, monkeypatch):
    monkeypatch.setattr(linear, "_GRAM_UP_TO", gram_up_to)
    runs, features = random_runs(1, 0.8), unit_rows(random_relations(1)[0].shares)
    found = linear.fit_linear(features, runs, 1.0, Workers(), every_run=True, epochs=200).scores
    x, y = features.toarray()[runs.labelled], 2.0 * runs.labels.toarray()[runs.labelled, 0] - 1
    best = optimize.minimize(lambda w: w @ w / 2 + (np.maximum(0, 1 - y * (x @ w - 1)) ** 2).sum(), np.zeros(12)).x
    np.testing.assert_allclose(found[:, -1, 0], features @ best, atol=0.02)
