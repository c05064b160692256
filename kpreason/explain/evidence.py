"""The main evidence for many predictions at once: the features that weigh most for each class by themselves."""

from collections.abc import Sequence
from functools import reduce
from operator import or_

import numpy as np

from kpreason.labels.taxonomy import Taxonomy
from kpreason.model.arrays import Ints, groups, rank_within
from kpreason.model.matrices import entries
from kpreason.runs.phrases import AS_A_WHOLE, Phrases
from kpreason.runs.pipeline import Pipeline

_MOST = 2
"""Clues for one row: what fits in a cell of a sheet."""


def main_evidence(pipeline: Pipeline, pairs: Sequence[tuple[str, str]]) -> list[str]:
    """For each (individual, class), in words; "" where no family has that class or one below it."""
    connection, found = pipeline.connection, [""] * len(pairs)
    ids = connection.terms.of_values(name for pair in pairs for name in pair)
    individuals, classes = pipeline.closure().aliases.representative(ids).reshape(-1, 2).T
    supers = reduce(or_, (Taxonomy.of(pipeline.closure(), target).supers for target in pipeline.targets()))
    for dossier in pipeline.dossiers():
        rows, basis = dossier.rows_of(individuals), dossier.basis_or_features
        listed = dossier.listed[rows]
        cells = np.append(dossier.classes, 0)[listed].ravel(), np.repeat(classes, listed.shape[1])
        values = dossier.values[rows] * ((cells[0] == cells[1]) | supers.holds(*cells)).reshape(listed.shape)
        asked = np.flatnonzero((rows >= 0) & values.any(axis=1) & np.array([not text for text in found], np.bool_))
        is_readable = ~dossier.kinds.is_in((*AS_A_WHOLE, "nearby value")).to_numpy()
        owners, columns = list[Ints](), list[Ints]()
        for column, at in groups(listed[asked, values[asked].argmax(axis=1)].astype(np.int64)):
            own = dossier.features[rows[asked[at]]]
            row, feature = entries(own)
            effects = own.data * ((basis.T @ dossier.duals[:, [column]].toarray()[:, 0]) * is_readable)[feature]
            best = np.flatnonzero((rank_within(row, -effects) < _MOST) & (effects > 0))
            best = best[np.argsort(-effects[best], kind="stable")]
            owners.append(asked[at][row[best]])
            columns.append(feature[best])
        if owners:
            used, which = np.unique(np.concatenate(columns), return_inverse=True)
            phrases = Phrases(connection)(*(x.gather(used) for x in (dossier.kinds, dossier.steps, dossier.things)))
            for owner, phrase in zip(np.concatenate(owners).tolist(), which.tolist(), strict=True):
                found[owner] += "; " * bool(found[owner]) + phrases[phrase]
    return found
