"""Sets of (individual, class) pairs with a confidence each."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from kpreason.compute.arrays import NONE, Floats, Ints, Mask, concat, locate, numbered, pack, reduced, unpack
from kpreason.model.facts import Facts, Relation
from kpreason.model.vocabulary import TYPE


@dataclass(frozen=True)
class Guesses:
    pairs: Ints = field(default_factory=lambda: NONE)
    """Packed term ids, sorted, each once."""
    values: Floats = field(default_factory=lambda: np.empty(0))

    @staticmethod
    def of(individuals: Ints, classes: Ints, values: Floats, combine: np.ufunc = np.maximum) -> Guesses:
        return Guesses(*reduced(pack(individuals, classes), values.astype(np.float64), combine))

    @staticmethod
    def best_of(parts: Iterable[Guesses]) -> Guesses:
        parts = [Guesses(), *parts]
        return Guesses(
            *reduced(concat([p.pairs for p in parts]), np.concatenate([p.values for p in parts]), np.maximum)
        )

    def __len__(self) -> int:
        return len(self.pairs)

    def __getitem__(self, rows: Mask | Ints) -> Guesses:
        return Guesses(self.pairs[rows], self.values[rows])

    @property
    def individuals(self) -> Ints:
        return unpack(self.pairs)[0]

    @property
    def classes(self) -> Ints:
        return unpack(self.pairs)[1]

    def facts(self, predicate: int = TYPE) -> Facts:
        return Facts({predicate: Relation(self.pairs)})

    def by_class(self) -> tuple[Ints, Ints, Floats]:
        """The classes in order, each with its number of guesses and their mean confidence."""
        classes, number = numbered(self.classes)
        counts = np.bincount(number, minlength=len(classes))
        return classes, counts, np.asarray(np.bincount(number, self.values, len(classes)) / counts)

    def value_of(self, individuals: Ints | int, classes: Ints | int) -> Floats:
        """0 for a pair that is not here."""
        places, found = locate(self.pairs, np.atleast_1d(pack(individuals, classes)))
        return np.where(found, self.values[places], 0) if len(self) else np.zeros(len(found))
