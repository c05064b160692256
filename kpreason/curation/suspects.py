"""Asserted types that are probably wrong, by the model's own rate of wrong labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat

import numpy as np

from kpreason.compute.arrays import Ints
from kpreason.compute.matrices import Matrix, column_counts, entries, row_sums, values_at, widened
from kpreason.compute.threads import in_threads
from kpreason.model.vocabulary import RDF
from kpreason.predict.knowledge import Knowledge
from kpreason.predict.model import Model
from kpreason.runs.run import Run

_BLOCK = 40_000
"""Members that are scored together."""
_UNHEARD_OF = 1.6e-5
"""The chance of a right label that the experts give no chance at all."""
_MOST_BLOCKS = 16
"""Of members that are scored together. Each block looks through all triples."""


@dataclass(frozen=True)
class Suspect:
    individual: str
    label: str
    asserted: str
    confidence: float
    """That the asserted class is right, given the evidence and that somebody asserted it."""
    instead: str
    instead_confidence: float
    property: str = RDF + "type"


def find_suspects(run: Run, min_confidence: float) -> list[Suspect]:
    found = dict[tuple[str, str, str], Suspect]()
    for p, models in (run.model or {}).items():
        for model in models:
            for ids, shares in _scored(run.knowledge[p], model):
                for suspect in _disputed(run, run.knowledge[p], model, ids, shares, min_confidence):
                    key = suspect.individual, suspect.property, suspect.asserted
                    found[key] = min(found.get(key, suspect), suspect, key=lambda s: s.confidence)
    return sorted(found.values(), key=lambda s: (s.confidence, -s.instead_confidence, s.individual))


def _scored(knowledge: Knowledge, model: Model) -> Iterator[tuple[Ints, Matrix]]:
    """Members, with probabilities that owe nothing to their labels: the examples, and then those that were none."""
    if model.scorer.is_label.sum() < 2:
        return
    examples = np.flatnonzero(model.is_example)
    yield model.individuals[examples], model.held_out[examples]
    taxonomy, mask = knowledge.taxonomy, knowledge.taxonomy.terms.mask
    is_member = mask(taxonomy.types.subjects(model.classes)) & mask(taxonomy.stated_types.columns[0])
    others = np.flatnonzero(is_member & ~mask(model.individuals[examples]))

    def scored(ids: Ints) -> tuple[Ints, Matrix]:
        ranking = model.newcomers.pool.rank(model.reader.read(knowledge, model.newcomers, ids)[1])
        return ids, ranking.as_matrix(ranking.shares(), len(model.classes))

    size = max(_BLOCK, len(others) // _MOST_BLOCKS + 1)
    yield from in_threads(scored, [others[start : start + size] for start in range(0, len(others), size)])


def _disputed(run: Run, knowledge: Knowledge, model: Model, ids: Ints, shares: Matrix, least: float) -> list[Suspect]:
    """A wrong label lands on a class as often as that class is used. So a small class is seldom the wrong one, and
    one that is too small to be learned never is."""
    taxonomy, terms = knowledge.taxonomy, run.terms
    known = taxonomy.memberships(ids)[:, taxonomy.number[model.classes[: len(model.shares)]]]
    (rows, columns), sizes = entries(known), column_counts(model.known)
    shares.sum_duplicates()
    # What the likeliest classes leave is spread over all the others, by their sizes.
    own = np.maximum(values_at(shares, rows, columns), (1 - row_sums(shares))[rows] * model.shares[columns])
    own = (own * (1 if model.is_exclusive else row_sums(known)[rows])).clip(0, 1)
    likeliest = (shares - shares.multiply(widened(known, shares.shape[1])))[:, : known.shape[1]].argmax(axis=1)[rows]
    if_wrong = model.noise.chance(likeliest, columns) * (1 - own)
    if_right = own**2 / (own + if_wrong).clip(_UNHEARD_OF)  # the experts have learned from the wrong labels too
    wrong = if_wrong / (if_wrong + if_right + _UNHEARD_OF / len(model.shares))
    wrong *= 1 - 1 / (1 + (sizes[columns] - 1) ** 2)
    # The asserted type is the question's class or lies below it.
    cases, stated = taxonomy.stated_types.follow(ids[rows])
    is_under = (stated == model.classes[columns[cases]]) | taxonomy.supers.holds(stated, model.classes[columns[cases]])
    is_wanted = np.isin(model.classes[columns[cases]], knowledge.named) | (not len(knowledge.named))
    others = shares[:, : known.shape[1]]
    others = (others - others.multiply(known)).tocsr()[rows[cases]]
    kept = is_under & is_wanted & (wrong[cases] >= least) & (row_sums(others) > 0)
    cases, stated, others = cases[kept], stated[kept], others[np.flatnonzero(kept)]
    if not len(cases):
        return []
    instead = wrong[cases] * np.minimum(others.max(axis=1).toarray() / np.maximum(1 - own[cases], 1e-9), 1)
    texts = terms.values(ids[rows[cases]]), run.names.labels(ids[rows[cases]]), terms.values(stated)
    numbers = (1 - wrong[cases].astype(float)).round(5).tolist(), instead.astype(float).round(3).tolist()
    rivals, p = terms.values(model.classes[others.argmax(axis=1)]), terms.value(taxonomy.target.predicate)
    return list(map(Suspect, *texts, numbers[0], rivals, numbers[1], repeat(p)))
