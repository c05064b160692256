"""Writing a change to an Oxigraph store in one transaction."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyoxigraph as ox

from kpreason.compute.arrays import Ints, Mask
from kpreason.model.dataset import Change, Dataset
from kpreason.model.terms import Kind, Terms
from kpreason.model.vocabulary import DEFAULT_GRAPH, KP
from kpreason.store.nquads import lines, quads


class Bindings:
    """Passes terms into an update by number. SPARQL has no other way to name a blank node of the store."""

    def __init__(self) -> None:
        self._rows: list[Sequence[Any]] = []
        self.functions: dict[ox.NamedNode, Any] = {
            ox.NamedNode(KP + "term"): lambda row, column: self._rows[int(row.value)][int(column.value)]
        }

    def where(self, variables: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
        """A WHERE clause whose solutions are these rows."""
        numbers = " ".join(map(str, range(len(self._rows), len(self._rows) + len(rows))))
        self._rows += rows
        binds = " ".join(f"BIND(<{KP}term>(?kp_row, {i}) AS ?{name})" for i, name in enumerate(variables))
        return f"WHERE {{ VALUES ?kp_row {{ {numbers} }} {binds} }}"


def has_blank_node(columns: tuple[Ints, ...], terms: Terms) -> Mask:
    kinds = [terms.kinds[column] for column in columns]
    return np.asarray(np.logical_or.reduce([(kind == Kind.BLANK) | (kind == Kind.TRIPLE) for kind in kinds]))


def data_operations(verb: str, columns: tuple[Ints, ...], terms: Terms) -> list[str]:
    """INSERT DATA or DELETE DATA for quads without blank nodes."""
    operations = []
    for graph, facts in Dataset.of(*columns).graphs.items():
        for triples in lines(facts.columns(), terms, "{} {} {} .\n"):
            block = triples if graph == DEFAULT_GRAPH else f"GRAPH {terms[graph]} {{\n{triples}}}"
            operations.append(f"{verb} DATA {{ {block} }}")
    return operations


def graph_operations(change: Change, terms: Terms) -> list[str]:
    verbs = [("DROP", graph) for graph in change.dropped] + [("CREATE", graph) for graph in change.created]
    return [f"{verb} SILENT GRAPH {terms[graph]}" for verb, graph in verbs if terms.kinds[graph] != Kind.BLANK]


def transact(store: ox.Store, change: Change, terms: Terms) -> None:
    """A reader on another thread sees all of the change or none of it."""
    if not (change.removed or change.created or change.dropped):
        store.extend(quads(change.added.columns(), terms))
        return
    dropped = [graph for graph in change.dropped if terms.kinds[graph] != Kind.BLANK]
    bindings, operations = Bindings(), graph_operations(change, terms)
    for verb, dataset in (("DELETE", change.removed.without(dropped)), ("INSERT", change.added)):
        columns = dataset.columns()
        blank, named = has_blank_node(columns, terms), columns[3] != DEFAULT_GRAPH
        operations += data_operations(verb, tuple(column[~blank] for column in columns), terms)
        for rows, template, variables in (
            (blank & named, "GRAPH ?g { ?s ?p ?o }", "spog"),
            (blank & ~named, "?s ?p ?o", "spo"),
        ):
            if found := [tuple(quad) for quad in quads(tuple(column[rows] for column in columns), terms)]:
                operations.append(f"{verb} {{ {template} }} {bindings.where(variables, found)}")
    store.update(" ;\n".join(operations), custom_functions=bindings.functions)
