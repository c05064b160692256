"""Each solver against a dense solve, and each gradient against finite differences."""

import numpy as np
import pytest
from scipy import optimize, sparse

from kpreason.compute.matrices import matrix, unit_rows
from kpreason.learn.gaussian import Likelihood, kernel_ridge, linear_ridge
from kpreason.learn.graph import Graph, Relations
from kpreason.learn.linear import fit_linear
from kpreason.learn.pool import fit_pool
from kpreason.learn.spreading import Spreading
from kpreason.learn.training import TrainingSet
from kpreason.learn.trees import fit_trees
from kpreason.learn.weights import Votes
from kpreason.learn.workers import Workers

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


def random_training(seed, examples=20):
    classes = np.random.default_rng(seed).integers(0, 3, examples)
    return TrainingSet(matrix(np.arange(examples), classes, (SIZE, 3)), np.ones(examples))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("form", ["rg", "mrw", "consistency"])
def test_propagation_equals_a_dense_solve(form, seed):
    (relations, dense), training = random_relations(seed), random_training(seed)
    weights, mu, epsilon = np.array([0.5, 2, 1], np.float32), 0.7, 0.05
    spreading = Spreading(relations.weighted(weights), form, mu, epsilon, tolerance=1e-6)
    w = np.tensordot(weights, dense, 1)
    laplacian, eye = np.diag(w.sum(axis=1)) - w, np.eye(SIZE)
    for run in range(3):
        seen = training.seen(run)
        y = training.labels.toarray() * seen[:, None]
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
    (relations, dense), training = random_relations(0), random_training(0)
    votes, y = Votes.count(relations, training.labels), training.labels.toarray()
    np.testing.assert_allclose(votes.agreeing, (dense * (y @ y.T)).sum(axis=2).T[y.any(axis=1)], atol=1e-5)
    np.testing.assert_allclose(votes.total, (dense @ y.any(axis=1)).T[y.any(axis=1)], atol=1e-5)
    assert_gradient(votes.loss, np.array([-1.0, 0.3, 0.5]))


def test_the_gradient_of_the_marginal_likelihood():
    rng = np.random.default_rng(0)
    features = rng.random((15, 8)).astype(np.float32) * (rng.random((15, 8)) < 0.5)
    groups, parts = np.arange(8) // 4, 2 + np.arange(8) // 2
    likelihood = Likelihood(features, groups, parts, rng.normal(size=(15, 3)), np.zeros(8))
    assert_gradient(likelihood.loss, rng.normal(size=8) / 3, step=3e-3, within=0.05)  # products are in single precision


def ridge_without(kernel, y, turns, noise):
    """Each example's score by the examples of the other turns, and the other rows' by all."""
    for row in range(SIZE):
        others = np.flatnonzero(turns != (turns[row] if row < len(y) else -1))
        yield kernel[row, others] @ np.linalg.solve(
            kernel[np.ix_(others, others)] + noise * np.eye(len(others)), y[others]
        )


def test_leaving_examples_out_in_closed_form_equals_fitting_without_them():
    training, features = random_training(1, 32), unit_rows(random_relations(1)[0].shares)
    linear, y = (features @ features.T).toarray(), training.labels[:32].toarray()
    expected = ridge_without((linear + 0.5 * linear**2) / 1.5 + 1, y, training.turns, 0.3)
    np.testing.assert_allclose(kernel_ridge(features, y, training.turns, 0.5, 0.3), list(expected), atol=2e-3)
    expected = ridge_without(linear + 1, y, training.turns, 1)
    np.testing.assert_allclose(linear_ridge(features.toarray(), y, training.turns), list(expected), atol=2e-3)


def test_the_linear_model_reaches_the_minimum_of_its_loss():
    training, features = random_training(1, 32), unit_rows(random_relations(1)[0].shares)
    found = fit_linear(features, sparse.csr_array(np.ones((SIZE, 3), np.float32)), training, 1.0, Workers())[0]
    damped = features.toarray() * (1 + (features[:32].toarray() ** 2).sum(axis=0) / 4) ** -0.25
    for fold in training.all_folds:
        rows, seen = training.rows(fold), training.seen(fold)
        x, is_member = damped[seen], training.labels.toarray()[seen, 0] > 0

        def loss(w, x=x, is_member=is_member):
            return w @ w + (np.where(is_member, 1 - x @ w, x @ w).clip(0) ** 2).sum()

        expected = damped @ optimize.minimize(loss, np.zeros(12)).x
        np.testing.assert_allclose(found.toarray()[rows, 0], expected[rows], atol=0.02)


def test_trees_find_a_band_of_one_column_among_useless_ones():
    table = np.random.default_rng(0).random((6, 600), np.float32)
    is_inside = abs(table[3] - 0.5) < 0.25
    trees = fit_trees(table[:, :400], np.eye(2, dtype=np.float32)[is_inside[:400] * 1], np.zeros(2))
    assert (trees(table[:, 400:]).argmax(axis=1) == is_inside[400:]).mean() > 0.93


def test_the_pool_follows_the_expert_that_is_right_and_finds_the_rate_of_wrong_labels():
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 4, 1000)
    labels = np.where(rng.random(1000) < 0.1, rng.integers(0, 4, 1000), truth)
    training = TrainingSet(matrix(np.arange(1000), labels, (1000, 4)), np.ones(1000))
    scores = {"right": np.eye(4)[truth] + rng.random((1000, 4)) / 2, "blind": rng.random((1000, 4))}
    scores = {name: sparse.csr_array(own.astype(np.float32)) for name, own in scores.items()}
    pool = fit_pool(scores, training, sparse.csr_array((1000, 4)), is_exclusive=True)
    assert pool.says["right"] > 5 * pool.says["blind"] and 0.05 < pool.noise < 0.13
