"""How a confidence came about: its share, and each doubt with its counts."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from kpreason.compute.arrays import Ints, concat, ints
from kpreason.compute.matrices import values_at
from kpreason.explain.findings import Clue
from kpreason.model.tables import count, some
from kpreason.predict.census import plain_views
from kpreason.predict.confidence import DOUBTS, SEEN, Accounts, Basis, shipped
from kpreason.predict.model import Model
from kpreason.predict.scoring import LEAST
from kpreason.predict.verdicts import moved
from kpreason.runs.run import Run
from kpreason.runs.tallies import Holders, Tally
from kpreason.runs.traits import names_of, phrase

_LEAST_EFFECT = 0.05
"""In log-odds: a weaker doubt moves the confidence by a point at most."""
_WITNESSES = 30
"""Examples that are read to put a mark into words. Three in four have it."""
_ROW = ints([0])


def figure(probability: float) -> str:
    return f"{min(probability, 0.999):.3f}" if probability >= 0.0005 else "below 0.001"


class Account:
    """Of one row of a model, and one of its classes."""

    def __init__(self, run: Run, p: int, model: Model, row: int, column: int) -> None:
        self._run, self._model, self._knowledge, self._columns = run, model, run.knowledge[p], ints([column])
        self._x, cls, self._scorer = int(model.individuals[row]), int(model.classes[column]), model.scorer
        self._tally, self._name = Tally.of(self._knowledge, model, cls), names_of(run, [run.terms[cls]])[0]
        self._own = model.reader.candidates(
            self._knowledge, model.scorer, model.reader.views(self._knowledge, ints([self._x]))
        )[0]
        found, self._at = model.accounts[model.accounts.rows == row], row
        self.is_weighed = bool((found.columns == column).any())
        if not self.is_weighed:  # its share was too small to be kept
            unlikely = self._scorer.weighed(
                self._own, _ROW, self._columns, ints([Basis.ITSELF]), np.full(1, -np.inf), np.full(1, 1e3)
            )
            found = Accounts.joined([found, unlikely])
        self._row, at = found, np.flatnonzero(found.columns == column)
        self._found, self.share, self.kind = (
            found[at],
            float(found.shares(shipped())[at[0]]),
            float(found.kinds(shipped())[at[0]]),
        )
        self.confidence = float(found.confidences(shipped())[at[0]])
        self._doubts = self._scorer.doubts(self._own, _ROW, self._columns, self._found.scores)

    def summary(self) -> str:
        basis, share = self._found.basis[0], figure(self.share)
        if not self._scorer.census.sizes[self._columns[0]]:
            if not self.is_weighed:
                return f"{self._name} has no example, and other names fit it better, or none does."
            fit = f"Its words cover {self._found.coverage[0]:.0%} of the name, which gives {share}"
            return f"{self._name} has no example. {fit} of what the classes with examples leave."
        if self._found.apart[0] < 1:
            why = f"Its share is {share}: {self._only_child()}."
        elif basis == Basis.OTHER_CLASSES:
            why = f"Its share is {share}, by how often that is stated beside the classes that it has."
        else:
            why = f"Its share is {share}{' among the classes with examples' * self._model.is_exclusive}."
        why += f" That is multiplied by {figure(self.kind)}, the chance that it is of that kind at all."
        return why + " It must have one of its parent's subclasses, so those are scaled to add up to 1." * bool(
            self._found.is_covered[0]
        )

    def _only_child(self) -> str:
        family, fact = self._doubts.families[0], self._doubts.contrast.facts[0]
        parents, taxonomy = self._scorer.parents.ids, self._knowledge.taxonomy
        parent = names_of(self._run, [self._run.terms[parents[family]]])[0] if family < len(parents) else ""
        start = f"{self._name} is the only class with examples{f' under {parent}' * bool(parent)}"
        if not self._found.apart[0]:
            return f"{start}, and none of its facts tells that from the rest"
        everyone = taxonomy.types.subjects(int(parents[family])) if parent else self._tally.typed
        others = np.setdiff1d(everyone, concat([self._tally.members, ints([self._x])]))
        holders = len(np.intersect1d(self._holders_of(fact), others))
        rest = f"{holders:,} of the {len(others):,} others"
        return f"{start}, and what tells it best is {self._of_members(fact, f' and {rest}')}"

    def doubts(self) -> list[Clue]:
        """The effects are log-odds. They add up, from the odds with no doubt to those of the kind."""
        effects = self._found.effects(shipped())[0]
        weighed = [
            (name, -float(effect)) for name, effect in zip(DOUBTS, effects, strict=True) if effect >= _LEAST_EFFECT
        ]
        found = [
            Clue(self._sentence(name) + self._despite(name), round(effect, 3), name)
            for name, effect in sorted(weighed, key=lambda own: own[1])
        ]
        return found + list(self._limits(shipped()["kind"] - float(effects.sum())))

    def _despite(self, doubt: str) -> str:
        if not (
            self._found.has_stated_parent[0] if doubt in SEEN else doubt == "lacks" and self._doubts.contradicts[0]
        ):
            return ""
        parents = self._run.terms.decode(self._scorer.parents.ids[self._own.parents.indices]).to_list()
        return f"; and somebody typed it {some(names_of(self._run, parents))}"

    def _limits(self, odds: float) -> Iterator[Clue]:
        ceiling, tally = float(self._found.ceiling[0]), self._tally
        is_linked = self._own.is_bare[0] and not self._scorer.is_for_bare[self._columns[0]]
        if self._scorer.census.sizes[self._columns[0]] and (is_linked or ceiling < expit(odds)):
            effect = min(float(np.log(max(ceiling, 1e-3) / max(1 - ceiling, 1e-6))) - odds, 0)
            few = f"{self._name} has only {count(self._doubts.sizes[0], 'example')}"
            if not self._doubts.ceiling[0]:
                few = f"it shares no property or type with any example of {self._name}"
            elif self._doubts.is_featureless[0]:
                few = f"nothing that it has sets {self._name} apart"
            elif ceiling < self._doubts.ceiling[0] and self._found.basis[0] == Basis.OTHER_CLASSES:
                few = f"only {len(tally.stated_members):,} of the {len(tally.members):,} members are asserted ones"
            yield Clue(self._links() if is_linked else few, round(effect, 3), "few witnesses")

    def answers(self) -> Iterator[Clue]:
        """What verdicts on its crowds have done. The effects are on the log-odds of the confidence."""
        model, odds = self._model, logit(np.clip([self.confidence], LEAST, 1 - LEAST))
        if (answers := model.answers) is None:
            return
        for crowd in np.sort(answers.crowds_of(model.members[[self._at]], model.facts[[self._at]]).indices).tolist():
            true, decided, offset = (
                float(m[crowd, self._columns[0]]) for m in (answers.true, answers.decided, answers.offsets)
            )
            if abs(effect := float((moved(odds, offset) - odds)[0])) >= _LEAST_EFFECT:
                if crowd >= len(model.crowds):
                    fact = self._phrase(answers.facts[crowd - len(model.crowds)])
                    text = f"{fact}: {decided - true:,.0f} with this were rejected"
                else:
                    whom = "with the same guess and doubt" if crowd < len(model.crowds.causes) else "that look like it"
                    text = f"{true:,.0f} of {count(int(decided), 'verdict')} on others {whom} said {self._name}"
                yield Clue(text, round(effect, 3), "rejected" if offset < 0 else "accepted")
                odds += effect

    def lacking(self) -> str:
        """The property that it lacks, however little that weighs; or ""."""
        return f"it lacks {self._of_members(self._found.marks[0])}" if self._found.marks[0] >= 0 else ""

    def _links(self) -> str:
        if (fact := self._scorer.vouching(self._own, _ROW, self._columns).facts[0]) < 0:
            return f"it is only linked to, and nothing on its host that is linked to in that way is of {self._name}"
        return f"it is only linked to, and {self._of_holders(fact)}"

    def _sentence(self, name: str) -> str:
        doubts, usual, column = self._doubts, self._scorer.usual, self._columns[0]
        match name:
            case "lacks" if doubts.contradicts[0]:
                return f"it has another value in place of {self._of_members(doubts.differing.facts[0])}"
            case "lacks":
                return f"it lacks {self._of_members(doubts.lacking.facts[0])}"
            case "untypical" if doubts.typical.facts[0] >= 0:
                return f"even its most typical fact is no proof ({self._of_holders(doubts.typical.facts[0])})"
            case "untypical":
                return f"it shares no fact with two examples of {self._name}"
            case "low score" if self._found.basis[0] == Basis.OTHER_CLASSES:
                return f"its other classes suit {self._name} less than those of most examples do"
            case "low score":
                lower, examples = (int(own[0]) for own in usual.ranks(self._columns, self._found.scores))
                most = f"{examples - lower:,} of" if lower else "all"
                return f"it is less like {self._name} than {most} its {examples:,} examples"
            case "namesake":
                named = self._row[self._row.basis == Basis.NAME]
                best = int(np.argmax(expit(named.odds) * named.coverage))
                (other,) = names_of(self._run, [self._run.terms[self._model.classes[named.columns[best]]]])
                return f"its words cover {named.coverage[best]:.0%} of the name {other}, which has no example"
            case "strange":
                return self._strange()
            case "unnamed":
                own, theirs = values_at(self._own.coverage, _ROW, self._columns)[0], usual.coverage[column]
                return f"its words cover {own:.0%} of the name {self._name}, and those of the examples {theirs:.0%}"
        members = count(len(self._tally.members), "member")
        crowd = f"{self._name} has {members}, and would gain {count(int(usual.candidates[column]), 'candidate')}"
        return crowd if name == "outnumbers" else f"{crowd}, with no rival class and little to tell them by"

    def _strange(self) -> str:
        views, census = self._holders.views, self._scorer.census
        has = views.has.only(np.flatnonzero(views.has.counts[[0]].toarray()[0]))
        columns = census.facts.columns([has], views)
        steps = has.steps[(columns < 0) | (census.users[columns] == 0)]
        names = names_of(self._run, self._run.terms.decode(steps >> 1).to_list())
        shown = [f"{'^' * (step & 1)}{name}" for step, name in zip(steps.tolist(), names, strict=True)]
        return f"no example has {len(steps):,} of its {len(has.steps):,} properties: {some(shown)}"

    @cached_property
    def _holders(self) -> Holders:
        examples = np.flatnonzero(self._model.is_example & self._tally.is_member)[:_WITNESSES]
        others = self._model.individuals[examples]
        return Holders(self._knowledge, self._model, concat([ints([self._x]), others[others != self._x]]), plain_views)

    def _trait(self, fact: int) -> int:
        columns = self._scorer.census.facts.columns(self._holders.traits.views, self._holders.views)
        return int(np.argmax(columns == fact))

    def _phrase(self, fact: int) -> str:
        return phrase(self._run, self._holders.traits[self._trait(fact)])

    def _holders_of(self, fact: int) -> Ints:
        (found,) = self._holders.typed_holders(self._tally, ints([self._trait(fact)]))
        return np.asarray(found[found != self._x])

    def _of_members(self, fact: int, more: str = "") -> str:
        """As in: a fact of 40 of the 40 examples of :Talk (has some :slides)."""
        members, stated = self._tally.members, self._tally.stated_members
        who, members = ("examples", members) if len(stated) in (0, len(members)) else ("asserted members", stated)
        holders = len(np.intersect1d(self._holders_of(fact), members))
        return f"a fact of {holders:,} of the {len(members):,} {who} of {self._name}{more} ({self._phrase(fact)})"

    def _of_holders(self, fact: int) -> str:
        holders = self._holders_of(fact)
        members = len(np.intersect1d(holders, self._tally.members))
        return f"{self._phrase(fact)}: {members:,} of the {len(holders):,} examples with this are of {self._name}"
