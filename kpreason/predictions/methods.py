"""The methods. Each turns a family's matrices into channels of honest scores, which all go through one calibration."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np

from kpreason.model.arrays import Floats
from kpreason.model.matrices import Matrix, unit_rows
from kpreason.predictions.materials import Materials
from kpreason.propagation.blending import Blend
from kpreason.propagation.graph import Graph
from kpreason.propagation.linear import fit_linear
from kpreason.propagation.runs import Runs
from kpreason.propagation.spreading import (
    Spreading,
    beliefs,
    class_shares,
    resemblance,
    sdtype,
    sharpening,
    standardised,
)
from kpreason.propagation.workers import Workers
from kpreason.similarity.views import View

CHANNELS = ("linear", "propagated", "smoothed", "named")
"""Of `auto`."""
_CHEAP = 1_000_000
_AFFORDABLE = 30_000_000
"""nodes × classes × runs, up to which `auto` propagates always, and up to which it does if labels are scarce."""
_GRIDS: dict[str, dict[str, tuple[float, ...]]] = {
    "rg": {"k": (10, 5, 25), "mu": (0.1, 1, 10)},
    "mrw": {"k": (10, 5, 25)},
    "consistency": {"k": (10, 5, 25), "mu": (10, 1, 100)},
    "hmrw": {"epsilon": (0.05, 0.5, 3)},
    "svm": {"cost": (1, 0.1, 10)},
}


@dataclass(frozen=True)
class Tuning:
    """What a method has learned besides the labels. It is kept while a watched store changes a little."""

    parameters: Mapping[str, float] = field(default_factory=dict)
    blend: Blend | None = None
    relations: Mapping[str, float] | None = None
    """The weight of each relation, by name."""
    channels: tuple[str, ...] = ()
    sharpenings: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Scores:
    channels: list[Floats]
    """Each nodes × classes."""
    tuning: Tuning
    features: Matrix | None = None
    duals: Matrix | None = None
    """With `features`: the linear model."""
    graph: Graph | None = None
    spread: Floats | None = None
    """nodes × classes: what the last solve on `graph` gave with all labels."""
    views: list[View] = field(default_factory=list)
    """What the columns of `features` are, unless they are a kernel's."""


def tunings(method: str, given: Mapping[str, float], size: int) -> Iterator[Tuning]:
    """The settings for inner cross-validation to choose from. On a large family, only the usual ones."""
    grid = {name: values if size <= 20_000 else values[:1] for name, values in _GRIDS.get(method, {}).items()}
    grid |= {name: (value,) for name, value in given.items()}
    return (Tuning(dict(zip(grid, values, strict=True))) for values in product(*grid.values()))


def score(
    method: str, materials: Materials, runs: Runs, tuning: Tuning, workers: Workers, start: Matrix | None
) -> Scores:
    parameters = tuning.parameters
    if method == "auto":
        return _auto(materials, runs, tuning, workers, start)
    if method == "sdtype":
        return Scores([np.log(sdtype(materials.views.has.counts, runs) + 0.01)], replace(tuning, channels=("vote",)))
    if method == "svm":
        features = (
            unit_rows(materials.kernel(parameters)) if materials.settings.kernels else materials.features(None)[0]
        )
        views = [] if materials.settings.kernels else materials.feature_views
        fit = fit_linear(features, runs, parameters["cost"], workers, start=start)
        return Scores([fit.scores], replace(tuning, channels=("linear",)), features, fit.duals, views=views)
    if method == "hmrw":
        graph, weights = materials.graph(tuning.relations, parameters)
        form, tuning = "rg" if "mu" in parameters else "mrw", replace(tuning, relations=weights)
    else:
        graph, form = materials.neighbour_graph(parameters), method
    spread = Spreading(graph, form, parameters.get("mu", 1), parameters.get("epsilon", 0.01)).spread(runs, workers)
    shares, tuning = _log_shares(spread, runs, tuning, "propagated")
    return Scores([shares], replace(tuning, channels=("propagated",)), graph=graph, spread=spread[:, -1])


def _log_shares(spread: Floats, runs: Runs, tuning: Tuning, channel: str) -> tuple[Floats, Tuning]:
    """Honest, and on one scale whichever run they come from."""
    logs = np.log(class_shares(spread, runs) + 0.1 / runs.classes)
    factor = tuning.sharpenings.get(channel) or sharpening(logs, runs)
    centre = logs[:, -1].mean(axis=1, keepdims=True)
    logs[:, -1] = centre + (logs[:, -1] - centre) / factor
    return runs.honest(logs), replace(tuning, sharpenings={**tuning.sharpenings, channel: factor})


def _auto(materials: Materials, runs: Runs, tuning: Tuning, workers: Workers, start: Matrix | None) -> Scores:
    cells = runs.size * runs.classes * runs.count
    # Where many neighbours are labelled, the linear model has their classes among its features, and propagating
    # further adds next to nothing.
    propagates = not runs.is_sample and cells <= (_AFFORDABLE if runs.are_scarce else _CHEAP)
    channels = (
        tuning.channels
        or tuple(name for name in materials.channels if propagates or name == "linear")
        or ("propagated",)
    )
    features, blend = materials.features(tuning.blend, learn=True)
    fit = fit_linear(
        features,
        runs,
        tuning.parameters.get("cost", blend.cost),
        workers,
        start=start,
        every_run=channels != ("linear",),
    )
    tuning = replace(tuning, blend=blend, channels=channels)
    if channels == ("linear",):
        return Scores([fit.scores], tuning, features, fit.duals, views=materials.feature_views)

    graph, weights = materials.graph(tuning.relations, tuning.parameters)
    found = {"linear": runs.honest(fit.scores), "named": materials.namesakes}
    spread = Spreading(graph, "mrw", epsilon=tuning.parameters.get("epsilon", 0.05), tolerance=1e-2).spread(
        runs, workers
    )
    found["propagated"], tuning = _log_shares(spread, runs, tuning, "propagated")
    if "smoothed" in channels:
        smoothing = Spreading(graph, "mrw", epsilon=0.5, tolerance=3e-2)
        prior = beliefs(fit.scores, runs)
        spread = smoothing.spread(runs, workers, prior, prior)
        margins = standardised(resemblance(features, spread, runs)) + standardised(fit.scores) / 2
        spread = smoothing.spread(runs, workers, beliefs(margins, runs), spread)
        found["smoothed"], tuning = _log_shares(spread, runs, tuning, "smoothed")
    return Scores(
        [found[name] for name in channels],
        replace(tuning, relations=weights),
        features,
        fit.duals,
        graph,
        spread[:, -1],
        materials.feature_views,
    )
