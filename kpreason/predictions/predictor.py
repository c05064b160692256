"""Predicting a whole graph: family by family, from the top of the hierarchy down."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from kpreason.model.arrays import NONE, Ints, Mask, among, concat, distinct
from kpreason.model.matrices import matrix
from kpreason.model.progress import progress
from kpreason.predictions.coherence import coherent, lifted, under_their_supers
from kpreason.predictions.families import NO_PARENT, Family, find_families
from kpreason.predictions.guesses import Guesses
from kpreason.predictions.labels import Examples, Knowledge
from kpreason.predictions.learner import LEAST_EXAMPLES, Fit, Learner
from kpreason.predictions.thresholds import passing
from kpreason.predictions.vetoes import refuted
from kpreason.reasoning.reasoner import Reasoner

LEAST = 0.002
"""Lower confidences are not carried along."""
_LEAST_PARENT = 0.05
_LEAST_SKILL = 1.0
_DRIFT = 0.05
"""The share of a family's examples that may change before its weights and calibration are learned again."""
_SMALL = 5_000
"""A family up to this size is always scored whole."""


@dataclass(frozen=True)
class Outcome:
    """Of one family. Classes are term ids."""

    parent: int
    classes: Ints
    skipped: str = ""
    """Why it gave no guesses."""
    fit: Fit | None = None
    guesses: Guesses = field(default_factory=Guesses)
    """Given the parent class."""
    learned_from: Ints = field(default_factory=lambda: NONE)
    """The labels, as packed pairs, at the last full fit, which is `first`."""
    first: Fit | None = None
    asked: Ints = field(default_factory=lambda: NONE)
    chosen: tuple[Ints, Examples | None] = (NONE, None)
    """The labels at the last fit of any kind, and the examples that were chosen from them."""

    @property
    def key(self) -> tuple[int, ...]:
        return self.parent, *self.classes.tolist()


@dataclass(frozen=True)
class Model:
    knowledge: Knowledge
    outcomes: list[Outcome]
    guesses: Guesses
    """Coherent, and not yet cut at any threshold."""
    published: Guesses
    vetoed: int


