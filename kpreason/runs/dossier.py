"""The part of a published model that explains its scores, in a form that can be kept beside the store."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from scipy import sparse

from kpreason.model.arrays import NONE, Floats, Ints, locate
from kpreason.model.matrices import Matrix, matrix
from kpreason.model.terms import Terms
from kpreason.store.cache import load_arrays, pack_texts, save_arrays, unpack_texts

if TYPE_CHECKING:
    from kpreason.predict.family import Fit

_TERMS = ("predicate", "classes", "individuals")
"""The fields that hold term ids, which are saved as text."""


@dataclass(frozen=True)
class Dossier:
    """Of one family. Rows are `individuals`. Columns of `labels` and `duals` are `classes`, then maybe "none"."""

    predicate: Ints
    """One term."""
    classes: Ints
    individuals: Ints
    labels: Matrix
    listed: Ints
    values: Floats
    by_names: Floats
    """With `listed` and `values`, rows × places: a shortlist of columns, the confidence in each given the parent
    class, and the log-odds that each owes to its name."""
    covered: Floats
    features: Matrix
    """The cosine of two rows says how alike the model finds them."""
    kinds: pl.Series
    steps: pl.Series
    things: pl.Series
    """With `kinds` and `steps`: what each column of `features` is. A step is a property, after ^ if backward."""
    basis: Matrix
    """Without columns where it is the same as `features`."""
    duals: Matrix
    bend: Floats
    """With `basis` and `duals`: the model's `Expansion`, in log-odds."""

    @staticmethod
    def of(fit: Fit, predicate: int, terms: Terms) -> Dossier:
        expansion, chances, columns = fit.scored.scores.expansion, fit.chances, fit.scored.columns
        is_same = expansion.basis is expansion.features
        return Dossier(
            np.array([predicate]),
            fit.classes,
            fit.individuals,
            fit.lesson.labels,
            chances.classes.astype(np.int32),
            fit.values.astype(np.float16),
            chances.by_names.astype(np.float16),
            fit.covered.astype(np.float16),
            expansion.features,
            columns["kind"],
            step_texts(columns["step"].to_numpy(), terms),
            columns["value"],
            matrix(NONE, NONE, (len(fit.individuals), 0)) if is_same else expansion.basis,
            expansion.duals * np.float32(chances.strength),
            np.array(expansion.bend),
        )

    @property
    def basis_or_features(self) -> Matrix:
        return self.basis if self.basis.shape[1] else self.features

    @cached_property
    def _order(self) -> Ints:
        return np.argsort(self.individuals)

    def rows_of(self, ids: Ints) -> Ints:
        """-1 for an individual that the family was not asked about."""
        places, found = locate(self.individuals[self._order], ids)
        return np.where(found, self._order[places], -1)


def step_texts(steps: Ints, terms: Terms) -> pl.Series:
    return pl.Series(["", "^"]).gather((steps >= 0) & (steps & 1)) + terms.decode(
        np.maximum(steps, 0) >> 1
    )  # id 0 is ""


def save_dossiers(path: Path, dossiers: Sequence[Dossier], label: str, terms: Terms) -> None:
    arrays: dict[str, Any] = {"label": np.array(label), "count": np.array(len(dossiers))}
    for number, dossier in enumerate(dossiers):
        for field in fields(Dossier):
            key, value = f"{number}.{field.name}", getattr(dossier, field.name)
            if field.type == "Matrix":
                arrays |= {
                    f"{key}.{part}": np.asarray(getattr(value, part)) for part in ("data", "indices", "indptr", "shape")
                }
            elif field.name in _TERMS or field.type == "pl.Series":
                arrays[key] = pack_texts(terms.decode(value) if field.name in _TERMS else value)
            else:
                arrays[key] = value
    save_arrays(path, arrays)


def load_dossiers(path: Path, label: str, terms: Terms) -> list[Dossier] | None:
    if (arrays := load_arrays(path, label)) is None:
        return None

    def read(number: int, name: str, kind: object) -> Any:
        key = f"{number}.{name}"
        if kind == "Matrix":
            parts = tuple(arrays[f"{key}.{part}"] for part in ("data", "indices", "indptr"))
            return sparse.csr_array(parts, shape=tuple(arrays[f"{key}.shape"]))
        if name in _TERMS:
            return terms.encode(unpack_texts(arrays[key]))
        return unpack_texts(arrays[key]) if kind == "pl.Series" else arrays[key]

    return [Dossier(*(read(n, field.name, field.type) for field in fields(Dossier))) for n in range(arrays["count"])]
