"""Writing a store, or parts of it, as RDF."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import methodcaller
from pathlib import Path
from typing import IO, TYPE_CHECKING

import numpy as np
import pyoxigraph as ox

from kpreason.compute.arrays import pack
from kpreason.curation.patch import patch
from kpreason.model import vocabulary as v
from kpreason.model.dataset import Dataset
from kpreason.model.errors import InputError, LimitError
from kpreason.model.facts import Facts
from kpreason.model.progress import log
from kpreason.model.settings import EXPORT_FORMATS, EXPORT_PARTS, require, require_choice
from kpreason.model.tables import count
from kpreason.model.terms import Kind
from kpreason.predict.reification import reified
from kpreason.runs.run import Run
from kpreason.store.disk import replacing
from kpreason.store.formats.objects import rdflib_graph
from kpreason.store.formats.table import FORMATS, Format, compressing, format_of
from kpreason.store.nquads import quads

if TYPE_CHECKING:
    import rdflib


def is_patch(output: IO[bytes] | str | os.PathLike[str], syntax: str | None) -> bool:
    is_named_so = isinstance(output, str | os.PathLike) and ".ru" in Path(output).suffixes[-2:]
    return syntax == "patch" if syntax else is_named_so


def export(
    run: Run,
    output: IO[bytes] | str | os.PathLike[str],
    syntax: str | None,
    parts: Sequence[str],
    min_confidence: float,
    reify: bool,
) -> None:
    """With no parts named: the whole store or, in a format without graphs, only what holds for certain."""
    require_choice("format", syntax or "trig", EXPORT_FORMATS)
    path = Path(output) if isinstance(output, str | os.PathLike) else None
    write: Callable[[IO[bytes]], object]
    if is_patch(output, syntax):
        require(not parts, "A patch holds the verdicts, so it takes no --part.")
        write = methodcaller("write", patch(run).encode())
    else:
        format = FORMATS[syntax] if syntax else (path and format_of(path)[0]) or FORMATS["trig"]
        write = partial(format.write, _ordered(run, format, parts, min_confidence, reify), prefixes=run.prefixes)
    if not isinstance(output, str | os.PathLike):
        write(output)
        return
    write_file(Path(output), write)


def write_file(path: Path, write: Callable[[IO[bytes]], object]) -> None:
    """Whole or not at all, and compressed as its name says."""
    try:
        with replacing(path) as file, compressing(file, path) as stream:
            write(stream)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None


def to_rdflib(run: Run, parts: Sequence[str], min_confidence: float, reify: bool) -> "rdflib.Graph":
    return rdflib_graph(_ordered(run, FORMATS["turtle"], parts, min_confidence, reify), run.prefixes)


def _ordered(run: Run, format: Format, parts: Sequence[str], min_confidence: float, reify: bool) -> Iterator[ox.Quad]:
    require(0 <= min_confidence <= 1, "A confidence lies between 0 and 1.")
    for part in parts:
        require_choice("part", part, EXPORT_PARTS)
    require(format.has_graphs or "verdicts" not in parts, "Verdicts need their graph. Write them as .nq or .trig.")
    return in_order(run, _chosen(run, format, parts, min_confidence, reify))


def in_order(run: Run, dataset: Dataset) -> Iterator[ox.Quad]:
    terms, columns = run.terms, dataset.columns()
    rank = np.argsort(terms.ordered(np.arange(len(terms))))
    order = np.lexsort((pack(rank[columns[1]], rank[columns[2]]), pack(rank[columns[3]], rank[columns[0]])))
    return quads(tuple(column[order] for column in columns), terms)


def _chosen(run: Run, format: Format, parts: Sequence[str], min_confidence: float, reify: bool) -> Dataset:
    dataset, terms = run.dataset, run.terms
    if run.shortfall and "inferred" in parts:
        raise LimitError(run.shortfall)
    if "verdicts" in parts and (nameless := dataset.verdicts.triples.mentioning(terms.kinds == Kind.BLANK)):
        log.warning(
            "%s on blank nodes will fit a fresh store only while their files are unchanged.",
            count(len(nameless), "verdict"),
        )
    sure = {p: g[g.values >= min_confidence] for p, g in run.published.items()}
    plain = Facts.union(guesses.facts(p) for p, guesses in sure.items())
    available = {
        "asserted": run.as_written(),
        "inferred": dataset.only([v.INFERRED]),
        "predicted": Dataset({v.PREDICTED: reified(sure, terms, dataset[v.PREDICTED]) if reify else plain}),
        "accepted": Dataset({v.DECISIONS: dataset.accepted}),
        "verdicts": dataset.only([v.DECISIONS]),
    }
    if parts or not format.has_graphs:
        available["asserted"] -= Dataset(dict.fromkeys(available["asserted"].graphs, dataset.removed))
        chosen = Dataset.union([available[part] for part in parts or ("asserted", "inferred", "accepted")])
    else:
        chosen = Dataset.union(list(available.values()))
        chosen |= Dataset({v.META: run.meta.facts(terms)}) if dataset[v.META] else Dataset()
    return chosen if format.has_graphs else Dataset({v.DEFAULT_GRAPH: Facts.union(chosen.graphs.values())})
