"""Working out what a SPARQL update would change, without changing anything.

Oxigraph has no change feed. Knowing the change first lets kpreason check it, follow it incrementally, and send it to
any kind of store.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyoxigraph as ox

from kpreason.model.dataset import Change
from kpreason.model.errors import InputError
from kpreason.model.terms import Terms
from kpreason.store.nquads import NQUADS, QuadTable
from kpreason.store.sparql import outline, sparql_errors
from kpreason.store.transaction import Bindings


@dataclass(frozen=True)
class Effect:
    """The quads that an update removes and then adds, as N-Quads."""

    removed: bytes
    added: bytes

    def coded(self, terms: Terms) -> Change:
        added, removed = (QuadTable.of_lines(data).coded(terms) for data in (self.added, self.removed))
        return Change(added, removed - added)


_GRAPH = r"(?!USING|WHERE|DELETE|INSERT)[^ {}]+"
_MODIFY = re.compile(
    rf"(?:WITH (?P<with>{_GRAPH}) )?(?P<delete>DELETE (?:\{{ \}} )?)?(?P<insert>INSERT \{{ \}} )?"
    rf"(?P<using>(?:USING (?:NAMED )?{_GRAPH} )*)WHERE \{{ \}}"
)


def effect_of(update: str, store: Callable[[], ox.Store], prefixes: Mapping[str, str]) -> Effect:
    """`store` is only read, and only if the update depends on it."""
    operations = _operations(update)
    shapes = [shape for shape, _, _ in operations]
    removed, added = ox.Store(), ox.Store()
    options: dict[str, Any] = {"prefixes": dict(prefixes)}
    with sparql_errors("update"):
        if set(shapes) <= {"INSERT DATA { }", "DELETE DATA { }"}:
            added.update(update, **options)
            for shape, prologue, (data,) in operations:
                if shape.startswith("DELETE"):
                    removed.update(f"{prologue} INSERT DATA {data}", **options)
        elif len(shapes) == 1 and (parts := _MODIFY.fullmatch(shapes[0])):
            _, prologue, blocks = operations[0]
            if "SERVICE" not in update.upper():
                ox.Store().update(update, **options)  # so that a syntax error has its true place
            solutions = _solutions(store(), prologue, parts, blocks[-1], options)
            bindings = Bindings()
            where = bindings.where([v.value for v in solutions.variables], [tuple(row) for row in solutions])
            graph = f"WITH {parts['with']}" if parts["with"] else ""
            for verb, target, template in (("delete", removed, blocks[0]), ("insert", added, blocks[-2:][0])):
                if parts[verb]:
                    text = f"{prologue} {graph} INSERT {template} {where}"
                    target.update(text, custom_functions=bindings.functions, **options)
        else:
            return _by_running_on_a_copy(update, store(), options)
    return Effect(_dump(removed), _dump(added))


def _solutions(store: Any, prologue: str, parts: re.Match[str], pattern: str, options: dict[str, Any]) -> Any:
    if parts["with"] and not parts["using"]:
        ((graph,),) = store.query(f"{prologue} SELECT ({parts['with']} AS ?g) {{}}", **options)
        options = {**options, "default_graph": graph}
    sources = " ".join("FROM" if word == "USING" else word for word in parts["using"].split())
    return store.query(f"{prologue} SELECT * {sources} {pattern}", **options)


def using(update: str, default_graphs: Sequence[str], named_graphs: Sequence[str]) -> str:
    """The update with the dataset that the protocol's parameters give, as USING clauses."""
    clauses = " ".join([*(f"USING {g}" for g in default_graphs), *(f"USING NAMED {g}" for g in named_graphs)])
    if not clauses:
        return update
    tokens = outline(update)
    words = [token[0].upper() for token in tokens]
    if {"USING", "WITH"} & set(words):
        raise InputError("An update that says USING or WITH cannot also be given using-graph-uri parameters.")
    for at in reversed([at for at, word in enumerate(words[:-2]) if word == "WHERE"]):
        template = update[tokens[at + 1].start() : tokens[at + 2].end()] if words[at - 1] == "DELETE" else ""
        update = f"{update[: tokens[at].start()]} {template} {clauses} {update[tokens[at].start() :]}"
    return update


def _by_running_on_a_copy(update: str, store: ox.Store, options: dict[str, Any]) -> Effect:
    copy = ox.Store()
    copy.bulk_extend(store)
    for graph in store.named_graphs():
        copy.add_graph(graph)
    before = set(_dump(copy).splitlines(keepends=True))
    copy.update(update, **options)
    after = set(_dump(copy).splitlines(keepends=True))
    return Effect(b"".join(before - after), b"".join(after - before))


def _dump(store: ox.Store) -> bytes:
    return store.dump(format=NQUADS) or b""


def _operations(update: str) -> list[tuple[str, str, list[str]]]:
    """For each operation: its keywords and braces, the declarations in force, and the text of its blocks."""
    operations, prologue, start = [], "", 0
    words: list[str] = []
    blocks: list[str] = []
    tokens = iter(outline(update))
    for token in tokens:
        word = token[0] if token.lastgroup == "iri" or ":" in token[0] else token[0].upper()
        if word in ("PREFIX", "BASE") and not words:
            last = next((t for t in tokens if t.lastgroup == "iri"), token)
            prologue += update[token.start() : last.end()] + "\n"
        elif word == ";":
            operations.append((" ".join(words), prologue, blocks))
            words, blocks = [], []
        else:
            words.append(word)
            if word == "{":
                start = token.start()
            elif word == "}":
                blocks.append(update[start : token.end()])
    return [*operations, (" ".join(words), prologue, blocks)] if words else operations
