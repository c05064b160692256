"""Each kernel against a slow version written from its definition."""

import random
from collections import Counter

import numpy as np
import pytest
from scipy import sparse

from kpreason.compute.arrays import NONE
from kpreason.features import kernels
from kpreason.features.neighbours import nearest, symmetric
from kpreason.features.network import Evidence
from kpreason.features.views import Views
from kpreason.model.facts import Relation
from kpreason.model.individuals import find_individuals
from tests.support.graphs import EX, loaded

NODES = [f"x{i}" for i in range(9)]


class Sample:
    def __init__(self, seed):
        rng = random.Random(seed)
        links = {(s, rng.choice("pq"), rng.choice([*NODES, "1", "2"])) for s in NODES for _ in range(3)}
        self.links = {(s, p, o) for s, p, o in links if s != o}
        turtle = "".join(f":{s} :{p} {o if o.isdigit() else ':' + o} ." for s, p, o in self.links)
        with loaded(turtle).connection.session() as connection:
            facts, terms = connection.dataset.asserted, connection.terms
        evidence = Evidence.of(facts, terms, find_individuals(facts, terms, NONE), Relation(NONE), ())
        self.views = Views(evidence.around(terms.find(f"<{EX}{x}>" for x in NODES)), Relation(NONE))

    def onward(self, node):
        return [(p, o) for s, p, o in self.links if s == node]

    def walks(self, root, length):
        found = [(link,) for link in self.onward(root) + [(f"^{p}", s) for s, p, o in self.links if o == root]]
        for _ in range(length - 1):
            found = [(*walk, link) for walk in found for link in self.onward(walk[-1][1])]
        return found

    def shape(self, node, depth):
        below = sorted((p, self.shape(o, depth - 1)) for p, o in self.onward(node)) if depth else []
        return f"{'individual' if node in NODES else node}{below}"


def assert_kernel(features, slow):
    expected = [[slow(a, b) for b in NODES] for a in NODES]
    np.testing.assert_allclose((features @ features.T).toarray(), expected, rtol=1e-4)


@pytest.mark.parametrize("depth", [1, 2, 3])
@pytest.mark.parametrize("seed", [0, 1])
def test_the_intersection_subtree_kernel(seed, depth):
    sample = Sample(seed)

    def slow(a, b):
        return sum(0.5**n * len(set(sample.walks(a, n)) & set(sample.walks(b, n))) for n in range(1, depth + 1))

    assert_kernel(kernels.subtree(sample.views, depth, 0.5), slow)


@pytest.mark.parametrize("depth", [1, 2, 3])
@pytest.mark.parametrize("seed", [0, 1])
def test_the_weisfeiler_lehman_kernel(seed, depth):
    sample = Sample(seed)

    def counted(root):
        return Counter(
            (distance, step, rounds, sample.shape(node, rounds) if rounds else node)
            for distance in range(1, depth + 1)
            for *_, (step, node) in sample.walks(root, distance)
            for rounds in range(depth - distance + 1)
        )

    counts = {x: counted(x) for x in NODES}
    features = kernels.weisfeiler_lehman(sample.views, depth)
    assert_kernel(features, lambda a, b: sum(n * counts[b][label] for label, n in counts[a].items()))


def test_the_dl_kernel():
    known = np.random.default_rng(0).integers(-1, 2, (len(NODES), 6))
    rows = dict(zip(NODES, known, strict=True))
    features = kernels.description_logic(*(sparse.csr_array(1.0 * (known == sign)) for sign in (1, -1)))
    assert_kernel(features, lambda a, b: np.where(rows[a] * rows[b] == 0, 0.5, rows[a] == rows[b]).mean())


def clustered(size):
    rng = np.random.default_rng(0)
    columns = rng.integers(0, 40, (size, 12)) + 30 * rng.integers(0, size // 60, (size, 1))
    return sparse.csr_array((rng.random(columns.size, np.float32), (np.repeat(np.arange(size), 12), columns.ravel())))


def test_exact_neighbours_are_the_most_similar():
    features = clustered(300)
    unit = features.toarray() / np.linalg.norm(features.toarray(), axis=1, keepdims=True)
    similarity = unit @ unit.T - 2 * np.eye(300)
    rows, columns, ranks = nearest(features, 5)
    assert len(rows) == 1500
    np.testing.assert_allclose(similarity[rows, columns], -np.sort(-similarity)[rows, ranks], atol=2e-5)
    graph = symmetric(rows, columns, 300)
    assert (graph != graph.T).nnz == 0 and set(graph.data) == {1}


def test_ties_make_no_hubs():
    rows, columns, _ = nearest(sparse.csr_array(np.ones((20, 1), np.float32)), 2)
    assert sorted((columns - rows) % 20) == [1] * 20 + [2] * 20
