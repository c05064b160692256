"""The main evidence for many predictions at once: the features that weigh most for each class by themselves."""

from collections.abc import Sequence

import numpy as np

from kpreason.labels.taxonomy import Taxonomy
from kpreason.model.arrays import Ints, groups, rank_within
from kpreason.model.matrices import entries
from kpreason.runs.phrases import AS_A_WHOLE, Phrases
from kpreason.runs.run import Run

_MOST = 2
"""Clues for one row: what fits in a cell of a sheet."""


def main_evidence(run: Run, triples: Sequence[tuple[str, str, str]]) -> list[str]:
    """For each (individual, property, class), in words; "" where no family has that class or one below it."""
    found, ids = [""] * len(triples), run.terms.of_values(name for triple in triples for name in triple)
    individuals, properties, classes = run.closure.aliases.representative(ids).reshape(-1, 3).T
    hierarchies = {target.predicate: Taxonomy.of(run.closure, target).supers for target in run.targets}
    for dossier in run.model or ():
        supers, is_own = hierarchies[dossier.predicate[0]], properties == dossier.predicate[0]
        rows, basis = dossier.rows_of(individuals), dossier.basis_or_features
        listed = dossier.listed[rows]
        cells = np.append(dossier.classes, 0)[listed].ravel(), np.repeat(classes, listed.shape[1])
        values = dossier.values[rows] * ((cells[0] == cells[1]) | supers.holds(*cells)).reshape(listed.shape)
        asked = np.flatnonzero(
            (rows >= 0) & is_own & values.any(axis=1) & np.array([not text for text in found], np.bool_)
        )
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
            phrases = Phrases(run)(*(x.gather(used) for x in (dossier.kinds, dossier.steps, dossier.things)))
            for owner, phrase in zip(np.concatenate(owners).tolist(), which.tolist(), strict=True):
                found[owner] += "; " * bool(found[owner]) + phrases[phrase]
    return found
