"""Turtle and TriG.

To skip what is bad, the text is cut into statements first: left to itself, a parser reads on from an open quote into
the good lines, and hands out the half of a term that it has understood.
"""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import pyoxigraph as ox

from kpreason.model.errors import InputError
from kpreason.store.formats.coding import tabled
from kpreason.store.formats.source import Reading, Source, bisecting, reason

_RUN = 256  # statements tried at once
_GAP = r"(?:\s++|#[^\n]*+)"
_QUOTED = "|".join(
    [
        *(rf"{q * 3}(?:[^{q}\\]++|\\.|{q}(?!{q}{q}))*+{q * 3}" for q in "\"'"),
        *(rf"{q}(?:[^{q}\\\n]++|\\[^\n])*+{q}" for q in "\"'"),
        r"""["'](?:[^\n]*(?=[.;,][ \t]*$)|[^\n]*)""",  # never closed: it takes the line, less its punctuation
        r"""<<|<[^<>"\n]*+>|<[^\s<]*?(?=\.?\s|\Z)""",
        r"\\.|\{\||\|\}",
    ]
)
_FULL_STOP = r"\.(?![\w:%-])"
_STATEMENT = re.compile(
    rf"""{_GAP}*+(?P<text>(?i:PREFIX|BASE)\s[^\n<]*<[^\n>]*>|"""
    rf"""(?:[^"'<\#\\{{}}|.]++|{_QUOTED}|\#[^\n]*+|(?!{_FULL_STOP})[^{{}}])*+(?P<end>[.{{}}]|\Z))""",
    re.MULTILINE | re.DOTALL,
)
_TOKEN = re.compile(rf"""(?P<gap>{_GAP}+)|{_QUOTED}|>>|\w+|.""", re.MULTILINE | re.DOTALL)
_OPENING, _CLOSING = ("[", "(", "<<", "{|"), ("]", ")", ">>", "|}")


@dataclass(frozen=True)
class _Statement:
    line: int
    text: str
    graph: str = ""
    """What opens the graph that it stands in."""
    is_split: bool = False


def read_turtle(source: Source) -> Reading:
    if source.skipped is None:
        try:
            parser = ox.parse(leniently_decoded(source), ox.RdfFormat.TRIG, base_iri=source.base_iri or None)
            return tabled(parser, source.name), parser.prefixes
        except SyntaxError as error:
            raise InputError(source.placed(reason(error), error.lineno, error.offset)) from None
    prefixes: dict[str, str] = {}
    base = source.base_iri

    def read(statements: Sequence[_Statement]) -> list[ox.Quad]:
        nonlocal base
        texts = [f"PREFIX {prefix}: <{iri}>" for prefix, iri in prefixes.items()]
        texts += [f"{s.graph}\n{s.text}\n}}" if s.graph else s.text for s in statements]
        parser = ox.parse("\n".join(texts).encode(errors="surrogateescape"), ox.RdfFormat.TRIG, base_iri=base or None)
        found = list(parser)
        prefixes.update(parser.prefixes)
        base = parser.base_iri or base
        return found

    def on_fault(statement: _Statement, error: SyntaxError) -> list[_Statement] | None:
        if statement.is_split or len(smaller := list(_triples(statement))) < 2:
            source.fault(reason(error), statement.line)
            return None
        return smaller

    def quads() -> Iterator[ox.Quad]:
        statements = _statements(leniently_decoded(source).read())
        while run := list(islice(statements, _RUN)):
            for found in bisecting(run, read, on_fault):
                yield from found

    return tabled(quads(), source.name), prefixes


def leniently_decoded(source: Source) -> io.TextIOWrapper:
    """If bad parts are skipped, a byte that is not UTF-8 stays in the text, to spoil only its own part."""
    return io.TextIOWrapper(source.stream, "utf-8-sig", "strict" if source.skipped is None else "surrogateescape")


def _statements(text: str) -> Iterator[_Statement]:
    line, counted, graph = 1, 0, ""
    for found in _STATEMENT.finditer(text):
        line += text.count("\n", counted, found.start("text"))
        counted, statement, end = found.start("text"), found["text"], found["end"]
        if end == "{" and not graph:
            graph = statement
        elif end == "}" and graph:
            yield _Statement(line, statement[:-1], graph)
            graph = ""
        elif statement:  # one that the end of the file cuts short must not pass for the last one of a graph
            yield _Statement(line, statement, graph if end else "")


def _triples(statement: _Statement) -> Iterator[_Statement]:
    """One statement for each object, for as long as it is sure what their subject and predicate are.

    What comes after that is lost, up to a line that starts at the margin, as a new statement would.
    """
    text, line, counted = statement.text, statement.line, 0
    terms: list[slice] = []
    depth, is_joined, is_sure, is_resumed = 0, False, True, False

    def piece(end: str) -> _Statement:
        nonlocal line, counted
        place = terms[min(len(terms), 3) - 1].start if terms else counted
        line, counted = line + text.count("\n", counted, place), max(place, counted)
        return _Statement(line, " ".join([*(text[term] for term in terms[:4]), end]), statement.graph, is_split=True)

    for token in _TOKEN.finditer(text):
        word, end = token[0], token.end()
        if token["gap"] and not depth:
            is_joined = False
            if word.endswith("\n") and text[end : end + 1] not in ".;," and (len(terms) > 2 or not is_sure):
                yield piece("?")
                terms, is_sure, is_resumed = [], True, False
        elif depth or not (word in ";," or (word == "." and end == len(text))):
            terms.append(slice(terms.pop().start if is_joined else token.start(), end))
            depth, is_joined = depth + (word in _OPENING) - (word in _CLOSING), True
        elif is_sure and len(terms) == 3 and text[terms[0].start] not in "[(":
            yield piece(".")
            terms, is_joined, is_resumed = terms[: 2 if word == "," else 1], False, True
        elif len(terms) != 1 or not is_resumed:
            is_sure = False
    if len(terms) > is_resumed or not is_sure:
        yield piece("?")
