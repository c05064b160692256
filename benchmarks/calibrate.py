"""Fit the coefficients of the confidence again, and write them into the package: python -m benchmarks.calibrate

Episodes, and the coefficients that are fitted without some graphs, are kept in build/calibration. This command starts
afresh; the benchmarks use what is there.
"""

from __future__ import annotations

import json
import os
import pickle
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

from benchmarks.episodes import Episode, planned, record
from benchmarks.fitting import fit
from kpreason.predict import confidence

FOLDER = Path(os.environ.get("KPREASON_CALIBRATION", Path(__file__).parents[1] / "build/calibration"))
FOLDS = (
    ("aifb", "airports", "genes", "actor", "biotools", "museum", "fibo", "syriaca"),
    ("aminer", "brick", "wisconsin", "mutag", "banking77", "envo", "nomisma", "holmes", "wordnet"),
    ("cora", "imdb", "chameleon", "mondial", "makupalat", "web", "codex", "wikidata", "ror", "lv2"),
    ("amazon", "dbpedia", "fb15ket", "minesweeper", "products", "om", "qudt", "triz", "dpv"),
)
"""By the first word of their names. Graphs that share a source or a subject are left out together."""


def fold_of(graph: str) -> int:
    for number, fold in enumerate(FOLDS):
        if graph.split("-", maxsplit=1)[0] in fold:
            return number
    raise SystemExit(f"Add {graph} to a fold in benchmarks/calibrate.py.")


@cache
def recorded() -> list[Episode]:
    if not (file := FOLDER / "episodes.pk").exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
            file.write_bytes(pickle.dumps(list(pool.map(record, *zip(*planned(), strict=True)))))
    return pickle.loads(file.read_bytes())


def _write(coefficients: confidence.Coefficients, file: Path) -> None:
    file.write_text(json.dumps(coefficients, indent=2) + "\n", encoding="utf-8")


def held_out(graph: str) -> Path:
    """Coefficients that are fitted as the shipped ones are, but without this graph and its relatives."""
    if not (file := FOLDER / f"without-{fold_of(graph)}.json").exists():
        _write(fit([own for own in recorded() if fold_of(own.graph) != fold_of(graph)]), file)
    return file


@contextmanager
def unseen(graph: str) -> Iterator[None]:
    """Inside this, the product has coefficients that have not seen the graph."""
    with patch.object(confidence, "FILE", held_out(graph)):
        confidence.shipped.cache_clear()
        yield
    confidence.shipped.cache_clear()


if __name__ == "__main__":
    for old in (*FOLDER.glob("episodes.pk"), *FOLDER.glob("without-*.json")):
        old.unlink()
    _write(fit(recorded()), confidence.FILE)
    print(f"Fitted on {len(recorded()):,} episodes, and wrote {confidence.FILE}.")
