"""Taking a SPARQL request apart, by the grammar in `outline.lark`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise
from typing import TYPE_CHECKING, Any, cast

import pyoxigraph as ox

from kpreason.model.errors import InputError, LimitError

if TYPE_CHECKING:  # most commands parse no SPARQL, and Lark is slow to import
    from lark import Lark, Token, Tree

Edit = tuple[int, int, str]
"""A span of a request, and what takes its place."""
MAX_NESTING = 200
"""Oxigraph parses by recursion, and a stack overflow would end the process."""
_AN_UPDATE = r"(?i)(?:\s|#.*|(?:PREFIX|BASE)[^<]*<[^>]*>)*+(INSERT|DELETE|WITH|LOAD|CLEAR|DROP|CREATE|ADD|MOVE|COPY)\b"
_NOT_MONOTONE = {"EXISTS", "MINUS", "BOUND", "COALESCE", "COUNT", "SUM", "AVG", "MIN", "MAX", "GROUP_CONCAT"}


@dataclass(frozen=True)
class Clause:
    """A query, or one operation of an update."""

    request: str
    prologue: str
    """The declarations in force."""
    prefixes: Mapping[str, str]
    tree: Tree[Any]

    def text(self, part: Tree[Any]) -> str:
        first, last = edge(part, 0), edge(part, -1)
        return self.request[first.start_pos : last.end_pos]

    def parts(self, kind: str) -> list[Tree[Any]]:
        return [child for child in self.tree.children if not isinstance(child, str) and child.data == kind]

    def tokens(self, *kinds: str) -> list[Token]:
        """Those outside all brackets."""
        children: list[Any] = self.tree.children
        return [child for child in children if getattr(child, "type", None) in kinds]

    def iri(self, name: str) -> str:
        """In N-Triples syntax."""
        rows: Any = ox.Store().query(f"{self.prologue} SELECT ({name} AS ?g) {{}}", prefixes=dict(self.prefixes))
        return str(next(rows)[0])

    def dataset(self) -> tuple[list[str], list[str]] | None:
        """The default and the named graphs that FROM or USING list."""
        default, named = list[str](), list[str]()
        for clause in (clauses := self.parts("dataset")):
            (named if len(clause.children) == 3 else default).append(self.iri(str(clause.children[-1])))
        return (default, named) if clauses else None


def leaves(tree: Tree[Any]) -> Iterator[Token]:
    return tree.scan_values(lambda _: True)


@dataclass(frozen=True)
class Traits:
    """Of a query, or of a pattern."""

    walks_graphs: bool
    """It has GRAPH with a variable."""
    needs_all: bool
    """A missing triple could make its answer false, and not only short."""

    @staticmethod
    def of(tree: Tree[Any]) -> Traits:
        tokens = list(leaves(tree))
        walks = any(token.upper() == "GRAPH" and after.type == "VARIABLE" for token, after in pairwise(tokens))
        return Traits(walks, any(token.type == "KEYWORD" and token.upper() in _NOT_MONOTONE for token in tokens))


def parse_query(text: str, prefixes: Mapping[str, str]) -> Clause:
    if re.match(_AN_UPDATE, text):
        raise InputError("This is an update, and only a query is taken here. Run it with: kpreason update")
    tree = _parse(text, "query")
    return Clause(text, " ".join(leaves(tree.children[0])), prefixes, tree)


def parse_update(text: str, prefixes: Mapping[str, str]) -> list[Clause]:
    operations, prologue, rest = [], "", [_parse(text, "update")]
    while rest:
        declarations, *parts = rest[0].children
        prologue = " ".join([prologue, *declarations.children])
        operations += [Clause(text, prologue, prefixes, operation) for operation in parts[:1]]
        rest = parts[2:]
    return operations


def start_of(clause: Clause) -> int:
    return edge(clause.tree, 0).start_pos or 0


def edited(text: str, start: int, stop: int, edits: Iterable[Edit]) -> str:
    pieces: list[str] = []
    for first, last, new in sorted(edits):
        pieces += text[start:first], new
        start = last
    return "".join(pieces) + text[start:stop]


def edge(part: Any, side: int) -> Token:
    while not isinstance(part, str):
        part = part.children[side]
    return cast("Token", part)


@cache
def _parser() -> Lark:
    from lark import Lark

    grammar = (files("kpreason.store.sparql") / "outline.lark").read_text("utf-8")
    return Lark(
        grammar, parser="lalr", lexer="basic", start=["query", "update"], keep_all_tokens=True, maybe_placeholders=False
    )


@lru_cache(1)
def _parse(text: str, what: str) -> Tree[Any]:
    from lark import UnexpectedInput

    parser, depth = _parser().parse_interactive(text, what), 0
    try:
        last = None
        for last in parser.iter_parse():
            depth += (last in ("{", "(", "[")) - (last in ("}", ")", "]"))
            if depth > MAX_NESTING:
                raise LimitError(f"SPARQL, line {last.line}: brackets nest more than {MAX_NESTING} deep.")
        tree: Tree[Any] = parser.feed_eof(last)  # type: ignore[no-untyped-call]
    except UnexpectedInput as error:
        ended = getattr(getattr(error, "token", None), "type", "") == "$END"
        reason = "it ends too soon after this" if ended else "this is not expected here"
        raise InputError(
            f"The SPARQL {what} is not valid at line {error.line}, column {error.column}: {reason}."
        ) from None
    return tree
