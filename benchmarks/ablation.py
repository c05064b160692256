"""What each expert adds to the ranking, and each coefficient to the confidence."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.calibrate import FOLDS, fold_of, recorded, unseen
from benchmarks.cases import public
from benchmarks.fitting import Loss, fit
from benchmarks.measuring import QUICK, heading, row
from kpreason.experts import table
from kpreason.predict.confidence import DOUBTS

_TASKS = (
    *("aifb-topics", "airports-usa", "aminer", "chameleon", "cora"),
    *("genes", "imdb", "mutag", "web-markup", "wisconsin"),
)
_EXPERTS = {"names": list(table.BY_NAME)} | {name: [name] for name in (*table.QUICK, *table.BY_LINKS, *table.SLOW)}


def _top1(name: str, without: Sequence[str]) -> float:
    case = public(name)
    with unseen(name):
        guesses, taxonomy = case.run(without)
    guesses = guesses[np.isin(guesses.classes, case.classes)]
    wrong, best_wrong = guesses[~case.truth.holds(guesses.individuals, guesses.classes)], np.zeros(len(case.terms))
    np.maximum.at(best_wrong, wrong.individuals, wrong.values)
    hidden = case.hidden.columns
    return float((np.where(taxonomy.types.holds(*hidden), 1, guesses.value_of(*hidden)) > best_wrong[hidden[0]]).mean())


def _loss(without: Sequence[str]) -> float:
    """Of the episodes of each fold, with coefficients that are fitted on the others."""
    total = 0.0
    for fold in range(len(FOLDS)):
        taught, tried = ([own for own in recorded() if (fold_of(own.graph) == fold) == side] for side in (False, True))
        total += Loss(tried)(fit(taught, without))
    return total


def run(scratch: Path) -> None:
    tasks = _TASKS[-3:] if QUICK else _TASKS
    heading("Ablation: experts", "without", "mean top-1", "misses it most", "by")
    whole = np.array([_top1(name, ()) for name in tasks])
    row("nothing", float(whole.mean()), "", "")
    for expert, without in _EXPERTS.items():
        found = np.array([_top1(name, without) for name in tasks])
        row(f"`{expert}`", float(found.mean()), tasks[(whole - found).argmax()], float((whole - found).max()))

    heading("Ablation: doubts", "without", "loss, against that with all")
    least = _loss(())
    for name, without in {**{f"`{doubt}`": [doubt] for doubt in DOUBTS}, "any": DOUBTS}.items():
        row(name, _loss(without) / least)
