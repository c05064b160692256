"""From what the page sends to an action in the logbook."""

from itertools import product
from typing import Any

import pyoxigraph as ox

from kpreason.curation.verdicts import Verdicts
from kpreason.model.errors import InputError
from kpreason.store.logbook import Action, Logbook

_PLAIN = ("accept", "reject", "remove", "retract")
_MOST_VERDICTS = 1_000_000
_USAGE = f"An action needs a key, an author, seen, individuals, classes and a verdict: {', '.join(_PLAIN)} or correct."


def submit(logbook: Logbook, given: Any) -> Action:
    """It is on the disk when this returns. Whether it fits the ontology is found when it is carried out."""
    try:
        key, author = _text(given["key"]), _text(given["author"])
        if known := logbook.with_key(key):
            return known
        if given.get("undo") == "last":
            if (last := logbook.undoable(_text(given["tab"]))) is None:
                raise InputError("This tab has nothing to undo. History has every verdict.")
            return logbook.undo(last.number, key=key, author=author)
        if "undo" in given:
            return logbook.undo(int(given["undo"]), key=key, author=author)
        verdicts, place = _verdicts(given), str(given.get("place", ""))
        action = Action(
            _text(given.get("title", given["verdict"])),
            key=key,
            author=author,
            seen=int(given["seen"]),
            place=place if place.startswith("#/") else "",
        )
        return logbook.submit(action, verdicts.subjects, vars(verdicts))
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError):
        raise InputError(_USAGE) from None


def _text(value: Any) -> str:
    if not isinstance(value, str) or not value:
        raise TypeError
    return value.encode(errors="replace").decode()


def _term(name: str) -> str:
    """In N-Triples syntax."""
    return str(ox.BlankNode(name[2:]) if name.startswith("_:") else ox.NamedNode(name))


def _verdicts(given: Any) -> Verdicts:
    if not 0 < len(given["individuals"]) * len(given["classes"]) <= _MOST_VERDICTS:
        raise InputError(f"An action holds from 1 to {_MOST_VERDICTS:,} verdicts.")
    pairs = list(product(map(_term, given["individuals"]), map(_term, given["classes"])))
    define = []
    if given.get("define"):
        iri, label, parent = given["define"]
        define = [(_term(iri), _text(label), parent and _term(parent))]
    if given["verdict"] == "correct":
        return Verdicts(correct=[(*pair, _term(given["to"])) for pair in pairs], define=define)
    rows: Any = {_PLAIN[_PLAIN.index(given["verdict"])]: pairs}
    return Verdicts(**rows, define=define)
