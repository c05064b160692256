"""Each solver against a dense solve, and each gradient against finite differences."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, sparse

from kpreason.learn.gaussian import Kernel, Likelihood, fit_gaussian
from kpreason.learn.graph import Graph, Relations
from kpreason.learn.lesson import Lesson
from kpreason.learn.linear import fit_linear
from kpreason.learn.spreading import Spreading
from kpreason.learn.weights import Votes
from kpreason.model.matrices import matrix, unit_rows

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


def random_lesson(seed, labelled=0.5):
    rng = np.random.default_rng(seed)
    nodes = np.flatnonzero(rng.random(SIZE) < labelled)
    folds = np.full(SIZE, -1)
    folds[nodes] = np.arange(len(nodes)) % 2
    labels = matrix(nodes, rng.integers(0, 3, len(nodes)), (SIZE, 3))
    return Lesson(labels, (folds >= 0) * 1.0, folds, 2)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("form", ["rg", "mrw", "consistency"])
def test_propagation_equals_a_dense_solve(form, seed):
    (relations, dense), lesson = random_relations(seed), random_lesson(seed)
    weights, mu, epsilon = np.array([0.5, 2, 1], np.float32), 0.7, 0.05
    spreading = Spreading(relations.weighted(weights), form, mu, epsilon, tolerance=1e-6)
    w = np.tensordot(weights, dense, 1)
    laplacian, eye = np.diag(w.sum(axis=1)) - w, np.eye(SIZE)
    for run in range(3):
        seen = lesson.is_example & (lesson.folds != run)
        y = lesson.labels.toarray() * seen[:, None]
        if form == "rg":
            expected = np.linalg.solve(np.diag(seen) + mu * laplacian + mu * epsilon * eye, y)
        elif form == "mrw":
            expected = y.astype(float)
            expected[~seen] = np.linalg.solve((laplacian + epsilon * eye)[~seen][:, ~seen], w[~seen] @ y)
        else:
            scale = np.where(w.any(axis=1), w.sum(axis=1), 1) ** -0.5
            expected = np.linalg.solve(eye + mu * scale[:, None] * laplacian * scale, y)
        found = spreading.solve(seen[:, None].astype(np.float32), y.astype(np.float32))
        np.testing.assert_allclose(found, expected, atol=1e-4)


def test_a_path_of_six_nodes_as_worked_out_on_paper():
    path = Graph.of(sparse.csr_array(np.eye(6, k=1) + np.eye(6, k=-1), dtype=np.float32))
    y = np.array([[1], [0], [0], [0], [0], [-1]], np.float32)
    found = Spreading(path, "rg", mu=1, epsilon=1e-9, tolerance=1e-6).solve(abs(y), y)
    np.testing.assert_allclose(found[:, 0], np.array([5, 3, 1, -1, -3, -5]) / 7, atol=1e-5)


def assert_gradient(loss, point, step=1e-5, within=1e-5):
    differences = [(loss(point + move)[0] - loss(point - move)[0]) / (2 * step) for move in np.eye(len(point)) * step]
    np.testing.assert_allclose(loss(point)[1], differences, rtol=1e-4, atol=within)


def test_the_votes_of_relations_and_their_gradient():
    (relations, dense), lesson = random_relations(0), random_lesson(0)
    votes, y = Votes.count(relations, lesson.labels), lesson.labels.toarray()
    np.testing.assert_allclose(
        votes.agreeing.toarray(), (dense * (y @ y.T)).sum(axis=2).T[lesson.is_example], atol=1e-5
    )
    np.testing.assert_allclose(votes.total.toarray(), (dense @ lesson.is_example).T[lesson.is_example], atol=1e-5)
    assert_gradient(votes.loss, np.array([-1.0, 0.3, 0.5]))


def test_the_gradient_of_the_marginal_likelihood():
    rng = np.random.default_rng(0)
    features = sparse.csr_array(rng.random((15, 8)).astype(np.float32) * (rng.random((15, 8)) < 0.5))
    groups, parts = np.arange(8) // 4, 2 + np.arange(8) // 2
    likelihood = Likelihood(features, groups, parts, rng.normal(size=(15, 3)), np.zeros(8), np.full(8, 0.7))
    assert_gradient(likelihood.loss, rng.normal(size=8), step=1e-2, within=0.05)  # products are in single precision


def test_leaving_one_out_equals_fitting_without_it():
    lesson, features = random_lesson(1, 0.8), unit_rows(random_relations(1)[0].shares)
    found = fit_gaussian(features, lesson, Kernel(np.ones(12), 0.5, 0.2)).values
    linear, y = (features @ features.T).toarray(), lesson.labels.toarray()
    kernel, mean = linear + 0.5 * linear**2 + 1, y[lesson.examples].mean(axis=0)
    for row in range(SIZE):
        others = lesson.examples[lesson.examples != row]
        duals = np.linalg.solve(kernel[np.ix_(others, others)] + 0.3 * np.eye(len(others)), y[others] - mean)
        given_back = (y[row] - mean) / len(others) * lesson.is_example[row]
        np.testing.assert_allclose(found[row], mean + kernel[row, others] @ duals + given_back, atol=2e-3)


def test_a_rejected_row_is_an_example_only_of_the_classes_that_it_lacks():
    lesson, features = random_lesson(1, 0.8), unit_rows(random_relations(1)[0].shares)
    y = lesson.labels.toarray()
    rejected = np.flatnonzero(y[:, 2])
    denied = matrix(rejected, np.arange(len(rejected)) % 2, y.shape)
    found = fit_gaussian(features, replace(lesson, denied=denied), Kernel(np.ones(12), 0, 0.3)).values
    kernel, mean = (features @ features.T).toarray() + 1, y[lesson.examples].mean(axis=0)
    is_told = lesson.is_example[:, None] & ((y[:, [2]] == 0) | (denied.toarray() + y > 0))
    for row, cls in np.ndindex(y.shape):
        others = np.setdiff1d(np.flatnonzero(is_told[:, cls]), row)
        duals = np.linalg.solve(kernel[np.ix_(others, others)] + 0.3 * np.eye(len(others)), y[others, cls] - mean[cls])
        given_back = (y[row, cls] - mean[cls]) / (len(lesson.examples) - 1) * lesson.is_example[row]
        assert found[row, cls] == pytest.approx(mean[cls] + kernel[row, others] @ duals + given_back, abs=3e-3)


def test_the_linear_model_reaches_the_minimum_of_its_loss():
    lesson, features = random_lesson(1, 0.8), unit_rows(random_relations(1)[0].shares)
    found = fit_linear(features, lesson, 1.0).values[:, 0]
    for rows, seen in ((lesson.folds == 0, lesson.seen(0)), (~lesson.is_example, lesson.is_example)):
        x, y = features.toarray()[seen], 2.0 * lesson.labels.toarray()[seen, 0] - 1

        def loss(w, x=x, y=y):
            return w @ w / 2 + (np.maximum(0, 1 - y * (x @ w - 1)) ** 2).sum()

        np.testing.assert_allclose(
            2 * found[rows], (features @ optimize.minimize(loss, np.zeros(12)).x)[rows], atol=0.08
        )
