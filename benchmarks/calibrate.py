"""Fit the calibrator again, and write it into the package: python -m benchmarks.calibrate

Episodes, and the calibrators that are fitted without some graphs, are kept in build/calibration. This command starts
afresh; the benchmarks use what is there.
"""

from __future__ import annotations

import os
import pickle
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager
from functools import cache, partial
from pathlib import Path
from unittest.mock import patch

from benchmarks.cases import public
from benchmarks.episodes import FILES, Episode, episodes, other_tasks, source
from benchmarks.fitting import fit, write
from benchmarks.tasks import task_names
from kpreason.predict.calibrator import FILE, Calibrator

FOLDER = Path(os.environ.get("KPREASON_CALIBRATION", Path(__file__).parents[1] / "build/calibration"))
ROUNDS = 24
"""Runs on each public graph."""
SYNTHETIC = {"synthetic": 1800, "plain": 2350}
FOLDS = (
    ("aifb", "airports", "genes", "actor", "biotools", "museum"),
    ("aminer", "brick", "wisconsin", "mutag", "banking77", "envo", "nomisma"),
    ("cora", "imdb", "chameleon", "mondial", "makupalat", "web"),
    ("amazon", "codex", "wikidata", "dbpedia", "fb15ket", "minesweeper", "products"),
)
"""By the first word of their names. Graphs that share a source or a subject are left out together."""
_CALL = Calibrator.__call__


def fold_of(graph: str) -> int | None:
    return next((number for number, fold in enumerate(FOLDS) if graph.split("-", maxsplit=1)[0] in fold), None)


def _record(name: str, numbers: range) -> list[Episode]:
    file = FOLDER / f"{name}.{numbers.start}.pk"
    if not file.exists():
        file.write_bytes(pickle.dumps(list(episodes(name, numbers))))
        for cached in (source, other_tasks, public):
            cached.cache_clear()
    return pickle.loads(file.read_bytes())


@cache
def recorded() -> list[Episode]:
    FOLDER.mkdir(parents=True, exist_ok=True)
    work = [(name, range(ROUNDS)) for name in (*task_names(), *FILES)]
    work += [(sort, range(at, at + 100)) for sort, count in SYNTHETIC.items() for at in range(0, count, 100)]
    with ProcessPoolExecutor() as pool:
        return [episode for found in pool.map(_record, *zip(*work, strict=True)) for episode in found]


def fitted(taught: Sequence[Episode], is_wanted: Callable[[str], object] = bool) -> Calibrator:
    return fit(taught, sorted({name for episode in taught for name in episode.signs.values if is_wanted(name)}))


@cache
def _without_fold(fold: int) -> Calibrator:
    if not (file := FOLDER / f"without-{fold}.json").exists():
        write(fitted([episode for episode in recorded() if fold_of(episode.graph) != fold]), file)
    return Calibrator.read(file)


def held_out(graph: str) -> Calibrator:
    """Fitted as the shipped one is, but without this graph and its relatives."""
    if (fold := fold_of(graph)) is None:
        raise SystemExit(f"Add {graph} to a fold in benchmarks/calibrate.py.")
    return _without_fold(fold)


def unseen(graph: str) -> AbstractContextManager[object]:
    """Inside this, the product has a calibrator that has not seen the graph."""
    return patch("kpreason.predict.calibrator.Calibrator.__call__", staticmethod(partial(_CALL, held_out(graph))))


if __name__ == "__main__":
    for old in (*FOLDER.glob("*.pk"), *FOLDER.glob("without-*.json")):
        old.unlink()
    write(fitted(recorded()), FILE)
    print(f"Fitted on {len(recorded()):,} episodes, and wrote {FILE}.")
