"""The history of the verdicts, and the acknowledged writes that are not in the store yet. Changes are N-Quads."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields, replace
from datetime import UTC, datetime

from kpreason.compute.arrays import distinct
from kpreason.model import vocabulary as v
from kpreason.model.dataset import Dataset, without_new_classes
from kpreason.model.errors import ConflictError, InputError
from kpreason.model.facts import Facts
from kpreason.model.tables import count
from kpreason.model.verdicts import Verdicts
from kpreason.store.logbook import Logbook
from kpreason.store.nquads import as_lines
from kpreason.store.snapshot import Snapshot
from kpreason.store.sparql.updates import Effect


@dataclass(frozen=True)
class Action:
    """One step of a curator: any number of verdicts, which one undo takes back."""

    title: str = ""
    number: int = 0
    time: str = field(default_factory=lambda: datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"))
    state: str = "pending"
    """pending: acknowledged, and on its way into the store. writing: part of a command that is under way, and refused
    if that is interrupted. Otherwise done or undone."""
    problem: str = ""
    undoes: int | None = None
    key: str = field(default_factory=lambda: os.urandom(8).hex())
    """An action that is sent twice under one key counts once."""
    author: str = ""
    seen: int = 0
    """The number of the last action whose effect the author, if there is one, had before their eyes."""
    place: str = ""
    """Where on the review page it was taken."""

    def undoing(self) -> Action:
        return Action(f"Undid: {self.title}", undoes=self.number, place=self.place)


_COLUMNS = ", ".join(column.name for column in fields(Action))
_STANDING = """state IN ('pending', 'done') AND undoes IS NULL AND NOT EXISTS (
    SELECT 1 FROM actions undo WHERE undo.undoes = actions.number AND undo.state != 'refused' AND undo.number != ?1)"""
_OVERLAPPING = """state != 'refused' AND number != ?1 AND number IN (
    SELECT other.action FROM touched own JOIN touched other USING (subject) WHERE own.action = ?1)"""


class History:
    def __init__(self, logbook: Logbook) -> None:
        self._logbook, self._rows = logbook, logbook.rows

    def _actions(self, condition: str, *values: object) -> list[Action]:
        return [Action(*row) for row in self._rows(f"SELECT {_COLUMNS} FROM actions WHERE {condition}", *values)]

    def record(self, action: Action, before: Snapshot, after: Dataset) -> Action:
        """Every change to the verdicts passes here before it is acknowledged or written, and is refused only here."""
        old, new, terms = before.dataset, after, before.terms
        for triple in new.opposed - old.opposed:
            way_out = "Take one verdict back first, with: kpreason reject --undo"
            raise InputError(f"{before.show_triple(triple)} would be both accepted and rejected. {way_out}")
        gone, given = old.verdicts - new.verdicts, new.verdicts - old.verdicts
        subjects = [terms[x] for x in distinct((gone.triples | given.triples).columns()[0])]
        sides = (Dataset({v.DECISIONS: a[v.DECISIONS] - b[v.DECISIONS]}) for a, b in ((old, new), (new, old)))
        change = [as_lines(side, terms) for side in sides]
        action = replace(action, title=action.title or _title(before, gone, given))
        values = (*(asdict(action) | {"number": None}).values(), *change)
        with self._logbook.transaction() as database:
            query = f"INSERT INTO actions ({_COLUMNS}, removed, added) VALUES ({', '.join('?' * len(values))})"
            action = replace(action, number=database.execute(query, values).lastrowid or 0)
            database.executemany("INSERT INTO touched VALUES (?, ?)", ((x, action.number) for x in subjects))
            query = "INSERT OR IGNORE INTO touched SELECT subject, ? FROM touched WHERE action = ?"
            database.execute(query, (action.number, action.undoes))
            self._refuse_conflict(action, before.version)
        return action

    def _refuse_conflict(self, action: Action, version: int) -> None:
        """With an action on the same individual that this one does not know of, or that its undoing would undercut."""
        seen = action.seen if action.author and action.undoes is None else version
        unknown = "state = 'writing' OR number > ?2 OR (number > ?3 AND author != ?4 AND state != 'undone')"
        for other in self._actions(f"{_OVERLAPPING} AND ({unknown})", action.number, version, seen, action.author):
            raise ConflictError(f"Meanwhile this was decided elsewhere: {other.title}.")
        if action.undoes is None:
            return
        if not self._actions(f"number = ?2 AND {_STANDING}", action.number, action.undoes):
            raise ConflictError(f"There is no action {action.undoes} to undo, or it is not in force.")
        later = f"number > ?2 AND {_OVERLAPPING} AND {_STANDING} ORDER BY number DESC"
        for other in self._actions(later, action.number, action.undoes):
            raise ConflictError(f"Undo action {other.number} first, which builds on it: {other.title}.")

    def conclude(self, actions: Iterable[int], last_write: int = 0) -> None:
        """Once the store has them on the disk."""
        with self._logbook.transaction() as database:
            database.execute("DELETE FROM writes WHERE number <= ?", (last_write,))
            for number in actions:
                database.execute("UPDATE actions SET state = 'done', problem = '' WHERE number = ?", (number,))
                undone = "number = (SELECT undoes FROM actions WHERE number = ?)"
                database.execute(f"UPDATE actions SET state = 'undone' WHERE {undone}", (number,))

    def give_up(self, number: int) -> None:
        refused = "state = 'refused', problem = 'The command was interrupted.', key = 'lost ' || number"
        self._rows(f"UPDATE actions SET {refused} WHERE number = ? AND state = 'writing'", number)

    def queue(self, effect: Effect) -> None:
        """A write that changes no verdict."""
        with self._logbook.transaction() as database:
            database.execute("INSERT INTO writes (removed, added) VALUES (?, ?)", (effect.removed, effect.added))

    def waiting(self) -> int:
        query = "SELECT (SELECT count(*) FROM writes) + count(*) FROM actions WHERE state = 'pending'"
        return sum(row[0] for row in self._rows(query))

    def last_numbers(self) -> list[tuple[str, int]]:
        """They change with every write and every action that is acknowledged."""
        return self._rows("SELECT name, seq FROM sqlite_sequence")

    def writes(self) -> dict[int, Effect]:
        return {number: Effect(*change) for number, *change in self._rows("SELECT * FROM writes ORDER BY number")}

    def changes(self, condition: str, *values: object) -> dict[int, Effect]:
        """What each of these actions does to `kp:decisions`, in their order."""
        query = f"SELECT number, removed, added FROM actions WHERE {condition} ORDER BY number"
        return {number: Effect(old or b"", new or b"") for number, old, new in self._rows(query, *values)}

    def effect(self, number: int) -> Effect:
        return self.changes("number = ?", number)[number]

    def version(self) -> int:
        """The number up to which no action waits."""
        query = """SELECT coalesce((SELECT min(number) - 1 FROM actions WHERE state = 'pending'),
            (SELECT max(number) FROM actions), 0)"""
        return sum(row[0] for row in self._rows(query))

    def newest(self, limit: int | None = None, before: int | None = None) -> list[Action]:
        return self._actions("?1 IS NULL OR number < ?1 ORDER BY number DESC LIMIT ?2", before, limit or -1)

    def find(self, number: int) -> Action:
        for action in self._actions("number = ?", min(number, 1 << 62)):
            return action
        raise InputError(f"The history has no action {number}.")

    def with_key(self, key: str) -> Action | None:
        return next(iter(self._actions("key = ? AND state != 'writing'", key)), None)

    def undoable(self, author: str = "") -> Action | None:
        """The newest action in force whose author's name starts like this."""
        condition = f"+{_STANDING} AND substr(author, 1, length(?2)) = ?2 ORDER BY number DESC LIMIT 1"
        return next(iter(self._actions(condition, 0, author)), None)


def _title(snapshot: Snapshot, gone: Verdicts, given: Verdicts) -> str:
    def some(triples: Facts) -> str:
        individuals, properties, values = (distinct(column).tolist() for column in triples.columns())
        if len(values) > 1 or len(properties) > 1:
            return count(len(triples), "type" if properties == [v.TYPE] else "triple")
        who = snapshot.show(individuals[0]) if len(individuals) == 1 else count(len(individuals), "individual")
        return f"{who} {'as' if properties == [v.TYPE] else snapshot.show(properties[0])} {snapshot.show(values[0])}"

    accepted = without_new_classes(given.accepted, snapshot.terms)
    kinds = {"removed": given.removed, "rejected": given.rejected, "accepted": accepted}
    title = ", ".join(f"{verb} {some(triples)}" for verb, triples in kinds.items() if triples)
    title = title or (f"took back the verdicts on {some(gone.triples)}" if gone.triples else "changed kp:decisions")
    return title[0].upper() + title[1:]
