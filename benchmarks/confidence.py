"""Confidence where the known types are an unfair sample."""

from pathlib import Path

import numpy as np

from benchmarks.calibrate import unseen
from benchmarks.cases import UNFAIR, VARIED
from benchmarks.measuring import QUICK, heading, row
from benchmarks.tasks import Figures, Task


def _figures(name: str, situation: str, scratch: Path) -> Figures:
    task = Task.public(name).varied(situation, 0, scratch)
    with unseen(name):
        return task.judge(task.ours(task.run()))


def run(scratch: Path) -> None:
    heading("Confidence", "situation", "top-1", "Brier score", "calibration error", "graphs where 0.9 is false")
    graphs, means = VARIED[4:7] if QUICK else VARIED, []
    for situation in UNFAIR:
        found = [_figures(name, situation, scratch) for name in graphs]
        means.append(np.mean([(own.top1, own.brier, own.calibration_error) for own in found], axis=0).tolist())
        row(situation, *means[-1], ", ".join(name for name, own in zip(graphs, found, strict=True) if own.is_false))
    row("mean", *np.mean(means, axis=0).tolist(), "")
