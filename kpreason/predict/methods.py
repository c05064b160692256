"""The methods. Each gives held-out scores, which all go through the same calibration and coverage."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import product

import numpy as np
import polars as pl

from kpreason.features.table import describe
from kpreason.learn.gaussian import fit_gaussian, learn_kernel
from kpreason.learn.lesson import Scores
from kpreason.learn.linear import fit_linear
from kpreason.learn.spreading import Spreading, fit_sdtype
from kpreason.model import constants as c
from kpreason.model.matrices import scale_columns, unit_rows
from kpreason.predict.materials import Materials

Parameters = Mapping[str, float]


@dataclass(frozen=True)
class Scored:
    scores: Scores
    columns: pl.DataFrame
    """What the columns of the expansion stand for."""
    relations: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """By the name that `--weight` takes: the weight, and the share of the examples' similarity."""


def _auto(materials: Materials, parameters: Parameters) -> Scored:
    table, lesson = materials.table, materials.lesson
    features, expected = table.weighed(lesson.is_example)
    kernel = learn_kernel(features, table.group_of, table.part_of, expected, lesson)
    if len(lesson.examples) > c.EXACT_UP_TO or "cost" in parameters:
        return Scored(fit_linear(kernel.of(features), lesson, parameters.get("cost", c.COST)), table.columns)
    return Scored(fit_gaussian(kernel.of(features), lesson, kernel), table.columns)


def _svm(materials: Materials, parameters: Parameters) -> Scored:
    table, lesson = materials.table, materials.lesson
    features, expected = table.weighed(lesson.is_example)
    is_used = table.of_kinds("kernel", "link") if materials.settings.kernels else 1
    features = unit_rows(scale_columns(features, np.sqrt(expected[table.group_of]) * is_used))
    return Scored(fit_linear(features, lesson, parameters["cost"]), table.columns)


def _sdtype(materials: Materials, _: Parameters) -> Scored:
    has = materials.relator.views.has
    return Scored(fit_sdtype(has.counts, materials.lesson), describe([has]))


def _on_neighbours(form: str, materials: Materials, parameters: Parameters) -> Scored:
    graph = materials.relator.neighbour_graph(int(parameters["k"]))
    spreading = Spreading(graph, form, parameters.get("mu", 1), parameters.get("epsilon", 0.01))
    return Scored(spreading.fit(materials.lesson), describe([materials.relator.individuals]))


def _hmrw(materials: Materials, parameters: Parameters) -> Scored:
    graph, columns, relations = materials.relator.weighted_graph
    spreading = Spreading(graph, "rg" if "mu" in parameters else "mrw", parameters.get("mu", 1), parameters["epsilon"])
    return Scored(spreading.fit(materials.lesson), describe([*columns, materials.relator.individuals]), relations)


@dataclass(frozen=True)
class Method:
    score: Callable[[Materials, Parameters], Scored]
    grid: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    """Values for the held-out loss to choose from, the usual one first."""

    def tunings(self, given: Parameters, size: int) -> Iterator[Parameters]:
        grid = {name: values if size <= c.TUNED_UP_TO else values[:1] for name, values in self.grid.items()}
        grid |= {name: (value,) for name, value in given.items()}
        return (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))


METHODS = {
    "auto": Method(_auto),
    "hmrw": Method(_hmrw, {"epsilon": (0.05, 0.5, 3)}),
    "rg": Method(partial(_on_neighbours, "rg"), {"k": c.NEIGHBOURS, "mu": (0.1, 1, 10)}),
    "mrw": Method(partial(_on_neighbours, "mrw"), {"k": c.NEIGHBOURS}),
    "consistency": Method(partial(_on_neighbours, "consistency"), {"k": c.NEIGHBOURS, "mu": (10, 1, 100)}),
    "svm": Method(_svm, {"cost": (1, 0.1, 10)}),
    "sdtype": Method(_sdtype),
}
