"""From a question to a problem for the experts: who is a row, and what may be seen of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from kpreason.experts.names import name_keys
from kpreason.experts.problem import Problem
from kpreason.experts.relations import Relator
from kpreason.features.embeddings import Embedder
from kpreason.features.network import Evidence
from kpreason.features.table import NAMING, Vocabulary, own_views
from kpreason.features.views import View, Views
from kpreason.labels import hierarchies, wikidata
from kpreason.labels.examples import Examples, shuffled
from kpreason.labels.exclusions import Exclusions
from kpreason.labels.giveaways import Giveaways
from kpreason.labels.questions import Question
from kpreason.labels.taxonomy import Taxonomy
from kpreason.learn.training import TrainingSet
from kpreason.learn.workers import Workers
from kpreason.model import vocabulary as v
from kpreason.model.arrays import NONE, Floats, Ints, Mask, concat, distinct, ints
from kpreason.model.constants import MOST_EXAMPLES, SAMPLE
from kpreason.model.facts import Relation
from kpreason.model.matrices import Matrix, column_counts, entries, matrix, pattern, row_sums
from kpreason.model.settings import Predicting
from kpreason.model.terms import Kind
from kpreason.reasoning.shapes.graph import shape_and_rule_terms

NO_CLASS = 0
"""The term id in a column for "none of them"."""


@dataclass(frozen=True)
class Knowledge:
    """All that the graph, the verdicts and the settings say which bears on one target."""

    exclusions: Exclusions
    settings: Predicting
    named: Ints = field(default_factory=lambda: NONE)
    excluded: Ints = field(default_factory=lambda: NONE)
    ignored: Ints = field(default_factory=lambda: NONE)
    among: Ints | None = None
    """With the three before it, the term ids that `--class`, `--exclude-class`, `--ignore` and `--among` stand for."""
    drawn: Relation = field(default_factory=lambda: Relation(NONE))
    pairs: Sequence[Relation] = ()
    embedder: Embedder | None = None
    sample: Ints | None = None
    """The only individuals that may be candidates, where the run is only there to be measured."""

    @property
    def taxonomy(self) -> Taxonomy:
        return self.exclusions.taxonomy

    @cached_property
    def audited(self) -> Relation:
        """The drawn pairs that a verdict has settled, directly or not."""
        pairs = self.drawn.columns
        return Relation(self.drawn.pairs[self.taxonomy.types.holds(*pairs) | self.exclusions.ruled_out(*pairs)])

    @property
    def unused(self) -> Ints:
        """The classes with no member at or below them, which only their names can find."""
        taxonomy = self.taxonomy
        is_unused = (taxonomy.sizes == 0) & (taxonomy.speaks_for == np.arange(len(taxonomy.classes)))
        is_wanted = np.isin(taxonomy.classes, self.named) | (len(self.named) < 2)
        return np.asarray(taxonomy.classes[is_unused & is_wanted & ~np.isin(taxonomy.classes, taxonomy.deprecated)])

    @cached_property
    def giveaways(self) -> Giveaways:
        return Giveaways.of(self.taxonomy)

    @cached_property
    def _evidence(self) -> Evidence:
        """Asserted links only: a deduced one may follow from the very label that is held out."""
        taxonomy, closure = self.taxonomy, self.taxonomy.closure
        hidden = [*self.ignored.tolist(), taxonomy.target.predicate, taxonomy.target.hierarchy]
        predicates, types = ints(list(closure.stated.predicates)), closure.stated[v.TYPE]
        ignored = concat([own for p in hidden for own in hierarchies.spellings(closure.facts, closure.terms, p)])
        ignored = concat([ignored, predicates[wikidata.is_plumbing(predicates, closure.terms)]])
        is_structure = shape_and_rule_terms(closure.stated, closure.terms)
        facts = closure.stated - closure.stated.mentioning(is_structure) if is_structure.any() else closure.stated
        types = Relation(types.pairs[closure.terms.kinds[types.columns[1]] == Kind.IRI])
        types |= taxonomy.stated_types if taxonomy.target.is_typing else Relation(NONE)
        return Evidence.of(facts, closure.terms, taxonomy.is_individual, types, set(ignored.tolist()))

    def evidence(self, question: Question) -> Evidence:
        """Without the links and classes that a label would give away, or be given away by."""
        taxonomy, below = self.taxonomy, question.below
        nested = concat([entries(below[question.classes])[1], entries(below[:, question.classes])[0]])
        related = concat([taxonomy.related(question.classes), taxonomy.classes[nested]])
        steps = self.giveaways.steps_to(taxonomy.classes[question.classes])
        return self._evidence.hiding(steps, related if taxonomy.target.is_typing else NONE)

    def candidates(self, question: Question) -> Ints:
        """Those without a class that share a property with a member, and also a type if they have any.

        So topics are for papers and not for their authors, and the page that a coin links to is no coin.
        """
        taxonomy, evidence, ids = self.taxonomy, self.evidence(question), question.others
        closure, mask = taxonomy.closure, taxonomy.terms.mask
        ids = ids if self.sample is None else ids[mask(self.sample)[ids]]

        def sharing(types: Relation) -> tuple[Mask, Mask]:
            owners, kinds = types.follow(ids)
            is_named = closure.terms.kinds[kinds] == Kind.IRI
            is_shared = is_named & mask(types.objects(question.members))[kinds]
            return np.bincount(owners, is_named, len(ids)) > 0, np.bincount(owners, is_shared, len(ids)) > 0

        has_type, shares_type = sharing(closure.facts[v.TYPE])
        is_alike = evidence.sharing_a_step(ids, question.members) | sharing(evidence.types)[1]
        without = wikidata.Denials.of(closure.stated, closure.terms, taxonomy.target.predicate).items
        without = concat([without, taxonomy.deprecated if taxonomy.target.is_placing else NONE])
        return np.asarray(ids[is_alike & (shares_type | ~has_type) & ~mask(without)[ids]])


@dataclass(frozen=True)
class Posed:
    problem: Problem
    known: Matrix
    """rows × the problem's classes: what each row has, whether it is an example or not."""
    is_candidate: Mask
    fairness: Floats
    """For each class: the share of its members that are so by a statement, and not by deduction alone."""