@dataclass(frozen=True)
class Predictor:
    learner: Learner
    reasoner: Reasoner
    named: Ints = field(default_factory=lambda: NONE)
    """Term ids of the classes asked for."""
    must_have_skill: bool = True

    def predict(self, earlier: Model | None = None, touched: Ints = NONE) -> Model:
        """With an `earlier` model, a large family scores only the `touched` terms again, until labels drift."""
        knowledge, taxonomy = self.learner.knowledge, self.learner.knowledge.taxonomy
        families = find_families(taxonomy, taxonomy.number[self.named])
        before = {outcome.key: outcome for outcome in earlier.outcomes} if earlier else {}
        outcomes, belief = [], Guesses()
        with progress("Predicting", "families", len(families)) as advance:
            for family in families:
                parent = NO_PARENT if family.parent == NO_PARENT else int(taxonomy.classes[family.parent])
                blank = Outcome(parent, taxonomy.classes[family.classes])
                likely = belief[(belief.classes == parent) & (belief.values >= _LEAST_PARENT)]
                outcome = self._outcome(family, blank, likely.individuals, before.get(blank.key), touched)
                outcomes.append(outcome)
                belief = Guesses.best_of([belief, self._unconditional(outcome, family, likely)])
                advance(1)
        guesses = coherent(belief, knowledge.exclusions)
        published, vetoed = self._publishable(guesses, outcomes)
        sure = belief[self._passing(belief, outcomes)]
        unknown = sure[~taxonomy.types.holds(sure.individuals, sure.classes)]
        vetoed += int(knowledge.exclusions.ruled_out(unknown.individuals, unknown.classes).sum())
        return Model(knowledge, outcomes, guesses, published, vetoed)

    def _unconditional(self, outcome: Outcome, family: Family, likely: Guesses) -> Guesses:
        """P(C) = P(C | parent) · P(parent), for the family's classes and all above them."""
        taxonomy, given = self.learner.knowledge.taxonomy, outcome.guesses
        values = given.values
        if outcome.parent != NO_PARENT:
            known = taxonomy.types.holds(given.individuals, outcome.parent)
            values = values * np.where(known, 1, likely.value_of(given.individuals, outcome.parent))
        guesses = Guesses(given.pairs, values)[values >= LEAST]
        return lifted(guesses, taxonomy, np.add if family.exclusive else np.maximum)

    def _passing(self, guesses: Guesses, outcomes: list[Outcome]) -> Mask:
        fits = [outcome.first for outcome in outcomes if outcome.first]
        passed = passing(guesses, fits, self.learner.settings, self.learner.knowledge.taxonomy)
        return passed & np.isin(guesses.classes, self.named) if len(self.named) else passed

    def _publishable(self, guesses: Guesses, outcomes: list[Outcome]) -> tuple[Guesses, int]:
        """With the number of guesses that the reasoner refuted."""
        knowledge, taxonomy = self.learner.knowledge, self.learner.knowledge.taxonomy
        kept = guesses[among(guesses.pairs, lifted(guesses[self._passing(guesses, outcomes)], taxonomy).pairs)]
        out = refuted(kept, knowledge, self.reasoner)
        kept = under_their_supers(kept[~out], taxonomy)
        return kept[np.isin(kept.classes, self.named)] if len(self.named) else kept, int(out.sum())

    def _outcome(self, family: Family, blank: Outcome, likely: Ints, earlier: Outcome | None, touched: Ints) -> Outcome:
        knowledge, taxonomy = self.learner.knowledge, self.learner.knowledge.taxonomy
        members, unplaced = knowledge.members(family), knowledge.unplaced(family)
        asked = concat(
            [unplaced, likely[~among(likely, members)], NONE if family.exclusive else knowledge.incomplete(family)]
        )
        asked = np.setdiff1d(distinct(asked), taxonomy.closure.suspects, assume_unique=True)
        if not len(asked) and not self.learner.every_fold:
            return replace(blank, skipped="every individual that could have one already does")
        if len(members) < LEAST_EXAMPLES:
            return replace(blank, skipped=f"fewer than {LEAST_EXAMPLES} examples")

        owners, classes = taxonomy.types.follow(members)
        labels = ((members[owners] << 32) | classes)[np.isin(classes, blank.classes)]
        if earlier is not None and earlier.first is not None and earlier.first.family.exclusive == family.exclusive:
            changed = len(np.setxor1d(labels, earlier.learned_from, assume_unique=True))
            if changed <= _DRIFT * len(labels) and len(labels) >= 100:
                return self._refreshed(family, earlier, labels, asked, unplaced, touched)
        examples = self._examples(family, unplaced)
        if isinstance(examples, str):
            return replace(blank, skipped=examples)
        fit = self.learner.learn(family, examples, asked)
        outcome = replace(blank, fit=fit, first=fit, learned_from=labels, asked=asked, chosen=(labels, examples))
        if fit.confidence.skill < _LEAST_SKILL and self.must_have_skill:
            return replace(outcome, skipped="nothing in the graph tells the known members apart")
        return replace(outcome, guesses=_guesses(fit, asked))

    def _refreshed(
        self, family: Family, earlier: Outcome, labels: Ints, asked: Ints, unplaced: Ints, touched: Ints
    ) -> Outcome:
        assert earlier.first is not None
        taxonomy = self.learner.knowledge.taxonomy
        whole = len(earlier.first.individuals) <= _SMALL or earlier.first.scores.graph is not None
        near = among(asked, touched) | ~among(asked, earlier.asked)
        if earlier.skipped or not (near.any() or (whole and np.isin(touched, earlier.first.individuals).any())):
            return replace(earlier, guesses=earlier.guesses[among(earlier.guesses.individuals, asked)])
        known, chosen = earlier.chosen
        is_as_before = not whole and np.array_equal(known, labels) and not len(taxonomy.closure.suspects)
        examples = chosen if chosen and is_as_before else self._examples(family, unplaced)
        if isinstance(examples, str):
            return Outcome(earlier.parent, earlier.classes, examples)
        again = asked if whole else asked[near]
        fit = self.learner.learn(family, examples, again, earlier.fit)
        individuals = earlier.guesses.individuals
        kept = earlier.guesses[among(individuals, asked) & ~among(individuals, again)]
        return replace(
            earlier,
            fit=fit,
            guesses=Guesses.best_of([kept, _guesses(fit, again)]),
            asked=asked,
            chosen=(labels, examples),
        )

    def _examples(self, family: Family, unplaced: Ints) -> Examples | str:
        """The examples, or why there is no learning from them."""
        knowledge = self.learner.knowledge
        examples = knowledge.examples(family)
        if len(examples) < LEAST_EXAMPLES:
            return f"fewer than {LEAST_EXAMPLES} examples that are free of contradictions"
        if len(family.classes) > 1:
            return examples
        if len(unplaced) < LEAST_EXAMPLES:
            return "only positive examples, and too few others to compare them with"
        ranks = Examples.of(unplaced, matrix(NONE, NONE, (len(unplaced), 1)), knowledge.taxonomy.terms).ranks
        strata = concat([examples.strata, np.ones(len(unplaced), np.int64)])
        return Examples(concat([examples.ids, unplaced]), strata, concat([examples.ranks, ranks]))


def _guesses(fit: Fit, asked: Ints) -> Guesses:
    values = fit.values * fit.discount[:, None] * among(fit.individuals, asked)[:, None]
    rows, places = np.nonzero((values >= LEAST) & ~fit.chances.known)
    return Guesses.of(fit.individuals[rows], fit.classes[fit.chances.classes[rows, places]], values[rows, places])
