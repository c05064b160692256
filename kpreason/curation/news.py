"""The predictions that an earlier sheet, listing or export does not have."""

import json
from contextlib import suppress
from pathlib import Path

import numpy as np

from kpreason.compute.arrays import Mask, groups
from kpreason.curation.listing import Listing, superclasses
from kpreason.curation.marks import sheet_rows
from kpreason.model.facts import Facts
from kpreason.runs.run import Run
from kpreason.store.disk import read_text
from kpreason.store.formats.parsing import parse_file
from kpreason.store.formats.table import table_extension


def are_not_in(run: Run, found: Listing, path: Path) -> Mask:
    """A class that follows from one in the file is no news."""
    earlier, is_new = _triples(run, path), np.ones(len(found), np.bool_)
    for p, rows in groups(found.properties):
        known = earlier[p] | earlier[p].then(superclasses(run, p))
        is_new[rows] = ~known.holds(found.individuals[rows], found.classes[rows])
    return is_new


def _triples(run: Run, path: Path) -> Facts:
    if (listed := _listed(path)) is None:
        return Facts.union(parse_file(path, is_loading=False, is_quiet=True).table.coded(run.terms).graphs.values())
    usual = run.terms.value(run.targets[0].predicate)
    return Facts.of(*run.terms.of_values(own for x, p, c in listed for own in (x, p or usual, c)).reshape(-1, 3).T)


def _listed(path: Path) -> list[tuple[str, str, str]] | None:
    """The rows that `predictions` wrote as CSV or JSON. None for RDF."""
    if table_extension(path):
        return [row for _, row, _ in sheet_rows(path)]
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        if path.suffix.lower() == ".json":
            return [(str(r["individual"]), str(r["property"]), str(r["class"])) for r in json.loads(read_text(path))]
    return None
