"""The verdicts as a SPARQL update, which makes the source say what the curator decided."""

import re

import numpy as np

from kpreason.compute.arrays import Ints, Mask, ints
from kpreason.model import vocabulary as v
from kpreason.model.dataset import Dataset
from kpreason.model.facts import Facts
from kpreason.model.progress import log
from kpreason.model.tables import count, printable
from kpreason.runs.run import Run
from kpreason.store.backends.transaction import data_operations, has_blank_node
from kpreason.store.nquads import lines


def patch(run: Run) -> str:
    """A removed triple leaves each graph that holds it. An accepted one joins a graph that describes its individual."""
    dataset, terms = run.dataset, run.terms
    removed = Dataset({graph: facts & dataset.removed for graph, facts in dataset.own.graphs.items()})
    fresh, added = dataset.accepted, Dataset()
    for facts in dataset.own.graphs.values():
        fresh -= facts
    kept = dataset.accepted - fresh
    for graph in terms.ordered(ints(list(dataset.own.graphs))).tolist():
        triples = fresh.columns()
        here = Facts.of(*_rows(triples, np.isin(triples[0], dataset[graph].columns()[0])))
        fresh, added = fresh - here, added | Dataset({graph: here})
    operations, notes = list[str](), list[str]()
    for verb, quads in (("DELETE", removed), ("INSERT", added | Dataset({v.DEFAULT_GRAPH: fresh}))):
        blank = has_blank_node(columns := quads.columns(), terms)
        operations += data_operations(verb, _rows(columns, ~blank), terms)
        notes += lines(_rows(columns[:3], blank), terms, f"To {verb.lower()} by hand: {{}} {{}} {{}}\n")
        if blank.any():
            log.warning("SPARQL cannot name a blank node, so the patch has %s.", count(int(blank.sum()), "comment"))
    notes += lines(dataset.verdicts.rejected.columns(), terms, "Rejected: {} {} {}\n")
    notes += lines(kept.columns(), terms, "Kept: {} {} {}\n")
    comments = "".join(f"# {printable(note)}\n" for note in sorted("".join(notes).split("\n")) if note)
    body = " ;\n".join(operations or ["DELETE { ?s ?p ?o } WHERE { FILTER(false) }"])  # some engines want an operation
    return re.sub(r"\\(?:\\[uU]?|u[0-9A-F]{4})", _unmistakable, comments + body) + "\n"


def _unmistakable(found: re.Match[str]) -> str:
    """Some engines expand each \\u before they parse, whatever precedes it, and take eight digits if they find them."""
    escape = found[0]
    if escape[1] == "u":
        return rf"\U0000{escape[2:]}"
    return escape[:2] + "".join(rf"\U{ord(letter):08X}" for letter in escape[2:])


def _rows(columns: tuple[Ints, ...], chosen: Mask) -> tuple[Ints, ...]:
    return tuple(column[chosen] for column in columns)
