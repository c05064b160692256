"""The lists that a curator works through. A page of one starts after a cursor, so deciding rows skips none."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from kpreason.curation import audit, groups, listing
from kpreason.curation.asking import worth_asking
from kpreason.curation.gaps import find_gaps
from kpreason.curation.overview import named
from kpreason.curation.suspects import find_suspects
from kpreason.curation.verdicts import not_kept
from kpreason.curator import SUSPICION
from kpreason.model import vocabulary as v
from kpreason.model.arrays import Ints, among, concat, ints
from kpreason.model.errors import RequestError
from kpreason.model.settings import ORDERS, require_choice
from kpreason.model.tables import count
from kpreason.model.terms import checksums
from kpreason.predict.guesses import Guesses
from kpreason.predict.reification import published
from kpreason.runs.pipeline import Pipeline
from kpreason.runs.requests import drawn
from kpreason.server.editions import Edition, Editions

VIEWS = ("groups", "predictions", "gaps", "suspects", "audit")


@dataclass(frozen=True)
class Case(groups.Crowd):
    """Something to decide. For a gap, `cls` is the parent."""

    shared: tuple[str, ...] = ()
    instead: int | None = None
    instead_confidence: float = 0.0


def _groups(pipeline: Pipeline) -> list[Case]:
    return [Case(crowd.cls, crowd.members, crowd.confidence) for crowd in groups.crowds(pipeline)]


def _gaps(pipeline: Pipeline) -> list[Case]:
    found = find_gaps(pipeline) if pipeline.has_model and pipeline.connection.dataset.asserted else []
    return [Case(int(ids_of(pipeline, g.parent)[0]), ids_of(pipeline, *g.members), 0, tuple(g.evidence)) for g in found]


def _suspects(pipeline: Pipeline) -> list[Case]:
    has_data = pipeline.connection.dataset.asserted
    found = not_kept(pipeline, find_suspects(pipeline, pipeline.records.predicting, SUSPICION)) if has_data else []
    ids = ids_of(pipeline, *(term for s in found for term in (s.individual, s.asserted, s.instead))).reshape(-1, 3)
    return [
        Case(int(own[1]), own[:1], 1 - s.confidence, (), int(own[2]), s.instead_confidence)
        for s, own in zip(found, ids, strict=True)
    ]


_WORK = {"groups": _groups, "gaps": _gaps, "suspects": _suspects}


def ids_of(pipeline: Pipeline, *names: str) -> Ints:
    return pipeline.connection.terms.find(map(pipeline.connection.expand, names))


def cases(editions: Editions, edition: Edition, view: str, *, renew: bool = True) -> list[Case]:
    """Without the individuals that have had a verdict since the model was made."""
    found, since = editions.of_model(edition, _WORK[view], renew=renew)
    if not since or not found:
        return found
    sizes = [len(case.members) for case in found]
    is_decided = np.isin(concat([case.members for case in found]), since.columns()[0])
    found = list(found)
    for place in np.unique(np.repeat(np.arange(len(found)), sizes)[is_decided]).tolist():
        members = found[place].members
        found[place] = replace(found[place], members=members[~np.isin(members, since.columns()[0])])
    return [case for case in found if len(case.members)]


def number(given: Mapping[str, str], name: str, default: float) -> float:
    try:
        if 0 <= (value := float(given.get(name) or default)) < 1 << 53:
            return value
    except ValueError:
        pass
    raise RequestError(f"The parameter {name} must be a number from 0 on.", 400)


def page(frame: pl.DataFrame, given: Mapping[str, str]) -> tuple[pl.DataFrame, str | None]:
    """Of rows in the order of falling `worth` and rising `key`: those wanted, and the cursor to the rest."""
    if given.get("after"):
        try:
            worth, key = json.loads(given["after"])
            is_later = (pl.col("worth") < float(worth)) | (
                (pl.col("worth") == float(worth)) & (pl.col("key") > str(key))
            )
        except (ValueError, TypeError, RecursionError):
            raise RequestError("The parameter after must be a cursor that the server gave.", 400) from None
        frame = frame.filter(is_later)
    shown = frame.sort(-pl.col("worth"), "key")[: max(int(number(given, "limit", 50)), 1)]
    return shown, json.dumps([shown["worth"][-1], shown["key"][-1]]) if len(frame) > len(shown) else None


def queue(editions: Editions, edition: Edition, view: str, given: Mapping[str, str]) -> dict[str, Any]:
    pipeline, terms = edition.pipeline, edition.pipeline.connection.terms
    classes, least = [given["class"]] if given.get("class") else [], number(given, "min", 0)
    found: list[Case] = []
    if view in ("predictions", "audit"):
        guesses = _guesses(pipeline, view, classes, least)
        firsts, kinds, confidences = guesses.individuals, guesses.classes, guesses.values
        worth = _worth(pipeline, guesses, given.get("order") or "confidence")
    else:
        found = cases(editions, edition, view)
        found = groups.chosen(pipeline, found, classes, least) if view == "groups" else found
        firsts, kinds = ints([case.members[0] for case in found]), ints([case.cls for case in found])
        confidences = np.array([case.confidence for case in found], float)
        worth = confidences + [len(case.members) for case in found]
    keys = terms.values(firsts) + " " + terms.values(kinds)
    if view == "audit":  # in no order, or the estimate would be biased until the last verdict
        worth = checksums(keys).astype(float)
    shown, cursor = page(pl.DataFrame({"worth": worth, "key": keys}).with_row_index("row"), given)
    rows, items = ints(shown["row"]), []
    names = named(pipeline, concat([firsts[rows], kinds[rows]]))
    for row, key, first, cls in zip(rows.tolist(), shown["key"], names, names[len(rows) :], strict=False):
        item = {"key": key, "title": first.name, "note": cls.name, "confidence": float(confidences[row])}
        if view == "gaps":
            item |= {"title": f"{count(len(found[row].members), 'individual')} like {first.name}"}
            item |= {"note": "; ".join(found[row].shared)}
        elif view == "groups" and len(found[row].members) > 1:
            item |= {"title": f"{len(found[row].members):,} × {cls.name}", "note": f"like {first.name}"}
        elif view != "groups":
            item |= {"note": f"not a {cls.name}?"} if view == "suspects" else {}
            item |= {"members": [asdict(first)], "class": asdict(cls)}
        items.append(item)
    content: dict[str, Any] = {"items": items, "next": cursor, "total": len(keys)}
    if view == "audit":
        content["audit"] = asdict(audit.measure(pipeline))
    elif view in ("groups", "predictions"):
        content["classes"] = _classes(pipeline, least)
    return content


def _guesses(pipeline: Pipeline, view: str, classes: list[str], least: float) -> Guesses:
    connection = pipeline.connection
    if view == "predictions":
        return listing.select(connection, classes, min_confidence=least)
    guesses = published(connection.dataset[v.PREDICTED], connection.terms)
    return guesses[among(guesses.pairs, drawn(connection).pairs)]


def _worth(pipeline: Pipeline, guesses: Guesses, order: str) -> Any:
    require_choice("order", order, ORDERS)
    if order == "ask":
        return worth_asking(guesses, listing.by_text(pipeline.connection, guesses), pipeline.dossiers())
    return guesses.values


def _classes(pipeline: Pipeline, least: float) -> list[dict[str, Any]]:
    """Each with what `kpreason predictions --class` lists."""
    classes, counts, means = listing.select(pipeline.connection, min_confidence=least, all_classes=True).by_class()
    rows = zip(named(pipeline, classes), counts.tolist(), means.tolist(), strict=True)
    found = [{"iri": cls.iri, "name": cls.name, "predictions": n, "precision": p} for cls, n, p in rows]
    return sorted(found, key=lambda row: (-row["predictions"], row["name"]))
