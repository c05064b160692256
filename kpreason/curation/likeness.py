"""Which individuals the model finds alike, and what else it would call them."""

from collections.abc import Sequence

import numpy as np

from kpreason.model.arrays import NONE, Floats, Ints, concat, reduced
from kpreason.model.matrices import Matrix, Products, column_counts, gram, row_sums, unit_rows
from kpreason.runs.dossier import Dossier
from kpreason.runs.phrases import AS_A_WHOLE, Phrases, as_read

ALIKE = 0.5
"""The least cosine with a group's leader: from here on, two individuals have more in common than apart."""
_BLOCK = 2000
"""So many rows are compared with each other at once, and so many leaders stay open to later rows."""
_LEAST_RIVAL = 0.005
"""After the runner-up, a class whose confidence rounds to 0% is not worth offering."""
_USUAL = 0.7
"""A trait that this share of a family has tells nothing of one group."""
_MOST_TRAITS, _MOST_RIVALS, _MOST_EXAMPLES = 5, 3, 5


def dossier_of(dossiers: Sequence[Dossier], individuals: Ints, cls: int | None = None) -> Dossier | None:
    """That of the class's family if it has these individuals, or else the narrowest that has most of them."""

    def fit(dossier: Dossier) -> tuple[bool, int, int]:
        return cls in dossier.classes, int((dossier.rows_of(individuals) >= 0).sum()), -len(dossier.individuals)

    return max((dossier for dossier in dossiers if fit(dossier)[1]), key=fit, default=None)


def leaders(features: Matrix) -> Ints:
    """For each row, the row that leads its group. Those with the most look-alikes lead first."""
    rows, leader, open_ = unit_rows(features), np.arange(features.shape[0]), NONE
    for start in range(0, len(leader), _BLOCK):
        block = np.arange(start, min(start + _BLOCK, len(leader)))
        if len(open_):
            cosines = Products(rows[open_])(rows[block])
            joins = cosines.max(axis=1) >= ALIKE
            leader[block[joins]], block = open_[cosines.argmax(axis=1)[joins]], block[~joins]
        cosines = gram(rows[block])
        alike, is_free, found = cosines >= ALIKE, np.ones(len(block), np.bool_), []
        sociable = np.flatnonzero(alike.sum(axis=1) > 1)
        for row in sociable[np.argsort(-(cosines * alike).sum(axis=1)[sociable].round(3), kind="stable")].tolist():
            if is_free[row]:
                found.append(row)
                is_free &= ~alike[row]
        if found:
            leader[block[~is_free]] = block[found][cosines[~is_free][:, found].argmax(axis=1)]
            open_ = concat([open_, block[found]])[:_BLOCK]
    return leader


def least_typical_first(dossier: Dossier | None, individuals: Ints, first: int) -> Ints:
    """It starts with the one farthest from their centre. Up to `first`, each next is the least like those before it
    and the centre, so that a few members show every kind of odd one."""
    if dossier is None or len(individuals) < 3:
        return individuals
    rows = dossier.rows_of(individuals)
    features = unit_rows(dossier.features[rows[rows >= 0]])
    centre = features.T @ np.ones(features.shape[0], np.float32)
    typical = (features @ centre / max(float(np.linalg.norm(centre)), 1e-9)).round(4)
    shown, rank = typical.copy(), typical.copy()
    for turn in range(min(first, len(rank))):
        odd = int(shown.argmin())
        shown = np.maximum(shown, (features @ features[[odd]].toarray()[0]).round(4))
        shown[odd], rank[odd] = np.inf, turn - first - 1
    return concat([individuals[rows < 0], individuals[rows >= 0][np.argsort(rank, kind="stable")]])


def shared(dossier: Dossier | None, individuals: Ints, phrases: Phrases) -> list[str]:
    """What most of them have, the weightiest first. A count of links would only repeat that they have the link."""
    if dossier is None or len(individuals) < 2:
        return []
    rows = dossier.rows_of(individuals)
    features, size = dossier.features[rows[rows >= 0]], len(individuals)
    counts, usual = column_counts(features), column_counts(dossier.features) / len(dossier.individuals)
    columns = np.flatnonzero((counts > size / 2) & (usual < _USUAL))
    weights = (features.T @ np.ones(features.shape[0], np.float32) * (1 - usual))[columns]
    found: dict[str, str] = {}
    for column in columns[np.argsort(-weights.round(3), kind="stable")].tolist():
        kind, step, thing = trait = dossier.kinds[column], dossier.steps[column], dossier.things[column]
        if len(found) < _MOST_TRAITS and kind not in (*AS_A_WHOLE, "count") and as_read(*trait) == trait:
            (text,) = phrases([kind], [step], [thing])
            key = step if kind == "number" else text  # one range of a number is enough
            found.setdefault(key, text if counts[column] == size else f"{text} ({counts[column]:,} of {size:,})")
    return list(found.values())


def rivals(dossier: Dossier | None, individuals: Ints, cls: int) -> tuple[Ints, Floats]:
    """The next likeliest classes of the family, with their mean confidence given its parent class."""
    if dossier is None or cls not in dossier.classes:
        return NONE, np.empty(0)
    rows = dossier.rows_of(individuals)
    listed, values = (part[rows[rows >= 0]].ravel() for part in (dossier.listed, dossier.values))
    named = listed < len(dossier.classes)
    columns, sums = reduced(listed[named].astype(np.int64), values[named].astype(np.float64), np.add)
    best = np.argsort(-sums, kind="stable")
    best = best[dossier.classes[columns[best]] != cls][:_MOST_RIVALS]
    best = best[(np.arange(len(best)) == 0) | (sums[best] >= _LEAST_RIVAL * len(individuals))]
    return dossier.classes[columns[best]], sums[best] / len(individuals)


def nearest_examples(dossier: Dossier | None, individual: Ints) -> tuple[Ints, Floats]:
    """The typed individuals that are most like one, with their cosines."""
    if dossier is None or (row := int(dossier.rows_of(individual)[0])) < 0:
        return NONE, np.empty(0)
    cosines = dossier.features @ unit_rows(dossier.features[[row]]).toarray()[0]
    cosines[row] = 0
    examples = np.flatnonzero((row_sums(dossier.labels[:, : len(dossier.classes)]) > 0) & (cosines > 0))
    best = examples[np.argsort(-cosines[examples].round(4), kind="stable")][:_MOST_EXAMPLES]
    return dossier.individuals[best], cosines[best].clip(0, 1)
