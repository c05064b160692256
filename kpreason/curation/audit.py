"""Measuring what is published, by verdicts on a random sample of it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betaincinv

from kpreason.compute.arrays import Mask, mix
from kpreason.curation.listing import Listing, Prediction, listed, select
from kpreason.model.errors import InputError
from kpreason.model.facts import Relation
from kpreason.model.settings import require
from kpreason.model.tables import Shown, count
from kpreason.model.terms import checksums
from kpreason.predict.guesses import Guesses
from kpreason.runs.entailment import is_known, is_ruled_out
from kpreason.runs.run import Run


@dataclass(frozen=True)
class Audit(Shown):
    decided: int
    precision: float | None
    low: float
    high: float
    """With `low`: the 95% interval, by Jeffreys' method."""
    undecided: int = 0

    def __str__(self) -> str:
        waiting = f" {count(self.undecided, 'drawn prediction')} still to be decided." if self.undecided else ""
        if self.precision is None:
            return f"No verdicts yet.{waiting or ' Draw a sample with: kpreason audit STORE --draw 50 --format csv'}"
        found = f"{self.precision:.0%} of {count(self.decided, 'audited prediction')} were true"
        return f"{found}; the precision is from {self.low:.0%} to {self.high:.0%}, with 95% certainty.{waiting}"


def draw(run: Run, size: int) -> tuple[Run, list[Prediction]]:
    """Rows of an earlier draw that are still undecided come first, so that nobody can pick among samples."""
    require(size > 0, f"A sample needs at least one row, not {size}.")
    found = select(run)
    if not len(found := waiting(run) + found[~is_drawn(run, found)]):
        raise InputError("There are no undecided predictions to draw from. Make some with: kpreason materialize")
    found = found.in_text_order(run)
    individuals, properties, classes = map(run.terms.decode, (found.individuals, found.properties, found.classes))
    rows = np.lexsort((mix(checksums(individuals + classes)), ~is_drawn(run, found)))[:size]
    sample = {
        *run.meta.drawn,
        *zip(*(column.gather(rows) for column in (individuals, properties, classes)), strict=True),
    }
    return replace(run, meta=replace(run.meta, drawn=tuple(sorted(sample)))), listed(run, found[rows])


def waiting(run: Run) -> Listing:
    """The drawn rows that have no verdict yet, whatever the model thinks of them by now."""
    found = {}
    for p, pairs in run.drawn.relations.items():
        pairs = Relation(pairs.pairs[~is_known(run, p, *pairs.columns) & ~is_ruled_out(run, p, *pairs.columns)])
        values = run.published.get(p, Guesses()).value_of(*pairs.columns)
        if not values.all():
            unpublished = Guesses.best_of(model.guesses for model in run.models(p)).value_of(*pairs.columns)
            values = np.where(values > 0, values, unpublished.round(3).clip(0, 0.999))
        found[p] = Guesses(pairs.pairs, values)
    return Listing.of(found)


def is_drawn(run: Run, found: Listing) -> Mask:
    marked = np.zeros(len(found), np.bool_)
    for p, pairs in run.drawn.relations.items():
        marked |= (found.properties == p) & pairs.holds(found.individuals, found.classes)
    return marked


def measure(run: Run) -> Audit:
    """A row is also decided by a verdict on another class, if that implies it or rules it out."""
    right = wrong = 0
    for p, pairs in run.drawn.relations.items():
        is_true = is_known(run, p, *pairs.columns)
        right, wrong = right + int(is_true.sum()), wrong + int((is_ruled_out(run, p, *pairs.columns) & ~is_true).sum())
    low, high = betaincinv(right + 0.5, wrong + 0.5, [0.025, 0.975]).round(4).tolist()
    precision = round(right / (right + wrong), 4) if right + wrong else None
    return Audit(
        right + wrong, precision, low if right else 0.0, high if wrong else 1.0, len(run.drawn) - right - wrong
    )
