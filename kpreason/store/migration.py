"""From format 1, in which a rejection knew no property, and the sources had files of their own.

The logbook and the store are each migrated in one transaction, and neither needs the other to have been.
"""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyoxigraph as ox

from kpreason.compute.arrays import concat
from kpreason.model import vocabulary as v
from kpreason.model.dataset import Change, Dataset
from kpreason.model.errors import StoreError
from kpreason.model.facts import Facts, Relation
from kpreason.model.membership import Target
from kpreason.model.paths import transitive_closure
from kpreason.model.progress import log
from kpreason.model.verdicts import Verdicts, without_verdicts
from kpreason.store.cache import load_datasets
from kpreason.store.connection import Connection
from kpreason.store.history import Action
from kpreason.store.logbook import SCHEMA, Logbook
from kpreason.store.meta import FORMAT_VERSION, short_hash
from kpreason.store.nquads import QuadTable, as_lines
from kpreason.store.provenance import Provenance, Source
from kpreason.store.snapshot import Snapshot

Clashes = Callable[[Snapshot], int]
"""How many contradictions it has."""
_FILES = ("sources.next.npz", "inserted.nq", "sources.npz")
_VERDICT_LINE = re.compile(rb"(?m)^.* <urn:kpreason:decisions> \.\n")


def is_due(snapshot: Snapshot, logbook: Logbook) -> bool:
    has_files = logbook.file and any(logbook.file.with_name(name).exists() for name in _FILES)
    return bool(snapshot.meta.version == 1 or has_files or logbook.rows("PRAGMA user_version") == [(0,)])


def migrate(
    connection: Connection, old: Snapshot, targets: Sequence[Target], clashes: Clashes, *, must_write: bool
) -> Snapshot:
    """A reader who cannot write gets it all in memory."""
    new, logbook = _upgraded(old, targets) if old.meta.version == 1 else old, connection.logbook
    if is_due(new, logbook) and logbook.file:
        try:
            _migrate_logbook(connection, old, new, targets, clashes)
            for name in (*_FILES, "name"):
                logbook.file.with_name(name).unlink(missing_ok=True)
            for statement in ("PRAGMA auto_vacuum = FULL", "VACUUM"):  # so that it shrinks, as a new one does
                logbook.rows(statement)
        except (StoreError, OSError) as error:
            if must_write:
                raise StoreError(f"Cannot bring {old.place.name} to format {FORMAT_VERSION}: {error}") from None
            logbook.leave_the_disk()
            _migrate_logbook(connection, old, new, targets, clashes)
    if new is old:
        return old
    salts = dict(old.meta.salts)
    for source in connection.provenance.sources():
        salts.pop(short_hash(source.digest), None)
        if salt := salts.pop(short_hash(f"file {source.path}"), ""):
            salts[short_hash(source.path)] = salt
    new = replace(new, meta=replace(new.meta, salts={key: salt for key, salt in salts.items() if salt}))
    try:
        return connection.write(new, is_durable=True) if must_write or not old.place.is_remote else new
    except StoreError:
        if must_write:
            raise
        return new


def _upgraded(old: Snapshot, targets: Sequence[Target]) -> Snapshot:
    pairs = old.terms.encode(term for x, _, cls in old.meta.drawn for term in (x, cls)).reshape(-1, 2).T
    drawn = sorted(tuple(old.terms[term] for term in t) for t in _triples(old, Relation.of(*pairs), targets))
    new = old.with_graph(v.DECISIONS, upgraded_verdicts(old, old.dataset[v.DECISIONS], targets))
    return replace(new, meta=replace(old.meta, drawn=tuple(drawn), version=FORMAT_VERSION))


def _triples(snapshot: Snapshot, pairs: Relation, targets: Sequence[Target]) -> Facts:
    """Each pair with rdf:type and every target that has such values, or else with all targets, as it held for each."""
    found, left = Facts(), pairs
    for p in {v.TYPE, *(target.predicate for target in targets)}:
        is_used = snapshot.terms.mask(concat([facts[p].columns[1] for facts in snapshot.dataset.graphs.values()]))
        found |= Facts({p: Relation(pairs.pairs[is_used[pairs.columns[1]]])})
        left -= found[p]
    return found | Facts({target.predicate: left for target in targets})


def upgraded_verdicts(old: Snapshot, graph: Facts, targets: Sequence[Target]) -> Facts:
    """`kp:decisions`, or a part of it, as format 2 has it."""
    (marker,) = old.terms.encode([f"<{v.KP}removedProperty>"]).tolist()
    found = Verdicts.read(graph.without([marker]))
    pairs, (individuals, properties) = found.removed[v.TYPE], (graph | old.dataset[v.DECISIONS])[marker].columns
    owners, classes = pairs.follow(individuals)
    removed = old.dataset.stated(found.removed | Facts.of(individuals[owners], properties[owners], classes))
    removed |= _triples(old, pairs - Relation.of(*removed.columns()[::2]), targets)
    rejected = _triples(old, found.rejected[v.TYPE], targets)
    return Verdicts(found.accepted, rejected - found.accepted, removed - found.accepted).graph(old.terms)


