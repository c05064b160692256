"""The kernels of the paper, each as a sparse feature map Φ with k(x, y) = Φ_x · Φ_y."""

import numpy as np

from kpreason.compute.arrays import Floats, Hashes, Ints, mix, numbered
from kpreason.compute.matrices import Matrix, beside, matrix, pattern, scale_columns
from kpreason.features.network import Evidence
from kpreason.features.views import Views
from kpreason.model.terms import checksums


def subtree(views: Views, depth: int, discount: float) -> Matrix:
    """The intersection subtree kernel: Σ discount^length over the paths, up to `depth` long, that two roots share.

    A path starts with a link in either direction, or a type, and goes on along forward links. Two roots that share a
    path's first link share all that continues it, so one feature for each first link is enough.
    """
    network = views.network
    below = _paths_from(network.evidence, network.things, depth - 1, discount)
    keys, columns = numbered(network.steps * len(network.things) + network.targets)
    links = matrix(network.rows, columns, (len(network), len(keys)))
    weights = discount * below[keys % max(len(network.things), 1)]
    return beside([scale_columns(links, np.sqrt(weights)), views.type.counts * np.sqrt(discount)])


def _forward(evidence: Evidence, ids: Ints) -> tuple[Ints, Ints, Ints]:
    rows, steps, targets = evidence.links(ids)
    forward = steps % 2 == 0
    return rows[forward], steps[forward], targets[forward]


def _paths_from(evidence: Evidence, ids: Ints, depth: int, discount: float) -> Floats:
    if depth <= 0:
        return np.ones(len(ids))
    rows, _, targets = _forward(evidence, ids)
    further, places = numbered(targets)
    return 1 + discount * np.bincount(rows, _paths_from(evidence, further, depth - 1, discount)[places], len(ids))


def weisfeiler_lehman(views: Views, depth: int) -> Matrix:
    """Counts of (distance, step, round, label) over the walks from a root, with distance + round ≤ depth.

    A walk starts with a link in either direction and goes on along forward links. A node's label in round 0 is the
    node itself. In round r it stands for the multiset of its forward links with their targets' labels of round r − 1,
    in which every individual's round 0 is the same, so that like shapes get like labels.
    """
    network, evidence = views.network, views.network.evidence
    parts = [views.type.counts]
    walks = matrix(np.arange(len(network)), np.arange(len(network)), (len(network), len(network)))
    for distance in range(1, depth + 1):
        taken = np.flatnonzero((network.steps % 2 == 0) | (distance == 1))
        rows, steps, targets = network.rows[taken], network.steps[taken], network.targets[taken]
        for round_ in range(depth - distance + 1):
            labels = _labels(evidence, network.things, round_) if round_ else np.arange(len(network.things))
            keys, columns = numbered(mix(steps, labels[targets]).view(np.int64))
            parts.append(walks @ matrix(rows, columns, (len(network), len(keys))))
        if distance < depth:
            walks = walks @ matrix(rows, targets, (len(network), len(network.things)))
            network = evidence.around(network.things)
    return beside(parts)


def _labels(evidence: Evidence, ids: Ints, round_: int) -> Hashes:
    def of_text(ids: Ints) -> Ints:
        table, places = numbered(ids)
        return checksums(evidence.terms.decode(table))[places]

    labels = mix(np.where(evidence.is_individual[ids], 0, of_text(ids)))
    if round_:
        rows, steps, targets = _forward(evidence, ids)
        further, places = numbered(targets)
        np.add.at(labels, rows, mix(of_text(steps >> 1), _labels(evidence, further, round_ - 1)[places]))
    return labels


def description_logic(members: Matrix, non_members: Matrix) -> Matrix:
    """The mean, over a committee of concepts, of 1 where two individuals provably agree, 0 where they provably
    differ, and ½ where either is unknown. With v and w each 1, −1 or 0 that is (1 + v w) / 2.
    """
    size, concepts = members.shape
    constant = matrix(np.arange(size), np.zeros(size, np.int64), (size, 1)) * np.sqrt(0.5)
    return beside([constant, (pattern(members) - pattern(non_members)) * np.sqrt(0.5 / max(concepts, 1))])
