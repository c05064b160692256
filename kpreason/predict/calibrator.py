"""From signs to the probability that a guess is true, by small neural networks fitted on many graphs."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import log_expit

from kpreason.model.arrays import Floats, Ints
from kpreason.model.constants import SAMPLE
from kpreason.model.threads import in_threads
from kpreason.predict.signs import Signs, damped

FILE = Path(__file__).with_name("calibrator.json")
CORRECTIONS = ("shift", "evening out", "names")
"""Signs that are changes to the pool's odds. The network says how far to follow each."""
_BLOCK = 1 << 12


@dataclass(frozen=True)
class Calibrator:
    names: Sequence[str]
    usual: Floats
    """The signs' means, and their deviations."""
    layers: Sequence[Floats]
    """Each is networks × inputs × outputs, with the outputs' offsets as one more row."""

    @staticmethod
    def read(path: Path) -> Calibrator:
        about = json.loads(path.read_text(encoding="utf-8"))
        usual = np.array(list(about["signs"].values()), np.float32).T
        return Calibrator(list(about["signs"]), usual, [np.array(layer, np.float32) for layer in about["layers"]])

    def __call__(self, signs: Signs, individuals: Ints, classes: Ints) -> Floats:
        """The terms behind the signs' rows and columns are given for whoever records episodes."""
        blocks = [signs[start : start + _BLOCK] for start in range(0, len(signs.rows), _BLOCK)]
        scores = np.concatenate([np.empty(0), *in_threads(self._scores, blocks)])
        odds = np.exp(scores.clip(max=-np.log(np.finfo(np.float32).eps)))
        # Classes that exclude each other share one whole with "none of these".
        return np.asarray(
            odds / (1 + np.where(signs.get("exclusive"), np.bincount(signs.rows, odds)[signs.rows], odds))
        )

    def _scores(self, signs: Signs) -> Floats:
        return np.asarray(score(self.layers, standard(signs.table(self.names), self.usual), terms(signs)).mean(axis=0))


def standard(table: Floats, usual: Floats) -> Floats:
    """In deviations from the mean. A sign beyond all that the fitting saw counts as the most that it saw."""
    return np.asarray(((damped(table) - usual[0]) / usual[1]).clip(-4, 4))


def terms(signs: Signs) -> Floats:
    """Pairs × what the network weighs: a constant, the pool's opinion, and the corrections."""
    odds = signs.get("odds")
    opinion = damped(np.where(signs.get("exclusive"), log_expit(odds), odds))
    corrections = signs.table(CORRECTIONS)
    # Even weights are a prior, which many examples outweigh.
    corrections[:, CORRECTIONS.index("evening out")] /= 1 + (np.exp(signs.get("graph: examples")) / SAMPLE) ** 2
    return np.column_stack([np.ones_like(odds), opinion, corrections])


def score(layers: Sequence[Floats], inputs: Floats, weighed: Floats) -> Floats:
    """Log-odds, as networks × pairs. The fitting calls this with tensors in place of arrays."""
    for layer in layers[:-1]:
        inputs = (inputs @ layer[:, :-1] + layer[:, -1:]).clip(0)
    return ((inputs @ layers[-1][:, :-1] + layers[-1][:, -1:]) * weighed).sum(-1)  # type: ignore[no-any-return]


@cache
def shipped() -> Calibrator:
    return Calibrator.read(FILE)
