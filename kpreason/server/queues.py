"""The lists that a curator works through."""

import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cache, partial
from typing import Any

import numpy as np
import polars as pl

from kpreason.compute import arrays
from kpreason.compute.arrays import Floats, Ints, concat, distinct, ints
from kpreason.curation import audit, groups, listing
from kpreason.curation.gaps import find_gaps
from kpreason.curation.suspects import find_suspects
from kpreason.curation.verdicts import not_kept
from kpreason.curator import SUSPICION
from kpreason.model.errors import RequestError
from kpreason.model.facts import Facts
from kpreason.model.terms import Kind, Terms, checksums
from kpreason.runs.run import Run

VIEWS = ("groups", "predictions", "gaps", "suspects", "audit")
_LEAST_SUSPICION = 0.01
Given = Mapping[str, str]
Content = dict[str, Any]


@dataclass(frozen=True)
class Case(groups.Crowd):
    """Something to decide. For a gap, `cls` is the parent."""

    shared: tuple[str, ...] = ()
    instead: int | None = None
    instead_confidence: float = 0.0


def _groups(run: Run) -> list[Case]:
    return [Case(**vars(crowd)) for crowd in groups.crowds(run)]


def _gaps(run: Run) -> list[Case]:
    cases = []
    for gap in find_gaps(run) if run.model is not None and run.dataset.asserted else []:
        p, parent, *members = run.terms.of_values([gap.property, gap.parent, *gap.members]).tolist()
        cases.append(Case(p, parent, ints(members), np.zeros(len(members)), tuple(gap.evidence)))
    return cases


def _suspects(run: Run) -> list[Case]:
    found = not_kept(run, find_suspects(run, _LEAST_SUSPICION)) if run.dataset.asserted else []
    ids = run.terms.of_values(term for s in found for term in (s.property, s.asserted, s.individual, s.instead))
    return [
        Case(p, cls, ints([x]), np.array([1 - s.confidence]), (), instead, s.instead_confidence)
        for s, (p, cls, x, instead) in zip(found, ids.reshape(-1, 4).tolist(), strict=True)
    ]


_WORK = {"groups": _groups, "gaps": _gaps, "suspects": _suspects}