def _migrate_logbook(
    connection: Connection, old: Snapshot, new: Snapshot, targets: Sequence[Target], clashes: Clashes
) -> None:
    history, terms, graph = connection.history, old.terms, new.dataset[v.DECISIONS]
    telling = rb"kpreason:removedProperty" if list(targets) == [Target()] else rb"kpreason:(notA|removed)"

    def read(text: bytes) -> Facts:
        return QuadTable.of_lines(text).coded(terms)[v.DECISIONS]

    def note(number: int, *change: Facts) -> None:
        sides = (as_lines(Dataset({v.DECISIONS: side}), terms) for side in change)
        connection.logbook.rows("UPDATE actions SET removed = ?, added = ? WHERE number = ?", *sides, number)

    with connection.logbook.transaction() as database:
        is_old = database.execute("PRAGMA user_version").fetchone() == (0,)
        for statement in SCHEMA.split(";"):
            database.execute(statement)
        if connection.logbook.file and not database.execute("SELECT 1 FROM sources").fetchone():
            _import_sources(connection, connection.logbook.file.parent, new)
        if not is_old:
            return
        for number, effect in history.changes("TRUE").items():
            if re.search(telling, effect.removed + effect.added):
                note(number, *(upgraded_verdicts(old, read(side), targets) for side in (effect.removed, effect.added)))
        pending = "SELECT number, undoes, request FROM actions WHERE state = 'pending' AND added IS NULL ORDER BY 1"
        for number, undoes, request in database.execute(pending).fetchall():
            if undoes:
                effect = history.effect(undoes)
                before, graph = graph, (graph - read(effect.added)) | read(effect.removed)
            else:
                before, graph = graph, _carried_out(new.with_graph(v.DECISIONS, graph), json.loads(request), targets)
            if clashes(new.with_graph(v.DECISIONS, graph)) > clashes(new.with_graph(v.DECISIONS, before)):
                graph, problem = before, "It contradicts the ontology."
                database.execute(
                    "UPDATE actions SET state = 'refused', problem = ? WHERE number = ?", (problem, number)
                )
                log.warning("Action %d of the history was waiting, and is refused. %s", number, problem)
            note(number, before - graph, graph - before)
        for number, effect in history.writes().items():
            gone, given = (upgraded_verdicts(old, read(side), targets) for side in (effect.removed, effect.added))
            if gone or given:
                state = replace(new.with_graph(v.DECISIONS, graph), version=1 << 62)
                graph = without_verdicts(graph - gone, Verdicts.read(given).triples) | given
                history.record(Action(), state, state.dataset.with_graph(v.DECISIONS, graph))
                rest = (_VERDICT_LINE.sub(b"", side) for side in (effect.removed, effect.added))
                database.execute("UPDATE writes SET removed = ?, added = ? WHERE number = ?", (*rest, number))


def _carried_out(snapshot: Snapshot, request: Mapping[str, Any], targets: Sequence[Target]) -> Facts:
    """`kp:decisions` after an action of the review page that was acknowledged, and not yet worked out."""
    dataset, terms = snapshot.dataset, snapshot.terms

    known = dataset[v.PREDICTED] | dataset.asserted | dataset[v.INFERRED] | dataset.rejected

    def triples(rows: Iterable[Sequence[str]]) -> Facts:
        """Each row is an individual, the value that tells its property, and last the value that is meant."""
        found = []
        for x, like, value in (terms.encode([row[0], row[1], row[-1]]).tolist() for row in rows):
            ranks = {
                t.predicate: ((x, t.predicate, like) in known, len(known[t.predicate].subjects(like))) for t in targets
            }
            found.append((x, max(ranks, key=ranks.__getitem__), value))
        return Facts.from_triples(found)

    def is_narrower(right: str, wrong: str) -> bool:
        ids = terms.encode([right, wrong])
        return any(transitive_closure(dataset.asserted[t.hierarchy]).holds(ids[0], ids[1])[0] for t in targets)

    parents = {iri: parent for iri, _, parent in request["define"]}
    accepted = triples([*((x, parents.get(cls, cls), cls) for x, cls in request["accept"]), *request["correct"]])
    wrong = [(x, wrong) for x, wrong, right in request["correct"] if not is_narrower(right, wrong)]
    denied = triples([*request["reject"], *request["remove"], *wrong])
    for iri, label, parent in request["define"]:
        cls, text, above = terms.encode([iri, str(ox.Literal(label)), parent]).tolist()
        hierarchy = next((t.hierarchy for t in targets if len(accepted[t.predicate])), v.SUBCLASS_OF)
        about = [(v.TYPE, v.CLASS), (v.LABEL, text), *([(hierarchy, above)] if parent and above != v.THING else [])]
        accepted |= Facts.from_triples((cls, p, value) for p, value in about)
    given = Verdicts(accepted, denied - dataset.stated(denied), dataset.stated(denied))
    return without_verdicts(dataset[v.DECISIONS], given.triples | triples(request["retract"])) | given.graph(terms)


def _import_sources(connection: Connection, folder: Path, snapshot: Snapshot) -> None:
    sources, inserted, terms = [], Dataset(), snapshot.terms
    for file in ("sources.npz", "sources.next.npz"):
        saved = load_datasets(folder / file, terms) or {}
        for name in (name for name in saved if not name.startswith("spelt ")):
            header = json.loads(name.partition(" ")[2]) if name[0].isdecimal() else {"path": name, "is_followed": True}
            spelt, is_unsure = saved.get(f"spelt {name}", Dataset()), (folder / "sources.next.npz").exists()
            sources.append(Source(**header, quads=saved[name], spelt=spelt, is_unsure=is_unsure))
    if (folder / "inserted.nq").exists():
        whole = re.findall(rb"(?m)^.* \.\n", (folder / "inserted.nq").read_bytes())
        inserted = QuadTable.of_lines(b"".join(whole)).coded(terms) & snapshot.dataset
    if (folder / "name").exists():
        connection.logbook.rows("UPDATE name SET name = ?", (folder / "name").read_text("ascii"))
    with Provenance(connection.logbook, terms).writing(sources, Change(inserted), is_atomic=True):
        pass
