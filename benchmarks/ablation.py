"""What each expert adds to the ranking."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.calibrate import unseen
from benchmarks.cases import public
from benchmarks.measuring import QUICK, heading, row
from benchmarks.tasks import task_names
from kpreason.experts import table

_EXPERTS = {"all by name": list(table.BY_NAME), "all by links": list(table.BY_LINKS), "all slow ones": list(table.SLOW)}
_EXPERTS |= {f"`{name}`": [name] for name in (*table.QUICK, *table.BY_LINKS, *table.SLOW)}
_SLOWEST = ("fb15ket", "makupalat", "nomisma", "products")


def _top1(name: str, without: Sequence[str]) -> float:
    case = public(name)
    with unseen(name):
        guesses, taxonomy = case.run(without)
    guesses = guesses[np.isin(guesses.classes, case.classes)]
    wrong, best_wrong = guesses[~case.truth.holds(guesses.individuals, guesses.classes)], np.zeros(len(case.terms))
    np.maximum.at(best_wrong, wrong.individuals, wrong.values)
    hidden = case.hidden.columns
    return float((np.where(taxonomy.types.holds(*hidden), 1, guesses.value_of(*hidden)) > best_wrong[hidden[0]]).mean())


def run(scratch: Path) -> None:
    tasks = [name for name in task_names("natural", "tasks", "real") if name not in _SLOWEST and "-zero" not in name]
    tasks = tasks[-3:] if QUICK else tasks
    heading("Ablation", "without", "mean top-1", "misses it most", "by")
    whole, *others = np.array([[_top1(name, own) for own in ((), *_EXPERTS.values())] for name in tasks]).T
    row("nothing", float(whole.mean()), "", "")
    for experts, found in zip(_EXPERTS, others, strict=True):
        row(experts, float(found.mean()), tasks[(whole - found).argmax()], float((whole - found).max()))
