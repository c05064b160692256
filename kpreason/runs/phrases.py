"""A feature, in words."""

from collections.abc import Iterable

from kpreason.model.terms import abbreviate
from kpreason.runs.names import Names
from kpreason.store.snapshot import Snapshot

_PHRASES = {  # forward, and backward where it differs
    "has": ("has some {step}", "something links to it by {step}"),
    "count": ("values of {step}: {thing}", "links to it by {step}: {thing}"),
    "value": ("{step} {thing}", "{thing} links to it by {step}"),
    "type": ("is a {thing}",),
    "linked type": ("its {step} is a {thing}", "a {thing} links to it by {step}"),
    "word": ('its {step} has the word "{thing}"',),
    "number": ("its {step} is from {thing}",),
    "level": ("the size of its {step}",),
    "name": ('its name has the word "{thing}"',),
    "name form": ("the form of its IRI",),
    "namesake": ("what the ontology says of {thing}",),
    "link": ("is linked to, or most like, {thing}",),
    "company": ("who else has the same values",),
    "diffused": ("the facts of its wider neighbourhood",),
    "meaning": ("the meaning of its text",),
    "kernel": ("the shape of its neighbourhood, under the kernel",),
}
AS_A_WHOLE = ("name form", "diffused", "meaning", "kernel")
"""Kinds whose single features mean nothing to a reader."""
_LONGEST = 80


def as_read(kind: str, step: str, thing: str) -> tuple[str, str, str]:
    """The feature itself, or the whole that it is one meaningless part of."""
    if kind == "level":
        return kind, step, ""
    if kind == "nearby value" and step.startswith("^"):
        return "company", step, ""
    if kind in ("name", "nearby name") and (thing.isdigit() or (thing.isascii() and len(thing) == 1)):
        return "name form" if kind == "name" else "diffused", "", ""
    return (kind, "", "") if kind in AS_A_WHOLE else (kind, step, thing)


class Phrases:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._names = snapshot, Names(snapshot)

    def names(self, texts: Iterable[str]) -> list[str]:
        """Of words, and of terms in N-Triples syntax."""
        texts = list(texts)
        ids = self._snapshot.terms.find(text if text.startswith(("<", "_:")) else "?" for text in texts)
        show, found = self._snapshot.show, ids[ids >= 0]
        described = iter(map(show, found.tolist()) if self._snapshot.naming else self._names.described(found))
        plain = (text.partition("^^")[0] for text in texts)
        return [
            next(described) if known else text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…"
            for known, text in zip((ids >= 0).tolist(), plain, strict=True)
        ]

    def _step(self, text: str) -> str:
        naming = self._snapshot.naming
        return naming(text) if naming and text else abbreviate(text, self._snapshot.prefixes)

    def __call__(self, kinds: Iterable[str], steps: Iterable[str], things: Iterable[str]) -> list[str]:
        found = []
        for kind, step, thing in zip(kinds, steps, self.names(things), strict=True):
            phrase = _PHRASES[kind.removeprefix("nearby ")][-1 if step.startswith("^") else 0]
            text = phrase.format(step=self._step(step.removeprefix("^")), thing=thing)
            found.append(f"a neighbour: {text}" if kind.startswith("nearby") else text)
        return found
