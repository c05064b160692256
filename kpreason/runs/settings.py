"""The settings of a run: those of the last, with the user's options in their place."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from textwrap import shorten
from typing import Any

from kpreason.model.errors import StoreError
from kpreason.model.progress import log
from kpreason.model.settings import Predicting, Reasoning
from kpreason.store.disk import read_text
from kpreason.store.meta import Meta


def as_json(value: Mapping[str, Any]) -> dict[str, Any]:
    plain: dict[str, Any] = json.loads(json.dumps(value))
    return plain


def reasoning_settings(options: Mapping[str, Any]) -> dict[str, Any]:
    """With the text of the rules in place of their paths, so that the store never sends a later run to a file."""
    settings = Reasoning(**options)
    return as_json(asdict(settings) | {"rules": [[Path(path).name, read_text(Path(path))] for path in settings.rules]})


def last_reasoning(meta: Meta) -> Mapping[str, Any]:
    return meta.records["reasoning"].settings if "reasoning" in meta.records else reasoning_settings({})


def last_predicting(meta: Meta) -> Predicting:
    try:
        return Predicting(**meta.records["predicting"].settings) if "predicting" in meta.records else Predicting()
    except (TypeError, AttributeError):
        raise StoreError("The settings in kp:meta are damaged. Run: kpreason materialize --defaults") from None


def next_reasoning(meta: Meta, options: Mapping[str, Any], *, defaults: bool) -> dict[str, Any]:
    given = reasoning_settings(options)
    last = given if defaults else last_reasoning(meta)
    kept = {name: last[name] for name in given if name not in options and last.get(name, given[name]) != given[name]}
    _say({**kept, "rules": [name for name, _ in kept["rules"]]} if "rules" in kept else kept)
    return given | kept


def next_predicting(meta: Meta, options: Mapping[str, Any], *, defaults: bool) -> Predicting:
    last = Predicting() if defaults else last_predicting(meta)
    kept = last.outlasting(options)
    _say({name: value for name, value in kept.items() if name != "earlier"})
    now = options.get("property", kept.get("property", ""))
    if not defaults and now != last.property and "predicting" in meta.records:
        kept["earlier"] = {**last.earlier, last.property: [last.hierarchy, *last.classes]}
    if earlier := [name or "rdf:type" for name in kept.get("earlier", ()) if name != now]:
        _say({"also completing": earlier})
    return Predicting(**kept, **options)


def _say(kept: Mapping[str, Any]) -> None:
    def shown(value: Any) -> str:
        return " ".join(map(shown, value)) if isinstance(value, list | tuple) else shorten(str(value), 200)

    if kept:
        settings = "; ".join(f"{name.replace('_', ' ')} {shown(value)}" for name, value in kept.items())
        log.info("Keeping the last run's settings: %s. --defaults resets them.", settings)
