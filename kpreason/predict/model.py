"""What was learned about one question, in a form that can be saved. Whoever explains, lists or suggests reads this."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kpreason.model.arrays import Floats, Ints, Mask, locate
from kpreason.model.matrices import Matrix, matrix
from kpreason.predict.confidence import Accounts, shipped
from kpreason.predict.guesses import Guesses
from kpreason.predict.newcomers import Reader
from kpreason.predict.scoring import Scorer
from kpreason.predict.verdicts import Rejections

_LEAST_EVIDENCE = 4
"""In nats. The pool's own weights explain nearly so much of random labels."""


@dataclass(frozen=True)
class Model:
    """Matrices are `individuals` × `classes`, or × the vocabulary."""

    individuals: Ints
    known: Matrix
    is_candidate: Mask
    features: Matrix
    scorer: Scorer
    rejections: Rejections
    accounts: Accounts
    decided: Accounts
    """For those with a verdict: the accounts that they would have had without it."""
    vetoed: Floats
    """The pool's shares of the guesses that were ruled out from the start."""
    companions: Matrix
    """classes × classes: the share of the first's members that the second comes along with."""
    reader: Reader
    newcomers: Scorer
    """With the pool of the experts that the `reader` has."""
    held_out: Matrix
    """For the examples: the pool's probability of their own classes and of the likeliest others."""
    shares: Floats
    noise: float
    """With the classes' `shares`: the rate of wrong labels."""
    relations: Mapping[str, tuple[float, float]]

    @property
    def classes(self) -> Ints:
        return self.scorer.classes

    @property
    def is_exclusive(self) -> bool:
        return self.scorer.is_exclusive

    @cached_property
    def _order(self) -> Ints:
        return np.argsort(self.individuals)

    def rows_of(self, ids: Ints) -> Ints:
        """-1 for an individual that is no row."""
        places, found = locate(self.individuals[self._order], ids)
        return np.where(found, self._order[places], -1)

    @property
    def has_skill(self) -> bool:
        """Whether held-out examples get their own classes more often than the classes' shares would have it."""
        if self.scorer.is_label.sum() == 1:
            return bool(self.confidences.data.max(initial=0) >= 0.5)
        return self.scorer.pool.evidence > _LEAST_EVIDENCE

    @cached_property
    def is_example(self) -> Mask:
        return np.asarray(np.diff(self.held_out.indptr) > 0)

    @cached_property
    def confidences(self) -> Matrix:
        """Before this store's audit and logic have had their say."""
        return matrix(self.accounts.rows, self.accounts.columns, self.known.shape, self.accounts.confidences(shipped()))

    @property
    def guesses(self) -> Guesses:
        return self.guesses_of(self.accounts, self.individuals)

    def guesses_of(self, accounts: Accounts, ids: Ints) -> Guesses:
        return Guesses.of(ids[accounts.rows], self.classes[accounts.columns], accounts.confidences(shipped()))
