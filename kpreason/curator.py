"""The half of the public class that looks at results and records verdicts."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from kpreason.curation import listing, verdicts
from kpreason.curation.verdicts import Decision, NewClass, Row, VerdictReport
from kpreason.model.errors import InputError
from kpreason.model.facts import Triple
from kpreason.model.frames import Rows
from kpreason.runs import stages
from kpreason.runs.run import Run

if TYPE_CHECKING:
    from kpreason.curation.asking import Question
    from kpreason.curation.audit import Audit
    from kpreason.curation.gaps import Gap
    from kpreason.curation.groups import Group
    from kpreason.curation.overview import Profile
    from kpreason.curation.search import Match
    from kpreason.curation.suspects import Suspect
    from kpreason.explain.findings import Explanation

SUSPICION = 0.8
"""By default, an asserted type is a suspect from this chance of being wrong."""
Result = TypeVar("Result")
Individuals: TypeAlias = str | Iterable[str]
Rowlike: TypeAlias = tuple[str, str] | tuple[str, str, str]
"""(individual, class), or (individual, property, value)."""


def decided(run: Run, decision: Decision) -> tuple[Run, VerdictReport]:
    def veto(run: Run, triple: Triple) -> str:
        from kpreason.explain.explainer import Explainer

        return Explainer(run).veto(triple)

    return verdicts.decide(run, decision, veto)


class Curator(ABC):
    """Wherever a method takes a `property`, that is needed only if the store does not settle which is meant."""

    @abstractmethod
    def _reading(self) -> AbstractContextManager[Run]: ...

    @abstractmethod
    def _changing(self, change: Callable[[Run], tuple[Run, Result]]) -> Result:
        """Store the run that the function makes of the present one."""

    def explain(self, individual: str, cls: str, *, property: str | None = None) -> Explanation:
        """Why the individual has the class, is predicted to have it, or does not."""
        from kpreason.explain.explainer import Explainer

        with self._reading() as run:
            return Explainer(run).explain(verdicts.in_question(run, Row(individual, property or "", cls)))

    def describe(self, individual: str, *, most_facts: int = 50) -> Profile:
        """Its facts, its types of every standing with their reasons, and its nearest examples."""
        from kpreason.curation.overview import profile

        with self._reading() as run:
            return profile(run, individual, most_facts)

    def find(self, text: str, *, classes: bool = False, limit: int | None = 50) -> Rows[Match]:
        """The individuals, or the classes, that have these words in their name."""
        from kpreason.curation import search

        with self._reading() as run:
            found = (search.classes(run, text) if classes else search.individuals(run, text))[:limit]
        return Rows(search.Match, map(search.Match, found["iri"], found["name"]))

    def groups(
        self, *, classes: Sequence[str] = (), min_confidence: float = 0.0, limit: int | None = 50
    ) -> Rows[Group]:
        """The predictions as groups of look-alikes, the largest first."""
        from kpreason.curation.groups import Group, chosen, crowds, described

        with self._reading() as run:
            run.require_model()
            return Rows(Group, described(run, chosen(run, crowds(run), classes, min_confidence)[:limit]))

    def group(self, id: str) -> Group:
        """The one of `groups` that has this id."""
        from kpreason.curation.groups import with_id

        with self._reading() as run:
            return with_id(run, id)

    def alternatives(self, individuals: Individuals, cls: str, *, property: str | None = None) -> list[str]:
        """The classes that the model finds likeliest after this one: the runner-up first."""
        with self._reading() as run:
            return _alternatives(run, _rows(individuals, property, cls))[1]

    def suspects(self, *, classes: Sequence[str] = (), min_confidence: float = SUSPICION) -> Rows[Suspect]:
        """Known types that a model which has not seen them disputes with this confidence."""
        from kpreason.curation.suspects import Suspect, find_suspects

        with self._reading() as run:
            run.require_data()
            settings = replace(run.predicting, classes=tuple(classes) or run.predicting.classes)
            run, _ = stages.predicted(run, settings, lenient=not classes)  # the saved model, if that is current
            return Rows(Suspect, verdicts.not_kept(run, find_suspects(run, min_confidence)))

    def ask(self, *, limit: int | None = 10) -> Rows[Question]:
        """The questions whose answers would settle most. `accept`, `reject` and `correct` answer them."""
        from kpreason.curation.asking import Question, questions

        with self._reading() as run:
            return Rows(Question, questions(run, limit))

    def gaps(self) -> Rows[Gap]:
        """Groups of similar individuals that fit no known class, the largest first."""
        from kpreason.curation.gaps import Gap, find_gaps

        with self._reading() as run:
            return Rows(Gap, find_gaps(run))

    def draw(self, size: int) -> Rows[listing.Prediction]:
        """A random sample of the undecided predictions, for an audit. The store remembers it."""
        from kpreason.curation.audit import draw

        return Rows(listing.Prediction, self._changing(lambda run: draw(run, size)))

    def audit(self) -> Audit:
        """The precision of the drawn predictions that have a verdict."""
        from kpreason.curation.audit import measure

        with self._reading() as run:
            return measure(run)

    def _decide(self, decision: Decision) -> VerdictReport:
        return self._changing(lambda run: decided(run, decision))

    def decide(
        self, *, accept: Iterable[Rowlike] = (), reject: Iterable[Rowlike] = (), remove: Iterable[Rowlike] = ()
    ) -> VerdictReport:
        """Record verdicts, all or none, as one action of the history.

        Each is on (individual, class) or on (individual, property, value). A value in quotes is a literal.
        """
        return self._decide(Decision(_as_rows(accept), _as_rows(reject), _as_rows(remove)))

    def accept(self, individual: Individuals, cls: str, *, property: str | None = None) -> VerdictReport:
        """Make it a fact and an example. An asserted type that is accepted is a suspect no more."""
        return self.decide(accept=_rows(individual, property, cls))

    def reject(self, individual: Individuals, cls: str, *, property: str | None = None) -> VerdictReport:
        """Record that it is false, so that it is never predicted again."""
        return self.decide(reject=_rows(individual, property, cls))

    def remove(self, individual: Individuals, cls: str, *, property: str | None = None) -> VerdictReport:
        """Override an asserted triple, however often its file is loaded again."""
        return self.decide(remove=_rows(individual, property, cls))

    def correct(
        self, individual: Individuals, cls: str, to: str | None, *, property: str | None = None
    ) -> VerdictReport:
        """Accept `to` in place of a predicted or asserted class. None rejects the class and its `alternatives`."""
        rows = _rows(individual, property, cls)
        if to is not None:
            return self._decide(Decision(correct=rows, to=to))

        def reject_all(run: Run) -> tuple[Run, VerdictReport]:
            p, others = _alternatives(run, rows)
            return decided(run, Decision(reject=[Row(row.individual, p, c) for c in (cls, *others) for row in rows]))

        return self._changing(reject_all)

    def name_gap(self, member: str, name: str, *, property: str | None = None) -> VerdictReport:
        """Make the members of the largest gap with this member a class: one of that name, or else a new one."""
        return self._changing(lambda run: decided(run, _naming(run, member, name, property)))

    def decide_from_csv(
        self, path: str | os.PathLike[str], *, accept: bool = True, all_rows: bool = False, property: str | None = None
    ) -> VerdictReport:
        """By the verdict column of the CSV of `predictions`. With `all_rows`, it has no marks, and `accept` decides."""
        from kpreason.curation.marks import read_verdicts

        rows = read_verdicts(Path(path), accept if all_rows else None)
        marked = [(Row(x, p or property or "", value), is_true) for (x, p, value), is_true in rows]
        return self.decide(accept=[row for row, yes in marked if yes], reject=[row for row, yes in marked if not yes])

    def undo(self, individual: str, cls: str, *, property: str | None = None) -> VerdictReport:
        """Take back the verdict on one triple."""
        return self._decide(Decision(retract=_rows(individual, property, cls)))


def _rows(individuals: Individuals, property: str | None, value: str) -> list[Row]:
    return [Row(x, property or "", value) for x in ([individuals] if isinstance(individuals, str) else individuals)]


def _as_rows(rows: Iterable[Rowlike]) -> list[Row]:
    return [Row(*row) if len(row) == 3 else Row(row[0], "", row[1]) for row in rows]


def _alternatives(run: Run, rows: Sequence[Row]) -> tuple[str, list[str]]:
    """Of rows that share their value: their property, and the rivals of that value."""
    from kpreason.curation import likeness

    _, p, cls = verdicts.in_question(run, rows[0])
    ids = run.lookup.individuals(row.individual for row in rows)
    return run.terms[p], run.terms.values(likeness.rivals(run, p, ids, cls)[0]).to_list()


def _naming(run: Run, member: str, name: str, property: str | None) -> Decision:
    from kpreason.curation import search
    from kpreason.curation.gaps import find_gaps

    iri = run.terms.value(run.lookup.individuals([member])[0])
    wanted = property and run.terms.value(run.lookup.properties([property])[0])
    gaps = [gap for gap in find_gaps(run) if iri in gap.members and gap.property == (wanted or gap.property)]
    if not gaps:
        raise InputError(f"{member} is in no gap. List them with: kpreason gaps")
    if len(choices := sorted(map(run.show, set(run.terms.of_values(gap.property for gap in gaps).tolist())))) > 1:
        raise InputError(f"{member} is in a gap of {' and of '.join(choices)}. Say which with --property.")
    exact = search.classes(run, name, run.terms.of_values([gaps[0].property]).tolist()).filter("is_exact")
    known = exact["iri"].filter(~exact["is_deprecated"])
    if len(exact) and not len(known):
        raise InputError(f"{exact['iri'][0]} has that name, and is deprecated. Choose another name.")
    if len(known) > 1:
        raise InputError(f"Several classes are named {name}: {', '.join(known)}. Give the IRI.")
    new = None if len(known) else search.new_class(run, name, iri)
    rows = _rows(gaps[0].members, gaps[0].property, new.iri if new else known[0])
    return Decision(accept=rows, define=NewClass(new.iri, new.name, gaps[0].parent) if new else None)
