"""Measuring what is published, by verdicts on a random sample of it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betaincinv

from kpreason.curation.listing import Prediction, listed, select
from kpreason.labels.exclusions import Exclusions
from kpreason.labels.taxonomy import Taxonomy
from kpreason.model import vocabulary as v
from kpreason.model.arrays import among, mix
from kpreason.model.errors import InputError
from kpreason.model.settings import require
from kpreason.model.tables import count
from kpreason.model.terms import checksums
from kpreason.runs.pipeline import Pipeline
from kpreason.runs.requests import drawn


@dataclass(frozen=True)
class Audit:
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


def draw(pipeline: Pipeline, size: int) -> list[Prediction]:
    """Rows of an earlier draw that are still undecided come first, so that nobody can pick among samples."""
    require(size > 0, f"A sample needs at least one row, not {size}.")
    connection, terms = pipeline.connection, pipeline.connection.terms
    guesses = select(connection)
    if not len(guesses):
        raise InputError("There are no undecided predictions to draw from. Make some with: kpreason materialize")
    individuals, classes = terms.decode(guesses.individuals), terms.decode(guesses.classes)
    is_new = ~among(guesses.pairs, drawn(connection).pairs)
    rows = np.sort(np.lexsort((mix(checksums(individuals + classes)), is_new))[:size])
    sample = {*connection.meta.drawn, *zip(individuals.gather(rows), classes.gather(rows), strict=True)}
    connection.meta = replace(connection.meta, drawn=tuple(sorted(sample)))
    return listed(connection, guesses[rows], "confidence", None)


def measure(pipeline: Pipeline) -> Audit:
    """A row is also decided by a verdict on another class, if that implies it or rules it out."""
    connection, closure = pipeline.connection, pipeline.closure()
    pairs = drawn(connection).columns
    individuals, classes = map(closure.aliases.representative, pairs)
    true, false = np.zeros((2, len(classes)), np.bool_)
    for target in pipeline.targets():
        taxonomy = Taxonomy.of(closure, target)
        true |= taxonomy.types.holds(individuals, classes)
        false |= Exclusions.of(taxonomy, connection.dataset.rejected).ruled_out(individuals, classes)
    right, wrong = int(true.sum()), int((false & ~true).sum())
    waiting = sum(int(connection.dataset[v.PREDICTED][t.predicate].holds(*pairs).sum()) for t in pipeline.targets())
    low, high = betaincinv(right + 0.5, wrong + 0.5, [0.025, 0.975]).round(4).tolist()
    precision = round(right / (right + wrong), 4) if right + wrong else None
    return Audit(right + wrong, precision, low if right else 0.0, high if wrong else 1.0, waiting)