def pose(knowledge: Knowledge, question: Question, candidates: Ints, workers: Workers, *, is_first: bool) -> Posed:
    """The first question has the classes without members too. A single class is told from the candidates."""
    taxonomy, terms = knowledge.taxonomy, knowledge.taxonomy.terms
    unused, most = (knowledge.unused, MOST_EXAMPLES) if is_first else (NONE, SAMPLE)
    sample = Examples.of(question, taxonomy, knowledge.giveaways, knowledge.audited.columns[0], most)
    candidates = candidates[shuffled(candidates, terms)]
    examples, counts, taught = question.members[sample.rows], sample.counts, taxonomy.classes[question.classes]
    if is_single := len(taught) == 1 and len(candidates) > 0:
        examples, taught = concat([examples, candidates[:SAMPLE]]), np.append(taught, NO_CLASS)
        counts = np.append(counts, np.full(len(examples) - len(counts), max(len(candidates) / SAMPLE, 1)))
        order = shuffled(examples, terms)
        examples, counts = examples[order], counts[order]
    # Where several classes are usual, every member may lack one.
    others = question.members[shuffled(question.members, terms)] if question.may_lack_some else NONE
    rest = concat([candidates, others])
    individuals, classes = concat([examples, rest[~np.isin(rest, examples)]]), concat([taught, unused])
    members, columns = entries(question.labels)
    memberships = Relation.of(question.members[members], columns)
    known = matrix(*memberships.follow(individuals), (len(individuals), len(classes)))
    rows, columns = entries(known[: len(examples)])
    strays = np.flatnonzero(row_sums(known[: len(examples)]) == 0)
    labels = matrix(concat([rows, strays]), concat([columns, 0 * strays + 1]), (len(individuals), len(taught)))

    views, is_candidate = Views(knowledge.evidence(question).around(individuals)), np.isin(individuals, candidates)
    relator = Relator(taxonomy, taxonomy.classes[question.classes], views, knowledge.settings, knowledge.pairs)
    found = own_views(views, knowledge.embedder) + relator.options()
    if knowledge.settings.method == "svm" and knowledge.settings.kernels:
        found = found[-len(relator.options()) :]
    wanted = distinct(name_keys(taxonomy, classes))
    is_vague = is_candidate | (
        known @ (column_counts(question.below[question.classes])[taxonomy.number[classes]] > 0) > 0
    )
    kept = [_telling(view, is_vague, is_single=is_single) | np.isin(view.keys(terms), wanted) for view in found]
    vocabulary = Vocabulary.of(found, terms, kept)
    problem = Problem(
        *(taxonomy, knowledge.settings, workers, individuals, classes, TrainingSet(pattern(labels), counts)),
        *(memberships, views, vocabulary, vocabulary.features(found, terms), relator, knowledge.embedder),
    )
    return Posed(problem, known, is_candidate, np.pad(sample.fairness, (0, len(classes) - len(sample.fairness))))


def _telling(view: View, is_candidate: Mask, *, is_single: bool) -> Mask:
    """The columns that two rows have, less the parts of names that only tell who was typed and who was not."""
    users = column_counts(view.counts)
    if view.kind not in NAMING or not is_candidate.any():
        return users >= 2
    asked = np.rint(view.counts.T.astype(bool) @ is_candidate.astype(np.float32))
    known = users - asked
    is_usual = is_single or (2 * asked > is_candidate.sum()) | (2 * known > (~is_candidate).sum())
    is_chance = (known == 1) & (view.kind == "name form")  # one name shows no scheme
    return np.asarray((users >= 2) & ~((asked * known == 0) & is_usual) & ~is_chance)
