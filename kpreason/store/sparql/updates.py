"""Working out what each operation of an update would change, without changing anything.

Oxigraph has no change feed. Knowing the change first lets kpreason check it, follow it incrementally, and send it to
any kind of store.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, TypeAlias

import pyoxigraph as ox

from kpreason.model.errors import InputError
from kpreason.model.vocabulary import DECISIONS, FIXED_TERMS, OWN_GRAPHS
from kpreason.store.backends.transaction import Bindings
from kpreason.store.nquads import NQUADS
from kpreason.store.sparql.guards import sparql_errors
from kpreason.store.sparql.scope import Scope
from kpreason.store.sparql.spelling import revealed, with_datatypes_hidden
from kpreason.store.sparql.syntax import Clause, Traits, leaves, parse_update, start_of


@dataclass(frozen=True)
class Effect:
    """The quads that an operation removes and then adds, as N-Quads."""

    removed: bytes = b""
    added: bytes = b""
    spared: frozenset[int] = frozenset()
    """Graphs that a variable may have matched along with the user's, and that stay as they are."""
    spelt: bytes = b""
    """The added quads as they were written, where that is not the canonical way."""


def merged(effects: Iterable[Effect]) -> Effect:
    """One that does what these do in turn."""
    stays: dict[bytes, bool] = {}
    for effect in effects:
        stays |= dict.fromkeys(effect.removed.splitlines(True), False) | dict.fromkeys(
            effect.added.splitlines(True), True
        )
    removed, added = (b"".join(line for line in stays if stays[line] == side) for side in (False, True))
    return Effect(removed, added)


@dataclass(frozen=True)
class Management:
    """CLEAR, DROP, CREATE, ADD, MOVE or COPY. A graph is an N-Triples term, "" for the default one, NAMED or ALL."""

    verb: str
    is_silent: bool
    graphs: tuple[str, ...]


@dataclass(frozen=True)
class Modify:
    """An operation with a WHERE."""

    prologue: str
    prefixes: Mapping[str, str]
    within: str
    delete: str
    insert: str
    where: str
    scope: Scope | None
    """None is the scope of a query."""
    traits: Traits
    spared: frozenset[int]

    def effect(self, store: ox.Store, whole: Scope) -> Effect:
        with sparql_errors("update"):
            text, bindings = f"{self.prologue} SELECT * {self.where}", Bindings()
            solutions = (self.scope or whole).query(store, text, self.prefixes, self.traits)
            where = bindings.where([v.value for v in solutions.variables], [tuple(row) for row in solutions])
            removed, added = (
                _made(f"{self.prologue} {self.within} INSERT {template} {where}", self.prefixes, bindings.functions)
                if template
                else b""
                for template in (self.delete, self.insert)
            )
        added, spelt = revealed(_loadable(added))
        return Effect(removed, added, self.spared, spelt)


Step: TypeAlias = Effect | Management | Modify


def plan(update: str, prefixes: Mapping[str, str], using: Scope | None = None) -> list[Step]:
    """`using` is the dataset that the protocol's parameters give."""
    clauses = parse_update(update, prefixes)
    with sparql_errors("update"):
        _check_syntax(update, start_of(clauses[0]) if clauses else None, dict(prefixes))
        steps = list(map(_step, clauses))
    if using is None:
        return steps
    if any(isinstance(step, Modify) and step.scope for step in steps):
        raise InputError("An update that says USING or WITH cannot also be given using-graph-uri parameters.")
    return [replace(step, scope=using) if isinstance(step, Modify) else step for step in steps]


def only_data(update: str) -> bool:
    """Whether what it does is the same whatever the store holds."""
    return all(clause.tree.data == "data" for clause in parse_update(update, {}))


def _check_syntax(update: str, start: int | None, prefixes: dict[str, str]) -> None:
    """Oxigraph parses all of an update before it runs any, so one that begins by failing is only parsed."""
    if start is not None:
        with suppress(SyntaxError):
            try:
                ox.Store().update(f"{update[:start]} DROP GRAPH <urn:absent> ; {update[start:]}", prefixes=prefixes)
            except RuntimeError:
                return
    ox.Store().update(update, prefixes=prefixes)  # for the error's true place


def _step(clause: Clause) -> Step:
    kind, groups, verb = clause.tree.data, clause.parts("group"), str(clause.tree.children[0]).upper()
    if kind == "load":
        return Effect(added=_loadable(_made(f"{clause.prologue} {clause.text(clause.tree)}", clause.prefixes)))
    if kind == "data":
        if verb == "DELETE":
            return Effect(removed=_made(f"{clause.prologue} INSERT DATA {clause.text(groups[0])}", clause.prefixes))
        quads = _made(f"{clause.prologue} INSERT DATA {with_datatypes_hidden(clause, groups[0])}", clause.prefixes)
        added, spelt = revealed(_loadable(quads))
        return Effect(added=added, spelt=spelt)
    words = {"DEFAULT": "", "NAMED": "NAMED", "ALL": "ALL"}
    graphs = [words[t.type] if t.type in words else clause.iri(t) for t in clause.tokens("IRI", "NAME", *words)]
    if kind in ("manage", "transfer"):
        return Management(verb, bool(clause.tokens("SILENT")), tuple(graphs))
    templates = {token.type: group for token, group in zip(clause.tokens("DELETE", "INSERT"), groups, strict=False)}
    delete = clause.text(templates["DELETE"]) if "DELETE" in templates else ""
    insert = with_datatypes_hidden(clause, templates["INSERT"]) if "INSERT" in templates else ""
    dataset = clause.dataset()
    return Modify(
        clause.prologue,
        clause.prefixes,
        f"WITH {graphs[0]}" if graphs else "",
        delete,
        insert,
        clause.text(groups[-1]),
        Scope(*dataset) if dataset else Scope(graphs) if graphs else None,
        Traits.of(groups[-1]),
        _spared(clause, list(templates.values())),
    )


def _spared(clause: Clause, templates: list[Any]) -> frozenset[int]:
    """The verdicts are meant if a template names their graph, or if the WHERE does so other than to look into it."""
    if not any(Traits.of(template).walks_graphs for template in templates):
        return frozenset()
    names = [token for template in templates for token in leaves(template)]
    names += [token for last, token in pairwise(leaves(clause.parts("group")[-1])) if last.upper() != "GRAPH"]
    likely = (name for name in names if name.type in ("IRI", "NAME") and name.rstrip(">").endswith(("decisions", ":")))
    return OWN_GRAPHS if FIXED_TERMS[DECISIONS] in map(clause.iri, likely) else OWN_GRAPHS | {DECISIONS}


def _loadable(quads: bytes) -> bytes:
    """Nothing may enter the store that an export of it could not bring back."""
    try:
        for quad in ox.parse(quads, NQUADS):
            term = quad.object
            while isinstance(term, ox.Triple):
                if isinstance(term.subject, ox.BlankNode) or isinstance(term := term.object, ox.BlankNode):
                    raise InputError(
                        f"The triple term <<( {quad.object} )>> holds a blank node. Give that node an IRI."
                    )
    except (SyntaxError, MemoryError) as error:
        raise InputError(f"The update makes a term that no file could hold: {error}") from None
    return quads


def _made(update: str, prefixes: Mapping[str, str], functions: Any = None) -> bytes:
    """The quads that an update puts into an empty store."""
    store = ox.Store()
    store.update(update, prefixes=dict(prefixes), custom_functions=functions)
    return store.dump(format=NQUADS) or b""
