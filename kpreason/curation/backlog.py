"""Carrying out what waits in the logbook. It leaves the logbook only once the store has it for good."""

from collections.abc import Iterator, Sequence

from kpreason.curation.verdicts import Verdicts, Veto, decide
from kpreason.model import vocabulary as v
from kpreason.model.dataset import Dataset
from kpreason.model.errors import ConflictError, StoreError
from kpreason.model.facts import Facts
from kpreason.runs.pipeline import Pipeline
from kpreason.store.connection import Connection
from kpreason.store.history import as_text, from_text
from kpreason.store.logbook import Action
from kpreason.store.sparql.changes import change_of
from kpreason.store.sparql.updates import Effect, merged

Waiting = tuple[Action, Verdicts]


def take_in(pipeline: Pipeline, veto: Veto) -> None:
    """At the start of a session. After a crash it may run twice, which changes nothing more."""
    try:
        _writes(pipeline.connection)
    finally:  # a reader of a store that cannot be written to should see these too
        _actions(pipeline, veto)


def _writes(connection: Connection) -> None:
    if not (writes := connection.logbook.writes()):
        return
    change = change_of(merged(Effect(removed, added) for _, removed, added in writes), connection)
    connection.apply(change)
    # Another program may have given the opposite verdict after the server looked. The acknowledged one stays.
    for p, pairs in connection.dataset.opposed.relations.items():
        accepted, rejected = (
            pairs - (pairs - new) for new in (change.added.accepted[p], change.added.rejected[v.NOT_A])
        )
        older = Facts({v.NOT_A: accepted, v.REMOVED_FROM: accepted, p: rejected - accepted})
        connection.dataset -= Dataset({v.DECISIONS: older})
    connection.commit(change)
    connection.backend.sync()
    connection.logbook.forget_writes(writes[-1][0])


def _actions(pipeline: Pipeline, veto: Veto) -> None:
    connection, logbook = pipeline.connection, pipeline.connection.logbook
    waiting = [(action, Verdicts(**request or {})) for action, request in logbook.pending()]
    if not waiting:
        return
    before = connection.dataset[v.DECISIONS]
    done = [action for batch in _batches(waiting) for action in _carry_out(pipeline, batch, veto)]
    connection.commit(logged=before ^ connection.dataset[v.DECISIONS])
    connection.backend.sync()
    with logbook.transaction():
        for action in done:
            logbook.conclude(action)


def _batches(waiting: Sequence[Waiting]) -> Iterator[list[Waiting]]:
    """Actions on different individuals are checked together. An undo stands alone."""
    batch, subjects = list[Waiting](), set[str]()
    for action, verdicts in waiting:
        if batch and (action.undoes or batch[-1][0].undoes or subjects & verdicts.subjects):
            yield batch
            batch, subjects = [], set()
        batch.append((action, verdicts))
        subjects |= verdicts.subjects
    yield batch


def _carry_out(pipeline: Pipeline, batch: Sequence[Waiting], veto: Veto) -> list[Action]:
    """Returns those that were not refused."""
    connection, logbook, terms = pipeline.connection, pipeline.connection.logbook, pipeline.connection.terms
    before, first = (connection.dataset, connection.meta), batch[0][0]
    try:
        for action, _ in batch:
            logbook.refuse_conflict(action)
        if first.undoes:
            _invert(connection, first.undoes)
        else:
            decide(pipeline, Verdicts.union([verdicts for _, verdicts in batch]), veto)
    except (StoreError, MemoryError):
        raise
    except Exception as error:  # an action that stayed would stop every later session
        connection.dataset, connection.meta = before
        if len(batch) > 1:
            halves = batch[: len(batch) // 2], batch[len(batch) // 2 :]
            return [action for half in halves for action in _carry_out(pipeline, half, veto)]
        logbook.conclude(first, str(error))
        return []
    old, new = before[0][v.DECISIONS], connection.dataset[v.DECISIONS]
    changes = [as_text(facts, terms).splitlines(True) for facts in (old - new, new - old)]
    with logbook.transaction():
        for action, verdicts in batch:
            own = {connection.expand(name).encode() for name in verdicts.subjects}
            parts = (b"".join(line for line in lines if not own or line.partition(b" ")[0] in own) for lines in changes)
            logbook.note_change(action, *parts)
    return [action for action, _ in batch]


def _invert(connection: Connection, number: int) -> None:
    removed, added = (from_text(text, connection.terms) for text in connection.logbook.change(number))
    opposed = connection.dataset.opposed
    connection.dataset = (connection.dataset - Dataset({v.DECISIONS: added})) | Dataset({v.DECISIONS: removed})
    if connection.dataset.opposed - opposed:
        raise ConflictError("A later verdict says the opposite of what this would bring back.")
