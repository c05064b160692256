"""The lists that a curator works through. A page of one starts after a cursor, so deciding rows skips none."""

import json
import threading
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from kpreason.curation import audit, groups, listing
from kpreason.curation.gaps import find_gaps
from kpreason.curation.suspects import find_suspects
from kpreason.curation.verdicts import not_kept
from kpreason.curator import SUSPICION
from kpreason.model import vocabulary as v
from kpreason.model.arrays import Ints, concat, ints, numbered
from kpreason.model.errors import RequestError
from kpreason.model.facts import Facts
from kpreason.model.tables import count
from kpreason.model.terms import Terms, checksums
from kpreason.runs.run import Run

VIEWS = ("groups", "predictions", "gaps", "suspects", "audit")


@dataclass(frozen=True)
class Case(groups.Crowd):
    """Something to decide. For a gap, `cls` is the parent."""

    shared: tuple[str, ...] = ()
    instead: int | None = None
    instead_confidence: float = 0.0


def _groups(run: Run) -> list[Case]:
    return [Case(**vars(crowd)) for crowd in groups.crowds(run)]


def _gaps(run: Run) -> list[Case]:
    found, ids = find_gaps(run) if run.model is not None and run.dataset.asserted else [], run.terms.of_values
    return [Case(*ids([gap.property, gap.parent]).tolist(), ids(gap.members), 0, tuple(gap.evidence)) for gap in found]  # type: ignore[call-arg]


def _suspects(run: Run) -> list[Case]:
    found = not_kept(run, find_suspects(run, SUSPICION)) if run.dataset.asserted else []
    ids = run.terms.of_values(term for s in found for term in (s.property, s.asserted, s.individual, s.instead))
    return [
        Case(p, cls, ints([x]), 1 - s.confidence, (), instead, s.instead_confidence)
        for s, (p, cls, x, instead) in zip(found, ids.reshape(-1, 4).tolist(), strict=True)
    ]


_WORK = {"groups": _groups, "gaps": _gaps, "suspects": _suspects}


class Cases:
    """They are costly, and so are kept for as long as their model."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[Terms, str, Facts, list[Case]]] = {}
        self._working = {view: threading.Lock() for view in _WORK}

    def of(self, run: Run, view: str, *, renew: bool = True) -> list[Case]:
        """Less those that have had a verdict since. With `renew`, they are found again for a new model."""
        decided = run.dataset.verdicts.triples
        if renew or view not in self._kept or self._kept[view][0] is not run.terms:
            with self._working[view]:
                kept = self._kept.get(view)
                if kept is None or kept[:2] != (run.terms, run.model_key) or kept[2] - decided:
                    self._kept[view] = run.terms, run.model_key, decided, _WORK[view](run)
        _, _, then, found = self._kept[view]
        run.terms.catch_up()
        return _undecided(found, decided - then)


def _undecided(found: list[Case], since: Facts) -> list[Case]:
    if not since or not found:
        return found
    sizes = [len(case.members) for case in found]
    is_decided = np.isin(concat([case.members for case in found]), since.columns()[0])
    found = list(found)
    for place in np.unique(np.repeat(np.arange(len(found)), sizes)[is_decided]).tolist():
        case = found[place]
        found[place] = replace(case, members=case.members[~np.isin(case.members, since[case.predicate].columns[0])])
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


def queue(cases: Cases, run: Run, view: str, given: Mapping[str, str]) -> dict[str, Any]:
    classes, least = [given["class"]] if given.get("class") else [], number(given, "min", 0)
    found: list[Case] = []
    if view == "audit":  # in no order, or the estimate would be biased until the last verdict
        triples = audit.waiting(run)
        worth = checksums(triples.keys(run)).astype(float)
    elif view == "predictions":
        triples = listing.select(run, classes, min_confidence=least).in_text_order(run)
        worth = listing.worth(run, triples, given.get("order") or "confidence")
    else:
        found = groups.chosen(run, cases.of(run, view), classes, least) if view == "groups" else cases.of(run, view)
        firsts, properties, kinds = (
            ints([(case.members[0], case.predicate, case.cls) for case in found]).reshape(-1, 3).T
        )
        triples = listing.Listing(firsts, properties, kinds, np.array([case.confidence for case in found], float))
        worth = triples.confidences + [len(case.members) for case in found]
    shown, cursor = page(pl.DataFrame({"worth": worth, "key": triples.keys(run)}).with_row_index("row"), given)
    rows, items = ints(shown["row"]), []
    columns = (terms_of(run, ids[rows]) for ids in (triples.individuals, triples.properties, triples.classes))
    for row, key, first, property, cls in zip(rows.tolist(), shown["key"], *columns, strict=True):
        what = cls["name"] if property["iri"] == v.RDF + "type" else f"{property['name']} {cls['name']}"
        item = {"key": key, "title": first["name"], "note": what, "confidence": float(triples.confidences[row])}
        item["property"] = property
        if view == "gaps":
            item |= {"title": f"{count(len(found[row].members), 'individual')} like {first['name']}"}
            item |= {"note": "; ".join(found[row].shared)}
        elif view == "groups" and len(found[row].members) > 1:
            item |= {"title": f"{len(found[row].members):,} × {what}", "note": f"like {first['name']}"}
        elif view != "groups":
            item |= {"note": f"not {'a ' * (what == cls['name'])}{what}?"} if view == "suspects" else {}
            item |= {"members": [first], "class": cls}
        items.append(item)
    content: dict[str, Any] = {"items": items, "next": cursor, "total": len(triples)}
    if view == "audit":
        content["audit"] = asdict(audit.measure(run))
    elif view in ("groups", "predictions"):
        content["classes"] = _classes(run, least)
    return content


def terms_of(run: Run, ids: Ints) -> list[dict[str, Any]]:
    """As the page shows them, and sends them back. The `iri` of a literal is its N-Triples form."""
    return [{"iri": iri, "name": name} for iri, name in zip(run.terms.values(ids), run.names.short(ids), strict=True)]


def _classes(run: Run, least: float) -> list[dict[str, Any]]:
    """Each with what `kpreason predictions --class` lists."""
    found = listing.select(run, min_confidence=least, all_classes=True)
    classes, number = numbered(found.classes)
    counts = np.bincount(number)
    rows = zip(
        terms_of(run, classes), counts.tolist(), (np.bincount(number, found.confidences) / counts).tolist(), strict=True
    )
    listed = [cls | {"predictions": n, "precision": p} for cls, n, p in rows]
    return sorted(listed, key=lambda row: (-row["predictions"], row["name"]))
