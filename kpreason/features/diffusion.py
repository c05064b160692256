"""Features spread over the links of the whole graph, untyped nodes included.

With S the symmetrically normalised adjacency and F the features, Z ← (1 − r) S Z + r F. Z would be dense and wide, so
only its main directions are worked out, by a randomised singular value decomposition.
"""

import numpy as np
from scipy import sparse

from kpreason.features.network import Evidence
from kpreason.features.views import View, Views, dense_view, together
from kpreason.model import constants as c
from kpreason.model.arrays import NONE, Floats, Ints, concat, distinct
from kpreason.model.facts import Relation
from kpreason.model.matrices import matrix, pattern, reciprocal, row_sums, scale_columns, scale_rows, tf_idf, unit_rows


def diffused(evidence: Evidence, individuals: Ints) -> View:
    nodes = _reached(evidence, individuals)
    network = evidence.around(nodes)
    ends = network.row_of(network.things)[network.targets]
    starts, ends, rows = network.rows[ends >= 0], ends[ends >= 0], network.row_of(individuals)
    if not len(ends):
        return dense_view("diffused", np.empty((len(individuals), 0), np.float32))
    links = pattern(matrix(starts, ends, (len(nodes),) * 2) + sparse.eye_array(len(nodes), format="csr"))
    scale = reciprocal(np.sqrt(row_sums(links)))
    links = scale_rows(scale_columns(links, scale), scale * (1 - c.RESTART))
    views = Views(network, Relation(NONE))
    features = unit_rows(tf_idf(together([views.value.shared(), views.word.shared()]), 1.0))

    def spread(values: Floats) -> Floats:
        found, kept = values, np.float32(c.RESTART) * values
        for _ in range(c.DIFFUSION_STEPS):
            found = links @ found + kept
        return found

    is_node, rows = rows >= 0, rows[rows >= 0]
    lengths = np.zeros((len(nodes), 1), np.float32)
    found = spread(
        features @ np.random.default_rng(0).standard_normal((features.shape[1], c.DIFFUSION_RANK), np.float32)
    )
    lengths[rows] = reciprocal(np.linalg.norm(found[rows], axis=1, keepdims=True))
    for _ in range(2):
        found = found * lengths
        found[rows] -= found[rows].mean(axis=0)
        found = spread(features @ _orthonormal(features.T @ spread(found * lengths)))
    found = found[rows] * lengths[rows]
    found -= found.mean(axis=0)
    energies, directions = np.linalg.eigh(found.T @ found)
    coordinates = np.zeros((len(individuals), found.shape[1]), np.float32)
    coordinates[is_node] = found @ (directions * (energies.clip(0) / energies.max(initial=1e-9)) ** c.SHARPENING)
    return dense_view("diffused", coordinates)


def _orthonormal(columns: Floats) -> Floats:
    values, vectors = np.linalg.eigh((columns.T @ columns).astype(np.float64))
    kept = values > 1e-6 * values.max(initial=0)
    return np.asarray(columns @ (vectors[:, kept] / np.sqrt(values[kept])).astype(np.float32))


def _reached(evidence: Evidence, individuals: Ints) -> Ints:
    """With the nodes around them that have facts of their own. A bare value is a feature, and no way through."""
    nodes = frontier = distinct(individuals[evidence.is_described[individuals]])
    for _ in range(c.DIFFUSION_STEPS):
        targets = distinct(evidence.links(frontier)[2])
        frontier = np.setdiff1d(targets[evidence.is_described[targets]], nodes, assume_unique=True)
        if len(nodes) + len(frontier) > c.DIFFUSED_NODES:
            break
        nodes = distinct(concat([nodes, frontier]))
    return evidence.terms.ordered(nodes)
