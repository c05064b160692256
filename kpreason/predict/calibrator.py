"""From signs to the probability that a guess is true, by trees that were fitted once, on many graphs."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import expit

from kpreason.learn.trees import Trees
from kpreason.model.arrays import Floats, Ints
from kpreason.predict.signs import Signs

FILE = Path(__file__).with_name("calibrator.jsonl")
"""A tree on each line: its questions as [sign, cut], and what each combination of answers adds to the log-odds."""


@dataclass(frozen=True)
class Calibrator:
    names: Sequence[str]
    trees: Trees

    @staticmethod
    def read(path: Path) -> Calibrator:
        trees = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
        names = {name: 0 for tree in trees for name, _ in tree["above"]}
        names = {name: place for place, name in enumerate(names)}
        columns = np.array([[names[name] for name, _ in tree["above"]] for tree in trees])
        cuts = np.array([[cut for _, cut in tree["above"]] for tree in trees], np.float32)
        return Calibrator(list(names), Trees(columns, cuts, np.array([tree["add"] for tree in trees], np.float32)))

    def __call__(self, signs: Signs, individuals: Ints, classes: Ints) -> Floats:
        """The terms behind the signs' rows and columns are given for whoever records episodes."""
        return np.asarray(expit(start(signs.values["odds"]) + self.trees(table_of(signs, self.names))[:, 0]))


def start(odds: Floats | float) -> Floats:
    """What the trees correct: the pool's log-odds, which grow ever more slowly."""
    return np.asarray(4 * np.arcsinh(np.asarray(odds) / 4))


def table_of(signs: Signs, names: Sequence[str]) -> Floats:
    table = np.empty((len(names), len(signs.rows)), np.float32)
    for row, name in zip(table, names, strict=True):
        row[:] = signs.values.get(name, 0)
    return table


@cache
def shipped() -> Calibrator:
    return Calibrator.read(FILE)
