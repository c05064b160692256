"""The half of the public class that looks at results and records verdicts."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kpreason.curation import listing
from kpreason.model.errors import InputError
from kpreason.model.frames import Rows
from kpreason.runs.pipeline import Pipeline
from kpreason.store.connection import Connection
from kpreason.store.logbook import Action

if TYPE_CHECKING:
    from kpreason.curation.audit import Audit
    from kpreason.curation.gaps import Gap
    from kpreason.curation.groups import Group
    from kpreason.curation.overview import Profile
    from kpreason.curation.search import Match
    from kpreason.curation.suspects import Suspect
    from kpreason.curation.verdicts import Pair, VerdictReport
    from kpreason.explain.explainer import Explainer
    from kpreason.explain.findings import Explanation

SUSPICION = 0.8
"""By default, an asserted type is a suspect from this chance of being wrong."""


class Curator:
    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline, self.connection = pipeline, pipeline.connection
        self.connection.take_in = self._take_in

    def _take_in(self) -> None:
        from kpreason.curation.backlog import take_in

        take_in(self.pipeline, self._explainer.veto)

    @cached_property
    def _explainer(self) -> Explainer:
        from kpreason.explain.explainer import Explainer

        return Explainer(self.pipeline)

    @contextmanager
    def _settled(self) -> Iterator[Connection]:
        with self.connection.session(reading=True, trust=self.connection.backend.is_watched) as connection:
            self.pipeline.settle()
            yield connection

    def explain(self, individual: str, cls: str) -> Explanation:
        with self._settled():
            return self._explainer.explain(individual, cls)

    def describe(self, individual: str, *, most_facts: int = 50) -> Profile:
        """Its facts, its types of every standing with their reasons, and its nearest examples."""
        from kpreason.curation.overview import profile

        with self._settled():
            return profile(self.pipeline, individual, most_facts)

    def find(self, text: str, *, classes: bool = False, limit: int | None = 50) -> Rows[Match]:
        """The individuals, or the classes, that have these words in their name."""
        from kpreason.curation import search

        with self._settled():
            found = (search.classes if classes else search.individuals)(self.pipeline, text)[:limit]
        return Rows(search.Match, map(search.Match, found["iri"], found["name"]))

    def groups(
        self, *, classes: Sequence[str] = (), min_confidence: float = 0.0, limit: int | None = 50
    ) -> Rows[Group]:
        """The predictions as groups of look-alikes, the largest first."""
        from kpreason.curation.groups import Group, chosen, crowds, described

        with self._settled():
            self.pipeline.require_dossiers()
            found = chosen(self.pipeline, crowds(self.pipeline), classes, min_confidence)
            return Rows(Group, described(self.pipeline, found[:limit]))

    def group(self, id: str) -> Group:
        from kpreason.curation.groups import with_id

        with self._settled():
            return with_id(self.pipeline, id)

    def alternatives(self, individuals: str | Iterable[str], cls: str) -> list[str]:
        """The classes that the model finds likeliest after this one: the runner-up first."""
        from kpreason.curation import likeness
        from kpreason.runs.names import Names

        with self._settled() as connection:
            names = Names(connection)
            ids, c = names.individuals(_many(individuals)), int(names.classes([cls], self.pipeline.targets())[0])
            found = likeness.rivals(likeness.dossier_of(self.pipeline.dossiers(), ids, c), ids, c)[0]
            return connection.terms.values(found).to_list()

    def suspects(self, *, classes: Sequence[str] = (), min_confidence: float = SUSPICION) -> Rows[Suspect]:
        """Known types that a model which has not seen them disputes with this confidence."""
        from kpreason.curation.suspects import Suspect, find_suspects
        from kpreason.curation.verdicts import not_kept

        with self._settled():
            self.pipeline.require_data()
            last = self.pipeline.records.predicting
            settings = replace(last, classes=tuple(classes) or last.classes)
            return Rows(Suspect, not_kept(self.pipeline, find_suspects(self.pipeline, settings, min_confidence)))

    def gaps(self) -> Rows[Gap]:
        """Groups of similar individuals that fit no known class, the largest first."""
        from kpreason.curation.gaps import Gap, find_gaps

        with self._settled():
            return Rows(Gap, find_gaps(self.pipeline))

    def draw(self, size: int) -> Rows[listing.Prediction]:
        """A random sample of the undecided predictions, for an audit. The store remembers it."""
        from kpreason.curation.audit import draw

        with self.connection.session():
            self.pipeline.settle()
            return Rows(listing.Prediction, draw(self.pipeline, size))

    def audit(self) -> Audit:
        """The precision of the drawn predictions that have a verdict."""
        from kpreason.curation.audit import measure

        with self._settled():
            return measure(self.pipeline)

    def _decide(self, **verdicts: Any) -> VerdictReport:
        from kpreason.curation.verdicts import Verdicts, decide

        with self.connection.session():
            return decide(self.pipeline, Verdicts(**verdicts), self._explainer.veto)

    def decide(
        self, *, accept: Iterable[Pair] = (), reject: Iterable[Pair] = (), remove: Iterable[Pair] = ()
    ) -> VerdictReport:
        """Record verdicts on (individual, class) pairs, all or none, as one action of the history."""
        return self._decide(accept=list(accept), reject=list(reject), remove=list(remove))

    def accept(self, individual: str | Iterable[str], cls: str) -> VerdictReport:
        """An asserted type that is accepted is kept: it is a suspect no more."""
        return self.decide(accept=[(x, cls) for x in _many(individual)])

    def reject(self, individual: str | Iterable[str], cls: str) -> VerdictReport:
        return self.decide(reject=[(x, cls) for x in _many(individual)])

    def remove(self, individual: str | Iterable[str], cls: str) -> VerdictReport:
        """Override an asserted type, however often its file is loaded again."""
        return self.decide(remove=[(x, cls) for x in _many(individual)])

    def correct(self, individual: str | Iterable[str], cls: str, to: str | None) -> VerdictReport:
        """Accept `to` in place of a predicted or asserted class. None rejects the class and its `alternatives`."""
        individuals = _many(individual)
        if to is not None:
            return self._decide(correct=[(x, cls, to) for x in individuals])
        with self.connection.session():
            return self.decide(
                reject=[(x, c) for c in (cls, *self.alternatives(individuals, cls)) for x in individuals]
            )

    def name_gap(self, member: str, name: str) -> VerdictReport:
        """Make the members of the largest gap with this member a class: one of that name, or else a new one."""
        from kpreason.curation import search
        from kpreason.curation.gaps import find_gaps
        from kpreason.runs.names import Names

        with self.connection.session() as connection:
            self.pipeline.settle()
            iri = connection.terms.value(Names(connection).individuals([member])[0])
            if (gap := next((gap for gap in find_gaps(self.pipeline) if iri in gap.members), None)) is None:
                raise InputError(f"{member} is in no gap. List them with: kpreason gaps")
            known = search.classes(self.pipeline, name).filter("is_exact")["iri"]
            if len(known) > 1:
                raise InputError(f"Several classes are named {name}: {', '.join(known)}. Give the IRI.")
            if len(known):
                return self.accept(gap.members, known[0])
            new = search.new_class(self.pipeline, name, iri)
            return self._decide(accept=[(x, new.iri) for x in gap.members], define=[(new.iri, new.name, gap.parent)])

    def decide_from_csv(
        self, path: str | os.PathLike[str], *, accept: bool = True, all_rows: bool = False
    ) -> VerdictReport:
        """By the verdict column of the CSV of `predictions`. With `all_rows`, it has no marks, and `accept` decides."""
        from kpreason.curation.marks import read_verdicts

        rows = read_verdicts(Path(path), accept if all_rows else None)
        return self.decide(accept=[row[:2] for row in rows if row[2]], reject=[row[:2] for row in rows if not row[2]])

    def undo(self, individual: str, cls: str) -> VerdictReport:
        """Take back the verdict on one type."""
        return self._decide(retract=[(individual, cls)])

    def history(self, *, limit: int | None = None) -> Rows[Action]:
        """Every change to the verdicts, from the page or from anywhere else, the newest first."""
        with self.connection.session(reading=True) as connection:
            return Rows(Action, connection.logbook.history(limit))

    def undo_action(self, number: int | None = None) -> Action:
        """Take back all that one action of the `history` did: by default, the newest in force. Returns that action."""
        with self.connection.session() as connection:
            logbook = connection.logbook
            if (action := logbook.undoable() if number is None else logbook.find(number)) is None:
                raise InputError("The history has nothing to undo.")
            undo = logbook.undo(action.number)
            self._take_in()
            if problem := logbook.find(undo.number).problem:
                raise InputError(problem)
            self.pipeline.settle()
        return replace(action, state="undone")


def _many(individuals: str | Iterable[str]) -> list[str]:
    return [individuals] if isinstance(individuals, str) else list(individuals)
