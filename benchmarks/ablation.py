"""What each expert adds to the ranking, and each kind of sign to the confidence."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from kpreason.predict.calibrator import Calibrator

from benchmarks.calibrate import fitted, fold_of, held_out, recorded
from benchmarks.cases import public
from benchmarks.episodes import Episode
from benchmarks.measuring import QUICK, heading, row
from kpreason.experts import table

_TASKS = (
    *("aifb-topics", "airports-usa", "aminer", "chameleon", "cora"),
    *("genes", "imdb", "mutag", "web-markup", "wisconsin"),
)
_EXPERTS = {"names": list(table.BY_NAME)} | {name: [name] for name in (*table.QUICK, *table.BY_LINKS, *table.SLOW)}
_SIGNS = {
    "nothing": "^$",
    "likeness to the examples": "rank of|over the examples'|surprise",
    "likeness to the other candidates": "excess at|crowd's|surplus|candidates|kin",
    "the class": "^class: ",
    "the graph": "^graph: ",
    "all but the pool's odds": "^(?!odds$|exclusive$|member$|unused$)",
}


def _top1(name: str, without: Sequence[str]) -> float:
    case = public(name)
    prediction, taxonomy = case.run(calibrate=held_out(name), without=without)
    guesses = prediction.published[np.isin(prediction.published.classes, case.classes)]
    wrong, best_wrong = guesses[~case.truth.holds(guesses.individuals, guesses.classes)], np.zeros(len(case.terms))
    np.maximum.at(best_wrong, wrong.individuals, wrong.values)
    hidden = case.hidden.columns
    return float((np.where(taxonomy.types.holds(*hidden), 1, guesses.value_of(*hidden)) > best_wrong[hidden[0]]).mean())


def _brier(calibrator: Calibrator, episode: Episode) -> float:
    signs = episode.signs
    return ((calibrator(signs, signs.rows, signs.columns) - episode.is_true) ** 2).sum() / len(np.unique(signs.rows))


def run(scratch: Path) -> None:
    tasks = _TASKS[-3:] if QUICK else _TASKS
    heading("Ablation: experts", "without", "mean top-1", "misses it most", "by")
    whole = np.array([_top1(name, ()) for name in tasks])
    row("nothing", float(whole.mean()), "", "")
    for expert, without in _EXPERTS.items():
        found = np.array([_top1(name, without) for name in tasks])
        row(f"`{expert}`", float(found.mean()), tasks[(whole - found).argmax()], float((whole - found).max()))

    heading("Ablation: signs", "without signs of", "Brier score")
    taught = [episode for episode in recorded() if fold_of(episode.graph) not in (0, 1)]
    tried = [episode for episode in recorded() if fold_of(episode.graph) in (0, 1)]
    for kind, pattern in _SIGNS.items():
        calibrator = fitted(taught, lambda name, pattern=pattern: not re.search(pattern, name))
        row(kind, float(np.mean([_brier(calibrator, episode) for episode in tried])))
