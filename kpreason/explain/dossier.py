"""The part of a family's model that explains its scores, in a form that can be kept beside the store."""

from __future__ import annotations

from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from scipy import sparse

from kpreason.model.arrays import NONE, Floats, Ints, concat
from kpreason.model.matrices import Matrix, matrix
from kpreason.model.terms import Terms
from kpreason.store.cache import load_arrays, pack_texts, save_arrays, unpack_texts

if TYPE_CHECKING:
    from kpreason.predictions.learner import Fit
    from kpreason.similarity.views import View


@dataclass(frozen=True)
class Dossier:
    """Terms are text, so that it does not depend on a dictionary. Rows are `individuals`."""

    individuals: pl.Series
    classes: pl.Series
    labels: Matrix
    listed: Ints
    values: Floats
    """With `listed`: each row's shortlist of classes, and their confidences given the parent class."""
    discount: Floats
    strengths: Floats
    """The weights, in the log-odds, of the linear model, of propagation and of `namesakes`."""
    namesakes: Floats
    features: Matrix
    duals: Matrix
    root: Matrix
    links: Matrix
    spread: Floats
    kinds: pl.Series
    steps: pl.Series
    things: pl.Series
    """With `kinds` and `steps`: what each column of `features`, and then each of `root`, stands for."""

    @staticmethod
    def of(fit: Fit, terms: Terms) -> Dossier:
        scores, size = fit.scores, len(fit.individuals)
        empty = matrix(NONE, NONE, (size, 0))
        weights = dict(zip(scores.tuning.channels, fit.confidence.choice.weights.tolist(), strict=False))
        linear = weights.pop("linear", 0.0) + weights.pop("vote", 0.0)
        named = weights.pop("named", 0.0)
        described = _describe(scores.views, terms)
        if scores.graph is not None and len(scores.graph.things):
            described = pl.concat([described, _describe(fit.materials.shared, terms)[scores.graph.things]])
        return Dossier(
            terms.decode(fit.individuals),
            terms.decode(fit.classes),
            fit.runs.labels,
            fit.chances.classes.astype(np.int32),
            fit.values.astype(np.float32),
            fit.discount,
            np.array([linear + fit.confidence.bend, sum(weights.values()), named]),
            fit.materials.namesakes if named else np.empty((size, 0)),
            empty if scores.features is None else scores.features,
            empty if scores.duals is None else scores.duals,
            empty if scores.graph is None else scores.graph.root,
            empty if scores.graph is None else scores.graph.links,
            np.empty((size, 0)) if scores.spread is None else scores.spread,
            *described.get_columns(),
        )


def _describe(views: list[View], terms: Terms) -> pl.DataFrame:
    steps = concat([view.steps for view in views])
    names = terms.decode(np.maximum(steps, 0) >> 1)  # the term with id 0 is ""
    return pl.DataFrame(
        {
            "kind": pl.Series([view.kind for view in views], dtype=pl.String).gather(
                np.repeat(np.arange(len(views)), [len(view.steps) for view in views])
            ),
            "step": pl.Series(["", "^"]).gather((steps >= 0) & (steps & 1)) + names,
            "thing": pl.concat([pl.Series("", [], pl.String), *(view.values.alias("") for view in views)]),
        }
    )


def save_dossiers(path: Path, dossiers: list[Dossier], label: str) -> None:
    arrays: dict[str, Any] = {"label": np.array(label), "count": np.array(len(dossiers))}
    for number, dossier in enumerate(dossiers):
        for field in fields(Dossier):
            key, value = f"{number}.{field.name}", getattr(dossier, field.name)
            if field.type == "Matrix":
                arrays |= {
                    f"{key}.{part}": np.asarray(getattr(value, part)) for part in ("data", "indices", "indptr", "shape")
                }
            else:
                arrays[key] = pack_texts(value) if field.type == "pl.Series" else value
    save_arrays(path, arrays)


def load_dossiers(path: Path, label: str) -> list[Dossier] | None:
    arrays = load_arrays(path)
    if arrays is None or str(arrays.get("label")) != label:
        return None

    def read(key: str, kind: object) -> Any:
        if kind == "Matrix":
            parts = tuple(arrays[f"{key}.{part}"] for part in ("data", "indices", "indptr"))
            return sparse.csr_array(parts, shape=tuple(arrays[f"{key}.shape"]))
        return unpack_texts(arrays[key]) if kind == "pl.Series" else arrays[key]

    return [
        Dossier(*(read(f"{n}.{field.name}", field.type) for field in fields(Dossier))) for n in range(arrays["count"])
    ]