class Cases:
    """They are costly, and so are kept for as long as their model."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[Terms, str, Facts, list[Case]]] = {}
        self._working = {view: threading.Lock() for view in _WORK}

    def are_current(self, run: Run, view: str) -> bool:
        kept = self._kept.get(view)
        return kept is not None and kept[:2] == (run.terms, _key(run)) and not kept[2] - run.dataset.verdicts.triples

    def of(self, run: Run, view: str, *, renew: bool = True) -> list[Case]:
        """Less those that have had a verdict since. With `renew`, they are found again for a new model."""
        decided = run.dataset.verdicts.triples
        if renew or view not in self._kept or self._kept[view][0] is not run.terms:
            with self._working[view]:
                if not self.are_current(run, view):
                    self._kept[view] = run.terms, _key(run), decided, _WORK[view](run)
        _, _, then, found = self._kept[view]
        run.terms.catch_up()
        return _undecided(found, decided - then)


def _key(run: Run) -> str:
    return f"{run.model_key} {run.predicting}"


def _undecided(found: list[Case], since: Facts) -> list[Case]:
    if not since or not found:
        return found
    sizes = [len(case.members) for case in found]
    is_decided = np.isin(concat([case.members for case in found]), since.columns()[0])
    found = list(found)
    for place in np.unique(np.repeat(np.arange(len(found)), sizes)[is_decided]).tolist():
        case = found[place]
        found[place] = case.only(~np.isin(case.members, since[case.predicate].columns[0]))
    return [case for case in found if len(case.members)]


def number(given: Given, name: str, default: float) -> float:
    try:
        if 0 <= (value := float(given.get(name) or default)) < 1 << 53:
            return value
    except ValueError:
        pass
    raise RequestError(f"The parameter {name} must be a number from 0 on.", 400)


def limit(given: Given) -> int:
    return int(number(given, "limit", 50))


def filters(given: Given, view: str = "") -> tuple[list[str], float]:
    return [given["class"]] if given.get("class") else [], number(given, "min", SUSPICION * (view == "suspects"))


def queue(cases: Cases, run: Run, view: str, given: Given) -> Content:
    (classes, least), content = filters(given), Content()
    if view == "audit":  # in no order, or the estimate would be biased until the last verdict
        found = audit.waiting(run).in_text_order(run)
        rows = [[row] for row in np.argsort(checksums(found.keys(run)), kind="stable").tolist()]
        content["audit"] = asdict(audit.measure(run))
    elif view == "predictions":  # a row for each record, with all its values
        found = listing.select(run, classes, min_confidence=least).in_text_order(run)
        order = np.argsort(-listing.worth(run, found, given.get("order") or "confidence"), kind="stable")
        frame = pl.DataFrame({"row": order, "x": found.individuals[order], "p": found.properties[order]})
        rows = frame.group_by("x", "p", maintain_order=True).agg("row")["row"].to_list()
        content["individuals"] = len(distinct(found.individuals))
        every = listing.select(run, min_confidence=least, all_classes=True)
        content["classes"] = _menu(run, {c: [every.confidences[at]] for c, at in arrays.groups(every.classes)})
    else:
        return _of_cases(run, cases.of(run, view), view, given)
    shown = rows[: limit(given)]
    items = items_of(run, found[ints([row for own in shown for row in own])], list(map(len, shown)))
    return content | {"items": items, "total": len(rows), "predictions": len(found)}


def _of_cases(run: Run, found: Sequence[Case], view: str, given: Given) -> Content:
    (classes, least), content = filters(given, view), Content()
    if view == "suspects":
        found = [case for case in found if case.confidences[0] >= least]
    if view == "groups":
        under, supers = defaultdict(list), cache(partial(listing.superclasses, run))
        for case in groups.chosen(run, found, (), least):
            above = supers(case.predicate).objects(case.cls)
            for cls in {case.cls, *above[run.terms.kinds[above] == Kind.IRI].tolist()}:
                under[cls].append(case.confidences)
        content["classes"] = _menu(run, under)
        found = groups.chosen(run, found, classes, least)
        content["predictions"] = sum(len(case.members) for case in found)
    shown = found[: limit(given)]
    columns = ints([(case.members[0], case.predicate, case.cls) for case in shown]).reshape(-1, 3).T
    firsts = listing.Listing(*columns, np.array([case.confidence for case in shown], float))  # type: ignore[call-arg]
    items = items_of(run, firsts, [1] * len(shown))
    for item, case in zip(items, shown, strict=True):
        item |= {"size": len(case.members), "shared": case.shared}
    return content | {"items": items, "total": len(found)}


def items_of(run: Run, found: listing.Listing, sizes: list[int]) -> list[Content]:
    """Each of so many triples, which share their individual and their property."""
    members, properties, keys = terms_of(run, found.individuals), terms_of(run, found.properties), found.keys(run)
    values = values_of(run, found.properties, found.classes, found.confidences.tolist())
    return [
        {"key": keys[at], "members": [members[at]], "property": properties[at], "values": values[at : at + size]}
        for at, size in zip(np.cumsum([0, *sizes]).tolist(), sizes, strict=False)
    ]


def terms_of(run: Run, ids: Ints) -> list[Content]:
    """As the page shows them, and sends them back. The `iri` of a literal is its N-Triples form."""
    return [{"iri": iri, "name": name} for iri, name in zip(run.terms.values(ids), run.names.apart(ids), strict=True)]


def values_of(run: Run, properties: Ints | int, ids: Ints, confidences: Sequence[float]) -> list[Content]:
    """Each with the names of the broader values, the broadest first."""
    properties, lines = np.broadcast_to(properties, ids.shape), dict[tuple[int, int], Ints]()
    for p in distinct(properties).tolist():
        own = distinct(ids[properties == p])
        lines |= dict(zip(((p, c) for c in own.tolist()), listing.paths(run, p, own), strict=True))
    every = distinct(concat(list(lines.values())))
    terms = dict(zip(every.tolist(), terms_of(run, every), strict=True))
    return [
        terms[c] | {"above": [terms[broad]["name"] for broad in lines[p, c][:-1]], "confidence": round(confidence, 3)}
        for p, c, confidence in zip(properties.tolist(), ids.tolist(), confidences, strict=True)
    ]


def name_values(run: Run, things: Sequence[Content], only: int | None = None) -> None:
    """Where several properties are completed, the `classes` of each thing become its values under each one's name."""
    if len(run.targets) < 2:
        return
    for thing in (own for own in things if own["iri"]):
        x, thing["classes"] = run.terms.of_values([thing["iri"]]), []
        for p in (target.predicate for target in run.targets if only in (None, target.predicate)):
            values = run.dataset.asserted[p].objects(x)
            name, *names = run.names.apart(np.append(p, values[run.terms.kinds[values] != Kind.BLANK]))
            thing["classes"] += [f"{name} {', '.join(sorted(names))}"] * bool(names)


def _menu(run: Run, counts: Mapping[int, Sequence[Floats]]) -> list[Content]:
    """From the confidences of what choosing each class would list."""
    values = map(np.concatenate, counts.values())
    rows = zip(terms_of(run, ints(list(counts))), values, strict=True)
    listed = [cls | {"predictions": len(own), "precision": float(own.mean())} for cls, own in rows]
    return sorted(listed, key=lambda row: (-row["predictions"], row["name"]))
