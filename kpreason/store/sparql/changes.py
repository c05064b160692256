"""Carrying an update's operations out on a snapshot."""

from collections.abc import Callable
from dataclasses import replace
from hashlib import sha256

from kpreason.compute.arrays import ints
from kpreason.model import vocabulary as v
from kpreason.model.dataset import Change, Dataset
from kpreason.model.errors import ForbiddenError, InputError
from kpreason.model.terms import Terms
from kpreason.store.nquads import QuadTable
from kpreason.store.snapshot import Snapshot
from kpreason.store.sparql.updates import Effect, Management


def change_of(step: Effect | Management, snapshot: Snapshot, graph_names: Callable[[], set[str]] = set) -> Change:
    """Only the user's graphs change, and the verdicts where they are meant. The derived graphs follow by themselves."""
    if isinstance(step, Effect):
        change, spared = _coded(step, snapshot.terms), step.spared
    else:
        change, spared = _managed(step, snapshot, graph_names()), frozenset()
    if (
        touched := {*change.added.graphs, *change.removed.graphs, *change.created, *change.dropped}
        & v.OWN_GRAPHS - spared
    ):
        raise ForbiddenError(
            f"Only kpreason writes to {', '.join(sorted(map(snapshot.show, touched)))}. Change the asserted triples, "
            "accept or reject a prediction, or run: kpreason clear"
        )
    return replace(change, added=change.added.without(spared), removed=change.removed.without(spared))


def _coded(effect: Effect, terms: Terms) -> Change:
    table, split = QuadTable.of_lines(effect.added + effect.spelt), effect.added.count(b"\n")
    # New blank nodes get labels like those of loaded ones, which last through an export and a load. Each follows from
    # Oxigraph's random label, so that carrying an effect out twice adds nothing.
    if b"_:" in effect.added:
        blank = ints(table.texts.str.starts_with("_").arg_true())
        fresh = blank[terms.find(table.texts.gather(blank)) < 0]
        labels = [f"_:b{sha256(label.encode()).hexdigest()[:16]}" for label in table.texts.gather(fresh)]
        table = table.with_texts(fresh, labels)
    (added, _), (spelt, _) = table.coded_apart([split, len(table) - split], terms)
    removed = QuadTable.of_lines(effect.removed).coded(terms) - added if effect.removed else Dataset()
    return Change(added, removed, spelt=spelt)


def _managed(step: Management, snapshot: Snapshot, existing: set[str]) -> Change:
    dataset, verb = snapshot.dataset, step.verb
    if step.graphs[0] in ("NAMED", "ALL"):
        spared = v.OWN_GRAPHS | ({v.DECISIONS} if step.graphs[0] == "NAMED" else set())
        named = frozenset(snapshot.terms.encode(existing).tolist()) - spared
        removed = dataset.only([*named, *([v.DEFAULT_GRAPH] if step.graphs[0] == "ALL" else [])])
        return Change(removed=removed, dropped=named if verb == "DROP" else frozenset())

    ids = snapshot.terms.encode(step.graphs).tolist()
    source, target, exists = ids[0], ids[-1], step.graphs[0] in {"", *existing}
    if len(ids) == 2 and source == target:
        return Change()
    if exists == (verb == "CREATE") and (verb != "ADD" and source not in v.OWN_GRAPHS):
        if step.is_silent:
            return Change()
        problem = "exists already" if exists else "does not exist"
        raise InputError(f"{verb} failed: the graph {snapshot.show(source)} {problem}. {verb} SILENT would go on.")
    named = frozenset([source]) - {v.DEFAULT_GRAPH}
    if verb == "CREATE":
        return Change(created=named)
    added = Dataset({target: dataset[source]}) if len(ids) == 2 else Dataset()
    emptied = {"ADD": [], "COPY": [target], "MOVE": [source, target]}.get(verb, [source])
    return Change(added, dataset.only(emptied) - added, dropped=named if verb in ("DROP", "MOVE") else frozenset())
