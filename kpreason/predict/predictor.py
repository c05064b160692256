"""Predicting a whole graph: family by family, from the top of the hierarchy down."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from kpreason.labels.families import NO_PARENT, Family, find_families
from kpreason.labels.knowledge import Knowledge
from kpreason.learn.workers import Workers
from kpreason.model import constants as c
from kpreason.model.arrays import NONE, Ints, among, concat
from kpreason.model.progress import progress
from kpreason.predict.coherence import coherent, lifted, under_their_supers
from kpreason.predict.family import Fit, Question, learn
from kpreason.predict.guesses import Guesses
from kpreason.predict.materials import Sources
from kpreason.predict.naming import by_names
from kpreason.predict.reuse import Learned
from kpreason.predict.sharding import shards, shared_out
from kpreason.predict.thresholds import passing
from kpreason.predict.vetoes import refuted
from kpreason.reasoning.reasoner import Reasoner
from kpreason.reasoning.shapes.vetoes import broken_shapes

_NO_SKILL = "nothing in the graph tells the known members apart"


@dataclass(frozen=True)
class Model:
    knowledge: Knowledge
    learned: Sequence[Learned]
    skipped: Sequence[tuple[Ints, str]]
    """Classes, by term id, and why they were not learned."""
    published: Guesses
    vetoed: int

    @property
    def fits(self) -> list[Fit]:
        return [found.fit for found in self.learned]


@dataclass(frozen=True)
class Predictor:
    sources: Sources
    workers: Workers
    reasoner: Reasoner
    named: Ints = field(default_factory=lambda: NONE)
    """Term ids of the classes asked for."""
    earlier: Sequence[Learned] = ()

    def predict(self) -> Model:
        sources, taxonomy = self.sources, self.sources.knowledge.taxonomy
        families = find_families(taxonomy, taxonomy.number[self.named])
        fits, skipped, belief = list[Fit](), list[tuple[Ints, str]](), Guesses()
        lessons, start = list[Learned](), Guesses()  # the belief, and what is presumed
        with progress("Predicting", "families", len(families)) as advance:
            for generation in _generations(families):
                asked = [(family, self._question(family, start)) for family in generation]
                skipped += [(taxonomy.classes[family.classes], why) for family, why in asked if isinstance(why, str)]
                questions = [shard for _, q in asked if isinstance(q, Question) for shard in shards(sources, q)]
                lessons += (new := self._learned(questions))
                learned = [found.fit for found in new]
                given = zip(learned, shared_out(learned), strict=True)
                belief = Guesses.best_of([belief, *(self._unconditional(f, own, start) for f, own in given)])
                unproven = [fit for fit in learned if not fit.chances.is_proven]
                start = Guesses.best_of([start, belief, *(self._unconditional(f, f.presumed, start) for f in unproven)])
                fits += learned
                skipped += [(fit.classes, _NO_SKILL) for fit in unproven]
                advance(len(generation))
        is_wanted = not len(self.named) or not taxonomy.sizes[taxonomy.number[self.named]].all()
        if sources.uses_names and is_wanted:
            belief = Guesses.best_of([belief, lifted(by_names(sources, families, belief), taxonomy)])
        return Model(sources.knowledge, lessons, skipped, *self._publishable(belief, fits))

    def _learned(self, questions: Sequence[Question]) -> list[Learned]:
        kept = [next((old for old in self.earlier if old.answers(q, self.sources)), None) for q in questions]
        new = [q for q, old in zip(questions, kept, strict=True) if old is None]
        fits = iter(self.workers.map(learn, self.sources, new))
        return [old or Learned.of(q, next(fits), self.sources) for q, old in zip(questions, kept, strict=True)]

    def _question(self, family: Family, belief: Guesses) -> Question | str:
        """Or why there is none."""
        sources, knowledge, taxonomy = self.sources, self.sources.knowledge, self.sources.knowledge.taxonomy
        members, unplaced = knowledge.members(family), knowledge.unplaced(family)
        parent = NO_PARENT if family.parent == NO_PARENT else taxonomy.classes[family.parent]
        likely = belief.individuals[(belief.classes == parent) & (belief.values >= c.LEAST_PARENT)]
        asked = np.setdiff1d(concat([unplaced, likely[~among(likely, members)]]), taxonomy.closure.suspects)
        needs_candidates = family.exclusive and not sources.every_fold
        if needs_candidates and not len(asked):
            return "every individual that could have one already does"
        examples = knowledge.examples(family, disputed_too=sources.every_fold)
        if len(examples) < c.LEAST_EXAMPLES:
            return f"fewer than {c.LEAST_EXAMPLES} examples"
        # With one class, the parent's other members are what it is told apart from. With more, the rejected are.
        others = unplaced if len(family.classes) == 1 else knowledge.rejected.subjects(taxonomy.classes[family.classes])
        others = np.intersect1d(asked, others)
        asked = asked[sources.evidence.resembles(asked, examples.ids)]
        if needs_candidates and not len(asked):
            return "nobody without one shares a property with those who have one"
        if len(family.classes) == 1 and len(others) < c.LEAST_EXAMPLES:
            return "only positive examples, and too few others to compare them with"
        return Question(family, examples.beside(others, taxonomy.terms), asked)

    def _unconditional(self, fit: Fit, given: Guesses, belief: Guesses) -> Guesses:
        """For the family's classes and all above them.

        Whoever is outside the parent is uncovered too, and by the same signs. So the lesser of the two probabilities
        counts, and not their product.
        """
        taxonomy, values = self.sources.knowledge.taxonomy, given.values
        if fit.family.parent != NO_PARENT:
            parent = int(taxonomy.classes[fit.family.parent])
            known = taxonomy.types.holds(given.individuals, parent)
            inside = np.where(known, 1, belief.value_of(given.individuals, parent))
            covered = np.empty(len(taxonomy.terms), np.float32)
            covered[fit.individuals] = fit.covered
            values = values * inside / np.maximum(inside, covered[given.individuals])
        guesses = Guesses(given.pairs, values)[values >= c.LEAST]
        return lifted(guesses, taxonomy, np.add if fit.family.exclusive else np.maximum)

    def _publishable(self, belief: Guesses, fits: Sequence[Fit]) -> tuple[Guesses, int]:
        """With the number of guesses that the ontology or a verdict ruled out."""
        knowledge, taxonomy = self.sources.knowledge, self.sources.knowledge.taxonomy
        guesses = coherent(belief, knowledge.exclusions)
        passed = passing(guesses, fits, self.sources.settings)
        if len(self.named):
            passed &= np.isin(guesses.classes, self.named)
        kept = guesses[among(guesses.pairs, lifted(guesses[passed], taxonomy).pairs)]
        out = refuted(kept, knowledge, self.reasoner)
        out |= broken_shapes(taxonomy.closure, kept.individuals, taxonomy.target.predicate, kept.classes).shapes >= 0
        kept = under_their_supers(kept[~out], taxonomy)
        least = self.sources.settings.target_precision or self.sources.settings.min_confidence
        denied = sum(int((fit.denied & (fit.confidences >= least)).sum()) for fit in fits)
        return kept[np.isin(kept.classes, self.named)] if len(self.named) else kept, int(out.sum()) + denied


def _generations(families: Sequence[Family]) -> list[list[Family]]:
    """Families whose parents are settled can be learned at the same time."""
    ready: dict[int, int] = defaultdict(int)
    found: dict[int, list[Family]] = defaultdict(list)
    for family in families:
        found[ready[family.parent]].append(family)
        ready |= {cls: max(ready[family.parent] + 1, ready[cls]) for cls in family.classes.tolist()}
    return [found[level] for level in sorted(found)]
