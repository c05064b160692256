"""The stanzas and clauses of OBO 1.2 and 1.4, as its tools write them."""

import re
from typing import NamedTuple

from kpreason.store.formats.source import Source
from kpreason.store.formats.text import leniently_decoded

_QUOTED = r'"(?:[^"\\]++|\\.)*+"'
_QUALIFIER = rf'\s*+([^\s=,{{}}]++)\s*+=\s*+({_QUOTED}|[^\s,{{}}"]++)\s*+,?'
_CLAUSE = re.compile(
    rf'(?P<tag>[\w.-]++)\s*+:(?P<value>(?>{_QUOTED}|\\.|[^"\\{{!]++|.)*?)'
    rf"(?P<qualifiers>\{{(?:{_QUALIFIER})++\s*+\}}\s*+)?(?:(?<=\s)!.*)?"
)
_WORD = re.compile(rf"{_QUOTED}|(?:\\.|\S)+")
_REFERENCE = re.compile(rf'((?:\\.|[^,"\\{{])+)(?:{_QUOTED})?\s*(?:\{{[^{{}}]*\}})?')
_ESCAPES = {"n": "\n", "t": "\t", "W": " "}


class Clause(NamedTuple):
    line: int
    tag: str
    value: str
    """With its quotes and escapes."""
    qualifiers: list[tuple[str, str]]
    is_sound: bool = True

    @property
    def words(self) -> list[str]:
        return _WORD.findall(self.value)


class Stanza(NamedTuple):
    line: int
    kind: str
    clauses: list[Clause]


def read_stanzas(source: Source) -> list[Stanza]:
    """The first is the header."""
    stanzas = [Stanza(1, "", [])]
    for number, line in enumerate(map(str.strip, leniently_decoded(source)), 1):
        if line.startswith("["):
            stanzas.append(Stanza(number, re.sub(r"^\[(\w+)\]\s*(!.*)?$", r"\1", line), []))
        elif found := _CLAUSE.fullmatch(line):
            said = re.findall(_QUALIFIER, found["qualifiers"][1:]) if found["qualifiers"] else []
            qualifiers = [(name, text(value)) for name, value in said]
            stanzas[-1].clauses.append(Clause(number, found["tag"], found["value"].strip(), qualifiers))
        elif line and not line.startswith("!"):
            tag, _, rest = line.partition(" ")
            stanzas[-1].clauses.append(Clause(number, tag, rest, [], is_sound=False))
    return stanzas


def unescaped(value: str) -> str:
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), value) if "\\" in value else value


def text(word: str) -> str:
    return unescaped(word[1:-1] if word.startswith('"') else word)


def described(value: str) -> tuple[str, list[str], list[str]]:
    """The parts of `"text" WORD ... [references]`."""
    if not (found := re.fullmatch(rf'({_QUOTED})([^\["]*)(?:\[(.*)\])?', value)):
        raise ValueError("it needs a text in quotes, and then at most a list in brackets")
    names = (unescaped(name.strip()) for name in _REFERENCE.findall(found[3] or ""))
    return text(found[1]), found[2].split(), list(filter(None, names))
