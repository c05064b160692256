"""From what the page sends to an action of the history."""

from dataclasses import replace
from itertools import product
from typing import Any

from kpreason.curation.verdicts import Decision, NewClass, Row, undone
from kpreason.curator import decided
from kpreason.model.errors import ConflictError, InputError
from kpreason.model.terms import as_term
from kpreason.runs.service import Service
from kpreason.store.history import Action

_VERDICTS = ("accept", "reject", "remove", "retract", "correct")
_MOST_VERDICTS = 1_000_000
_USAGE = f"An action needs a key, an author, seen, individuals, classes and a verdict: {', '.join(_VERDICTS)}."


def submit(service: Service, given: Any) -> Action:
    """It is refused, or else it is on the disk when this returns, and stands."""
    try:
        key, author = _text(given["key"]), _text(given["author"])
        if known := service.history.with_key(key):
            return known
        if "undoes" in given:
            return _undo(service, _text(given["undoes"]), list(map(_text, given.get("after", ()))), key, author)
        decision, title = _decision(given), _text(given.get("title", given["verdict"]))
        action = Action(title, key=key, author=author, seen=min(max(int(given["seen"]), 0), 1 << 62))
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError):
        raise InputError(_USAGE) from None
    return service.queue.submit(action, lambda run: decided(run, decision)[0])


def _undo(service: Service, undoes: str, after: list[str], key: str, author: str) -> Action:
    """`after` are the keys of the undos that the curator took for done in asking for this one."""
    if not all(map(service.history.with_key, after)):
        raise ConflictError("The undo before it failed.")
    if (target := service.history.with_key(undoes)) is None:
        raise ConflictError("It had not been recorded.")
    if target.state == "undone":
        raise ConflictError("It has been undone elsewhere already.")
    effect = service.history.effect(target.number)
    return service.queue.submit(replace(target.undoing(), key=key, author=author), lambda run: undone(run, effect))


def _text(value: Any) -> str:
    if not isinstance(value, str) or not value:
        raise TypeError
    return value.encode(errors="replace").decode()


def _decision(given: Any) -> Decision:
    if not 0 < len(given["individuals"]) * len(given["classes"]) <= _MOST_VERDICTS:
        raise InputError(f"An action holds from 1 to {_MOST_VERDICTS:,} verdicts.")
    property = _term(given["property"]) if given.get("property") else ""
    rows = [Row(_term(x), property, _term(cls)) for x, cls in product(given["individuals"], given["classes"])]
    parts: Any = {_VERDICTS[_VERDICTS.index(given["verdict"])]: rows}
    if given.get("define"):
        iri, label, parent = given["define"]
        parts["define"] = NewClass(_term(iri), _text(label), _term(parent) if parent else "")
    return Decision(**parts, to=_term(given["to"]) if given["verdict"] == "correct" else "")


def _term(value: Any) -> str:
    return as_term(_text(value))
