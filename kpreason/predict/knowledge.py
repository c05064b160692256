"""What the predictor is given for one target, and who is a candidate."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from kpreason.compute.arrays import NONE, Ints, Mask, concat, distinct, ints
from kpreason.compute.matrices import column_counts, entries
from kpreason.features.embeddings import Embedder
from kpreason.features.network import Evidence
from kpreason.labels import hierarchies, wikidata
from kpreason.labels.exclusions import Exclusions
from kpreason.labels.giveaways import Giveaways
from kpreason.labels.questions import OVERLAP, Question, most_specific
from kpreason.labels.taxonomy import Taxonomy
from kpreason.model import vocabulary as v
from kpreason.model.facts import Relation
from kpreason.model.settings import Predicting
from kpreason.model.terms import Kind
from kpreason.reasoning.shapes.graph import shape_and_rule_terms
from kpreason.reasoning.shapes.spelling import Spelling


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
    accepted: Relation = field(default_factory=lambda: Relation(NONE))
    pairs: Sequence[Relation] = ()
    embedder: Embedder | None = None
    spelling: Spelling = field(default_factory=Spelling)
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
    def decided(self) -> Ints:
        """The individuals with a verdict."""
        return (self.accepted | self.exclusions.denied | self.audited).columns[0]

    @cached_property
    def is_starting(self) -> bool:
        """Whether verdicts are all the examples that there are, or nearly. Then nothing shows who is no candidate."""
        taxonomy = self.taxonomy
        examples = distinct((taxonomy.stated_types - self.accepted).columns[0])
        return len(examples) < 2 and bool(len(self.unused) or len(self.accepted))

    @property
    def unused(self) -> Ints:
        """The classes that are nobody's narrowest, which only their names can find."""
        taxonomy = self.taxonomy
        is_unused = column_counts(most_specific(taxonomy.signatures[0], taxonomy.strictly_above)) == 0
        is_unused &= taxonomy.speaks_for == np.arange(len(taxonomy.classes))
        is_wanted = np.isin(taxonomy.classes, self.named) | (len(self.named) < 2)
        return np.asarray(taxonomy.classes[is_unused & is_wanted & ~np.isin(taxonomy.classes, taxonomy.deprecated)])

    @cached_property
    def giveaways(self) -> Giveaways:
        return Giveaways.of(self.taxonomy)

    @cached_property
    def no_evidence(self) -> set[int]:
        """Properties."""
        taxonomy, closure = self.taxonomy, self.taxonomy.closure
        hidden = [*self.ignored.tolist(), taxonomy.target.predicate, taxonomy.target.hierarchy]
        predicates = ints(list(closure.stated.predicates))
        ignored = concat([own for p in hidden for own in hierarchies.spellings(closure.facts, closure.terms, p)])
        return set(concat([ignored, predicates[wikidata.is_plumbing(predicates, closure.terms)]]).tolist())

    @cached_property
    def links(self) -> Evidence:
        """Asserted links only: a deduced one may follow from the very label that is held out."""
        taxonomy, closure, types = self.taxonomy, self.taxonomy.closure, self.taxonomy.closure.stated[v.TYPE]
        is_structure = shape_and_rule_terms(closure.stated, closure.terms)
        facts = closure.stated - closure.stated.mentioning(is_structure) if is_structure.any() else closure.stated
        types = Relation(types.pairs[closure.terms.kinds[types.columns[1]] == Kind.IRI])
        types |= taxonomy.stated_types if taxonomy.target.is_typing else Relation(NONE)
        return Evidence.of(facts, closure.terms, taxonomy.is_individual, types, self.no_evidence, closure)

    def evidence(self, question: Question) -> Evidence:
        """Without the links and classes that a label would give away, or be given away by."""
        taxonomy, below = self.taxonomy, question.below
        nested = concat([entries(below[question.classes])[1], entries(below[:, question.classes])[0]])
        related = concat([taxonomy.related(question.classes), taxonomy.classes[nested]])
        steps = self.giveaways.steps_to(taxonomy.classes[question.classes])
        return self.links.hiding(steps, related if taxonomy.target.is_typing else NONE)

    def candidates(self, question: Question) -> Ints:
        """Those who share a property or a type with a member, and have no class of the question.

        A member is one too, if all that was stated of it is a tag or a broader class.
        """
        taxonomy, evidence, members = self.taxonomy, self.evidence(question), question.members
        is_final = (column_counts(question.below[question.classes]) == 0) & ~np.isin(
            np.arange(len(taxonomy.classes)), question.classes[question.is_tag]
        )
        is_open = taxonomy.as_matrix(taxonomy.stated_types, members) @ is_final == 0
        ids, mask = concat([question.others, members[is_open]]), taxonomy.terms.mask
        ids = ids if self.sample is None else ids[mask(self.sample)[ids]]
        is_alike = evidence.sharing_a_step(ids, members) | self.is_starting
        is_alike |= _has_any(evidence.types, ids, mask(evidence.types.objects(members)))
        without = wikidata.Denials.of(taxonomy.closure.stated, taxonomy.terms, taxonomy.target.predicate).items
        without = concat([without, taxonomy.deprecated if taxonomy.target.is_placing else NONE])
        return np.asarray(
            ids[is_alike & ~self.are_of_another_type(ids, self.usual_types(members)) & ~mask(without)[ids]]
        )

    def usual_types(self, members: Ints) -> Ints:
        """The members' types, if nearly all have one besides the classes that are being learned."""
        taxonomy, terms, types = self.taxonomy, self.taxonomy.terms, self.taxonomy.closure.facts[v.TYPE]
        learned = self.named if len(self.named) > 1 or not taxonomy.target.is_typing else taxonomy.classes
        is_typed = _has_any(types, members, (terms.kinds == Kind.IRI) & ~terms.mask(learned))
        if self.is_starting or is_typed.sum() <= (1 - OVERLAP) * len(members):
            return NONE
        return np.flatnonzero(terms.mask(types.objects(members)) & (terms.kinds == Kind.IRI))

    def are_of_another_type(self, ids: Ints, usual: Ints) -> Mask:
        """Who is stated to have a type, and has none of the `usual`. So topics are for papers, not for authors."""
        closure, terms = self.taxonomy.closure, self.taxonomy.terms
        is_typed = _has_any(closure.stated[v.TYPE], ids, terms.kinds == Kind.IRI) & (len(usual) > 0)
        return is_typed & ~_has_any(closure.facts[v.TYPE], ids, terms.mask(usual))


def _has_any(types: Relation, ids: Ints, is_wanted: Mask) -> Mask:
    owners, classes = types.follow(ids)
    return np.bincount(owners, is_wanted[classes], len(ids)) > 0
