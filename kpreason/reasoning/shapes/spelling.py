"""What `check` and the vetoes must read in the same way: literals, and patterns."""

import re
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from kpreason.compute.arrays import NONE, numbered, pack
from kpreason.model.facts import Facts, Relation
from kpreason.reasoning.equality import Aliases

_MEMBERS = r"\[(?:\\.|[^\[\]\\])*+"
_PIECE = re.compile(rf"{_MEMBERS}(?:{_MEMBERS}(?:{_MEMBERS}\])?\])?\]|\\[pP]\{{[\w-]+\}}|\\.")
_OF_XML_SCHEMA = re.compile(r"\\[pPiIcC]|-\[")


def portable(pattern: str) -> str:
    """With XML Schema's own classes of characters, such as \\p{L} and [a-z-[aeiou]], as plain ranges."""

    def spelt_out(piece: re.Match[str]) -> str:
        if _OF_XML_SCHEMA.search(piece[0]):
            from elementpath.regex import RegexError, translate_pattern

            with suppress(RegexError):
                return re.sub("[\ud800-\udfff]", "\ud7ff", translate_pattern(piece[0]))
        return piece[0]

    return _PIECE.sub(spelt_out, pattern)


@dataclass(frozen=True)
class Spelling:
    """The user's triples with each literal as it was written, since `sh:datatype xsd:int` takes no xsd:integer."""

    triples: Facts = field(default_factory=Facts)
    forms: Relation = field(default_factory=lambda: Relation(NONE))
    """(canonical, as written), for the literals where the two differ."""

    def of(self, facts: Facts, aliases: Aliases) -> Facts:
        """With the deduced triples too, as their subjects have the literals."""
        if not len(self.forms):
            return facts
        owners, _, spelt = self.triples.columns()
        places, canonical = self.forms.follow_back(spelt)
        keys, numbers = numbered(pack(aliases.representative(owners[places]), canonical))
        subjects, predicates, objects = (facts - self.triples).columns()
        rows = np.flatnonzero(np.isin(found := pack(aliases.representative(subjects), objects), keys))
        at, spellings = Relation.of(numbers, spelt[places]).follow(keys.searchsorted(found[rows]))
        before = Facts.of(subjects[rows], predicates[rows], objects[rows])
        return (facts - before) | Facts.of(subjects[rows][at], predicates[rows][at], spellings)
