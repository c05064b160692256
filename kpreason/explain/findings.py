"""What `explain` returns, and contradictions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from kpreason.model.tables import Shown, printable
from kpreason.model.vocabulary import RDF


@dataclass(frozen=True)
class ProofStep:
    depth: int
    triple: str
    reason: str
    """A rule's name, "asserted", "accepted" or "see above". A rule's premises follow it, one level deeper."""

    def __str__(self) -> str:
        return f"{'  ' * min(self.depth, 30)}{self.triple}   [{self.reason}]"


@dataclass(frozen=True)
class Clue:
    text: str
    effect: float
    """How far it moves the log-odds of the class, by itself: above 0 speaks for it. For an example: its likeness."""
    kind: str
    property: str = ""
    """An IRI, for a clue that comes by a link."""
    backward: bool = False
    value: str = ""
    """An IRI, a literal in N-Triples syntax, or a word."""
    name: str = ""
    """The value, for people."""


@dataclass(frozen=True)
class Explanation(Shown):
    individual: str
    cls: str
    status: str
    """asserted, accepted, deduced, predicted, rejected, ruled out, or not predicted."""
    summary: str
    confidence: float | None = None
    proof: Sequence[ProofStep] = ()
    clues: Sequence[Clue] = ()
    """Links, words and other features, from the strongest for to the strongest against."""
    examples: Sequence[Clue] = ()
    """The most similar typed individuals, in the same order."""
    property: str = RDF + "type"
    share: float | None = None
    kind: float | None = None
    """With `share`: the two factors of a guess's confidence."""
    doubts: Sequence[Clue] = ()
    """What lowers `kind`. Each effect is in log-odds, and they add up."""
    answers: Sequence[Clue] = ()
    """How verdicts on others of its crowds have moved the log-odds of share × kind."""

    def __str__(self) -> str:
        return "\n".join(map(printable, self._lines()))

    def _lines(self) -> Iterator[str]:
        yield self.summary
        yield from (f"  {step}" for step in self.proof)
        sections = {
            "Doubts that it is of that kind": self.doubts,
            "Verdicts on others": self.answers,
            "Evidence for": [clue for clue in self.clues if clue.effect > 0],
            "Evidence against": [clue for clue in reversed(self.clues) if clue.effect < 0],
            "The most similar typed individuals": self.examples,
        }
        for title, clues in sections.items():
            if clues:
                yield f"{title}:"
                yield from (f"  {clue.effect:+6.2f}  {clue.text}" for clue in clues)


@dataclass(frozen=True)
class Contradiction:
    rule: str
    triples: Sequence[str]
    because: Sequence[str] = ()
    """The asserted triples under those that were deduced. Only the first few contradictions of a rule have them."""
    terms: Sequence[str] = ()
    """The user's own terms in `triples`."""
    blamed: Sequence[str] = ()
    """The terms of an asserted triple under it: one about an individual, if there is any."""
