"""Changes to the verdicts, as the logbook keeps them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from kpreason.model import vocabulary as v
from kpreason.model.arrays import distinct
from kpreason.model.dataset import Dataset
from kpreason.model.facts import Facts
from kpreason.model.tables import count
from kpreason.model.terms import Terms
from kpreason.store.nquads import QuadTable, lines

if TYPE_CHECKING:
    from kpreason.store.connection import Connection


def as_text(verdicts: Facts, terms: Terms) -> bytes:
    return "".join(lines(Dataset({v.DECISIONS: verdicts}).columns(), terms)).encode()


def from_text(text: bytes, terms: Terms) -> Facts:
    return QuadTable.of_lines(text).coded(terms)[v.DECISIONS] if text else Facts()


def record(connection: Connection, removed: Facts, added: Facts) -> None:
    if removed or added:
        terms = connection.terms
        subjects = terms.decode(distinct((removed | added).columns()[0])).to_list()
        title = _title(connection, removed, added)
        connection.logbook.record(title, subjects, as_text(removed, terms), as_text(added, terms))


def _title(connection: Connection, removed: Facts, added: Facts) -> str:
    def some(verdicts: Facts) -> str:
        subjects, _, objects = map(distinct, verdicts.columns())
        if len(objects) > 1:
            return count(len(verdicts), "type")
        who = connection.show(int(subjects[0])) if len(subjects) == 1 else count(len(subjects), "individual")
        return f"{who} as {connection.show(int(objects[0]))}"

    kinds = {
        "removed": added.only([v.REMOVED_FROM]),
        "rejected": added.only([v.NOT_A]),
        "accepted": Dataset({v.DECISIONS: added}).accepted_types,
    }
    title = ", ".join(f"{verb} {some(verdicts)}" for verb, verdicts in kinds.items() if verdicts)
    title = title or (f"took back the verdicts on {some(removed)}" if removed else "changed kp:decisions")
    return title[0].upper() + title[1:]
