"""Carrying an update's operations out on a session's dataset."""

from hashlib import sha256

from kpreason.model import vocabulary as v
from kpreason.model.arrays import ints
from kpreason.model.dataset import Change, Dataset
from kpreason.model.errors import ForbiddenError, InputError
from kpreason.store.connection import Connection
from kpreason.store.nquads import QuadTable
from kpreason.store.sparql.updates import Effect, Management


def change_of(step: Effect | Management, connection: Connection) -> Change:
    """Only the user's graphs and the verdicts change; the derived graphs follow by themselves."""
    change = _coded(step, connection) if isinstance(step, Effect) else _managed(step, connection)
    touched = {*change.added.graphs, *change.removed.graphs, *change.created, *change.dropped} & v.OWN_GRAPHS
    if touched and not (isinstance(step, Effect) and step.is_sweeping):
        raise ForbiddenError(
            f"Only kpreason writes to {', '.join(sorted(map(connection.show, touched)))}. Change the asserted triples, "
            "accept or reject a prediction, or run: kpreason clear"
        )
    return Change(change.added.without(touched), change.removed.without(touched), change.created, change.dropped)


def _coded(effect: Effect, connection: Connection) -> Change:
    terms, table = connection.terms, QuadTable.of_lines(effect.added)
    # New blank nodes get labels like those of loaded ones, which last through an export and a load. Each follows from
    # Oxigraph's random label, so that carrying an effect out twice adds nothing.
    blank = ints(table.texts.str.starts_with("_").arg_true())
    fresh = blank[terms.find(table.texts.gather(blank)) < 0] if len(blank) else blank
    labels = [f"_:b{sha256(label.encode()).hexdigest()[:16]}" for label in table.texts.gather(fresh)]
    added = table.with_texts(fresh, labels).coded(terms)
    return Change(added, QuadTable.of_lines(effect.removed).coded(terms) - added if effect.removed else Dataset())


def _managed(step: Management, connection: Connection) -> Change:
    dataset, verb, existing = connection.dataset, step.verb, connection.graph_names()
    if step.graphs[0] in ("NAMED", "ALL"):
        named = frozenset(connection.terms.encode(existing).tolist()) - v.OWN_GRAPHS
        removed = dataset.only([*named, *([v.DEFAULT_GRAPH] if step.graphs[0] == "ALL" else [])])
        return Change(removed=removed, dropped=named if verb == "DROP" else frozenset())

    ids = connection.terms.encode(step.graphs).tolist()
    source, target, exists = ids[0], ids[-1], step.graphs[0] in {"", *existing}
    if len(ids) == 2 and source == target:
        return Change()
    if exists == (verb == "CREATE") and (verb != "ADD" and source not in v.OWN_GRAPHS):
        if step.is_silent:
            return Change()
        problem = "exists already" if exists else "does not exist"
        raise InputError(f"{verb} failed: the graph {connection.show(source)} {problem}. {verb} SILENT would go on.")
    named = frozenset([source]) - {v.DEFAULT_GRAPH}
    if verb == "CREATE":
        return Change(created=named)
    added = Dataset({target: dataset[source]}) if len(ids) == 2 else Dataset()
    emptied = {"ADD": [], "COPY": [target], "MOVE": [source, target]}.get(verb, [source])
    return Change(added, dataset.only(emptied) - added, dropped=named if verb in ("DROP", "MOVE") else frozenset())
