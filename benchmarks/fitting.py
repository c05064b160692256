"""Fitting the calibrator's networks to episodes. Needs torch, which the `benchmarks` extra installs."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch

from benchmarks.episodes import Episode
from benchmarks.plain_cases import COMPLICATIONS
from kpreason.model.arrays import Floats, Ints, spans
from kpreason.predict.calibrator import Calibrator, score, standard, terms
from kpreason.predict.signs import damped

_ROWS = 40
"""Individuals that are taken from an episode."""
_BATCH = 2048


@dataclass(frozen=True)
class Recipe:
    networks: int = 3
    """Each gives the episodes weights of its own. One alone follows the chances of its episodes."""
    widths: tuple[int, ...] = (48, 24)
    epochs: int = 12
    rate: float = 5e-3
    decay: float = 0.1
    noise: float = 0.2
    """Added to the signs, in deviations, so that a network cannot know a graph by them."""
    synthetic: float = 0.3
    """The weight of a generated episode."""


@dataclass(frozen=True)
class Guesses:
    """Of many episodes, with each individual's guesses together."""

    table: Floats
    terms: Floats
    is_exclusive: Floats
    is_true: Floats
    weights: Floats
    """guesses × networks."""
    counts: Ints

    @staticmethod
    def of(episodes: Sequence[Episode], names: Sequence[str], recipe: Recipe) -> Guesses:
        random, parts = np.random.default_rng(0), []
        counted = Counter(episode.graph for episode in episodes)
        usual = np.median(list(counted.values()))
        for episode in episodes:
            rows = np.unique(episode.signs.rows, return_inverse=True)[1]
            kept = (random.permutation(rows.max() + 1) < _ROWS)[rows]
            signs, counts = episode.signs[kept], np.unique(rows[kept], return_counts=True)[1]
            # A small episode counts for less than a large one. Long lists of guesses, or a graph's many questions,
            # count for little more than few.
            weight = (_ROWS / len(counts)) ** 0.6 * min(1, 5 / counts.mean()) ** 0.5
            weight *= recipe.synthetic if "synthetic" in episode.graph else (usual / counted[episode.graph]) ** 0.3
            weights = np.tile(weight * random.gamma(8, 1 / 8, recipe.networks), (kept.sum(), 1))
            is_true = episode.is_true[kept] * 1.0
            if episode.situation in COMPLICATIONS:  # no real class is so plain that a few examples prove its rule
                is_true *= 1 - (signs.get("unused") == 0) / (2 * np.exp(signs.get("class: examples")))
            own = signs.table(names), terms(signs), signs.get("exclusive"), is_true
            parts.append((*own, weights, counts))
        *columns, counts = (np.concatenate(column) for column in zip(*parts, strict=True))
        return Guesses(*(column.astype(np.float32, copy=False) for column in columns), counts)


def fit(episodes: Sequence[Episode], names: Sequence[str], recipe: Recipe = Recipe()) -> Calibrator:
    """Least log loss and squared error together, of the probabilities that the product would give."""
    torch.manual_seed(0)
    guesses, random = Guesses.of(episodes, names, recipe), np.random.default_rng(0)
    usual = np.stack([(values := damped(guesses.table[::7])).mean(axis=0), values.std(axis=0) + 0.01]).round(3)
    columns = standard(guesses.table, usual), guesses.terms, guesses.is_exclusive, guesses.is_true, guesses.weights
    columns = [torch.as_tensor(np.ascontiguousarray(column)) for column in columns]
    sizes = pairwise([len(names), *recipe.widths])
    layers = [torch.randn(recipe.networks, inputs + 1, width) / (2 * inputs) ** 0.5 for inputs, width in sizes]
    layers.append(torch.zeros(recipe.networks, recipe.widths[-1] + 1, guesses.terms.shape[1]))
    start = torch.zeros_like(layers[-1])
    start[:, -1, :3] = torch.tensor([2, 1, 0.5])  # at first, they follow the pool
    optimiser = torch.optim.AdamW([layer.requires_grad_() for layer in layers], weight_decay=recipe.decay, fused=True)
    batches, firsts = len(guesses.table) // _BATCH + 1, np.cumsum(guesses.counts) - guesses.counts
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, recipe.rate, recipe.epochs * batches, pct_start=0.1)
    for _ in range(recipe.epochs):
        noise = recipe.noise * torch.randn(4 * _BATCH, len(names))
        for batch in np.array_split(random.permutation(len(firsts)), batches):
            rows, places = map(torch.as_tensor, spans(firsts[batch], guesses.counts[batch]))
            inputs, weighed, is_exclusive, is_true, weights = (column.index_select(0, places) for column in columns)
            inputs += noise[random.integers(_BATCH) :][: len(inputs)]
            odds = score([*layers[:-1], layers[-1] + start], inputs.expand(recipe.networks, -1, -1), weighed)
            odds = odds.clamp(-20, 20).exp()
            totals = torch.zeros(recipe.networks, len(batch)).index_add(1, rows, odds).index_select(1, rows)
            found = (odds / (1 + torch.where(is_exclusive > 0, totals, odds))).clamp(1e-5, 1 - 1e-5)
            losses = 3 * (found - is_true) ** 2 - is_true * found.log() - (1 - is_true) * (1 - found).log()
            optimiser.zero_grad()
            (weights.T * losses).mean().backward()
            optimiser.step()
            schedule.step()
    return Calibrator(names, usual, [layer.detach().numpy().round(3) for layer in (*layers[:-1], layers[-1] + start)])


def write(calibrator: Calibrator, path: Path) -> None:
    """A sign on each line, and then a row of weights on each."""

    def line(values: Floats) -> str:
        return json.dumps([round(value, 3) for value in values.tolist()], separators=(",", ":"))

    signs = ",\n".join(
        f"{json.dumps(name)}: {line(own)}" for name, own in zip(calibrator.names, calibrator.usual.T, strict=True)
    )
    layers = "\n]], [[\n".join(
        "\n], [\n".join(",\n".join(map(line, network)) for network in layer) for layer in calibrator.layers
    )
    about = "Each sign's mean and deviation, and the networks' layers. Made by python -m benchmarks.calibrate."
    path.write_text(
        f'{{"about": "{about}",\n"signs": {{\n{signs}\n}},\n"layers": [[[\n{layers}\n]]]}}\n', encoding="utf-8"
    )
