"""Why an individual may be of another kind than a class's examples, though that class suits it best."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kpreason.compute.arrays import Floats, Ints, Mask, pack, run_starts
from kpreason.compute.matrices import entries, keep_entries, row_entries, row_sums, values_at
from kpreason.predict.candidates import Candidates
from kpreason.predict.census import Census

_MOST_SURPRISE = 4.0
"""In nats: one in fifty. What is rarer among the examples is hardly less likely in a new batch."""
_TELLING = 2.0
"""In nats: a fact tells a class in full if it is seven times as common there as elsewhere."""
_HARDLY_TELLING = 0.2
"""In nats: a fact that is not a fifth commoner there tells nothing."""
_FAR_BELOW = 0.5
"""The part of the examples' mean score by which one must fall short to count in full. Like examples score alike."""
_LEAST_CROWD = 3
"""Candidates of a class that show what a source is like."""
_RESOLUTION = 1000


@dataclass(frozen=True)
class Usual:
    """What a class's examples and its candidates are like. Arrays are by class."""

    scores: Ints
    """Each example's class and held-out score, packed and sorted."""
    mean_scores: Floats
    coverage: Floats
    candidates: Floats
    """Those whose likeliest class it is."""
    excused: Floats
    """How low the candidates of every other class score too. That comes from their source, and not from their kind."""

    @staticmethod
    def of(classes: Ints, scores: Floats, coverage: Floats) -> Usual:
        """From a class and a score for each label. There are no candidates yet."""
        means = np.bincount(classes, scores, len(coverage)) / np.bincount(classes, minlength=len(coverage)).clip(1)
        return Usual(np.sort(_packed(classes, scores)), means, coverage, 0 * coverage, 0 * coverage)

    def with_candidates(self, classes: Ints, scores: Floats) -> Usual:
        """From their likeliest classes, and their scores for those."""
        counts = np.bincount(classes, minlength=len(self.coverage))
        means = np.bincount(classes, self.lowness(classes, scores), len(counts)) / counts.clip(1)
        crowded, excused = np.flatnonzero(counts >= _LEAST_CROWD), np.zeros(len(counts))
        if len(crowded) > 1:
            first, second = crowded[np.argsort(means[crowded], kind="stable")[:2]]
            excused[:], excused[first] = means[first], means[second]
        return replace(self, candidates=counts.astype(np.float32), excused=excused)

    def lowness(self, classes: Ints, scores: Floats) -> Floats:
        """In nats: how rare so low a score is among the examples. It is 0 from their median on."""
        lower, examples = self.ranks(classes, scores)
        means = self.mean_scores[classes]
        shortfall = ((means - scores) / (_FAR_BELOW * abs(means) + 1 / _RESOLUTION)).clip(0, 1)
        return np.asarray(np.log((examples + 1) / (2 * lower + 1)).clip(0, _MOST_SURPRISE) * shortfall)

    def ranks(self, classes: Ints, scores: Floats) -> tuple[Ints, Ints]:
        """How many of the class's examples score no higher, and how many there are."""
        first, end = (self.scores.searchsorted(pack(classes + later, 0)) for later in (0, 1))
        return self.scores.searchsorted(_packed(classes, scores), "right") - first, end - first


def _packed(classes: Ints, scores: Floats) -> Ints:
    return pack(classes, np.rint(scores * _RESOLUTION).astype(np.int64) + 2**31)


class Strongest(NamedTuple):
    """For each pair: the greatest value among some facts, and that fact; 0 and -1 if there is none."""

    values: Floats
    facts: Ints

    @staticmethod
    def of(pairs: Ints, facts: Ints, values: Floats, size: int) -> Strongest:
        """`pairs` are sorted."""
        best, found = np.zeros(size, np.float32), np.full(size, -1)
        if len(pairs):
            starts = np.flatnonzero(run_starts(pairs))
            best[pairs[starts]] = np.maximum.reduceat(values, starts).clip(0)
        at = np.flatnonzero((values.astype(np.float32) == best[pairs]) & (values > 0))
        found[pairs[at]] = facts[at]
        return Strongest(best, found)


@dataclass(frozen=True)
class Doubts:
    """Of some (row, class) pairs. Every array has one value for each."""

    census: Census
    usual: Usual
    candidates: Candidates
    rows: Ints
    classes: Ints
    scores: Floats
    families: Ints
    """For an only child: the row of `census.others` that it is told from. Otherwise -1."""

    def table(self) -> Floats:
        """pairs × DOUBTS."""
        unknown, properties = self.strange
        coverage = values_at(self.candidates.coverage, self.rows, self.classes)
        outnumbers = np.log1p(self.usual.candidates[self.classes] / self.sizes.clip(1))
        is_only = self.families >= 0
        untold = 1 - np.minimum(self._telling / _TELLING, 1)
        columns = [
            np.log1p(self.lacking.values) * np.maximum(untold, self.contradicts),
            1 - self.typical.values,
            (self.usual.lowness(self.classes, self.scores) - self.usual.excused[self.classes]).clip(0),
            np.sqrt((2 * unknown / properties.clip(1) - 1).clip(0)),
            (self.usual.coverage[self.classes] - coverage).clip(0),
            outnumbers,
            outnumbers * untold * is_only,
            np.zeros(len(self.rows)),  # the namesakes are weighed later
        ]
        return np.column_stack(columns).astype(np.float32)

    @cached_property
    def _is_own(self) -> Mask:
        return values_at(self.candidates.labels, self.rows, self.classes) > 0

    @cached_property
    def sizes(self) -> Ints:
        return np.asarray(self.census.sizes[self.classes] - self._is_own)

    @cached_property
    def _missing_marks(self) -> tuple[Ints, Ints, Floats]:
        """Pairs, marks, and how many examples lack those. With no link in a direction, none is missing there."""
        marks, own = self.census.marks, self.candidates
        pairs, places = row_entries(marks, self.classes)
        facts, rows = marks.indices[places].astype(np.int64), self.rows[pairs]
        has_side = np.column_stack([~own.is_bare, own.is_linked_to, np.ones(len(own), np.bool_)])
        is_missing = has_side[rows, self.census.facts.sides[facts]] & (values_at(own.facts, rows, facts) == 0)
        return pairs[is_missing], facts[is_missing], marks.data[places[is_missing]]

    @cached_property
    def lacking(self) -> Strongest:
        pairs, facts, without = self._missing_marks
        is_property = self.census.facts.are("has")[facts]  # which says most, of marks that are as common
        return Strongest.of(pairs, facts, -np.log(without) + is_property / _RESOLUTION, len(self.rows))

    @cached_property
    def lacked_property(self) -> Ints:
        values, facts = self.lacking
        is_property = np.append(self.census.facts.are("has"), False)[facts]
        return np.where(is_property & (values >= _TELLING), facts, -1)

    @cached_property
    def differing(self) -> Strongest:
        """Where it has the mark's property with another value: how much oftener other classes' examples lack it."""
        census, (pairs, facts, without) = self.census, self._missing_marks
        classes, properties = self.classes[pairs], census.facts.properties[facts]
        has_property = (properties >= 0) & (values_at(self.candidates.facts, self.rows[pairs], properties.clip(0)) > 0)
        others, holders = (
            census.examples - census.sizes[classes],
            census.users[facts] - values_at(census.members, classes, facts),
        )
        surprise = np.log(((others - holders).clip(0) + 0.5) / (others + 1) / without)
        return Strongest.of(pairs, facts, surprise * has_property, len(self.rows))

    @property
    def contradicts(self) -> Floats:
        """From 0 to 1: under a stated parent, how plainly it has another value where the class has a mark."""
        plainly = (self.differing.values - _TELLING) / (_MOST_SURPRISE - _TELLING)
        return np.asarray(plainly.clip(0, 1) * self.candidates.has_stated_parent[self.rows])

    @cached_property
    def _shared(self) -> tuple[Ints, Ints, Floats, Floats]:
        """Pairs; the row's facts that the class's examples have; how many of those, and of all examples, do."""
        census, held = self.census, self.candidates.facts
        pairs, facts = entries(keep_entries(held, census.users[held.indices] > 0)[self.rows])
        members = values_at(census.members, self.classes[pairs], facts)
        pairs, facts, members = pairs[members > 0], facts[members > 0], members[members > 0]
        is_example = row_sums(self.candidates.labels)[self.rows] > 0
        return pairs, facts, members - self._is_own[pairs], census.users[facts] - is_example[pairs]

    @cached_property
    def ceiling(self) -> Floats:
        """n examples give n / (n + 1), and none of them vouches for one that shares no property or type with any."""
        pairs, facts, members, _ = self._shared
        is_alike = np.bincount(pairs, self.census.facts.are("has", "type")[facts] * members, len(self.rows)) > 0
        witnesses = np.where(self.is_featureless, self.sizes > 0, self.sizes) * is_alike
        return np.asarray(witnesses / (witnesses + 1))

    @property
    def is_featureless(self) -> Mask:
        """Whether it lacks a property of the examples, and has nothing that sets them apart. They then count as one."""
        return (self.lacked_property >= 0) & (self._telling < _HARDLY_TELLING)

    @cached_property
    def typical(self) -> Strongest:
        """The share of the examples with a fact that are of the class, less a standard error."""
        pairs, facts, members, users = self._shared
        return Strongest.of(pairs, facts, (members - np.sqrt(members)) / (users + 1), len(self.rows))

    @cached_property
    def _telling(self) -> Floats:
        """The log factor by which one of its facts is commoner among the class's examples than among its rivals'."""
        pairs, facts, members, users = self._shared
        elsewhere = (users - members + 0.5) / (self.census.examples - self.sizes[pairs] + 1)
        factors = Strongest.of(pairs, facts, self._rates(pairs, members) / elsewhere, len(self.rows)).values
        return np.asarray(np.log(np.where(self.families >= 0, self.contrast.values, factors).clip(1)))

    @cached_property
    def contrast(self) -> Strongest:
        """For an only child: the factor by which a fact is commoner among its examples than in the family's rest."""
        pairs, facts, members, _ = self._shared
        is_only = self.families[pairs] >= 0
        pairs, facts, members = pairs[is_only], facts[is_only], members[is_only]
        families = self.families[pairs]
        others, size = values_at(self.census.others, families, facts), self.census.other_sizes[families]
        elsewhere = (others + 1 + np.sqrt(others * (1 - others / (size + 1)))) / (size + 1)
        return Strongest.of(pairs, facts, self._rates(pairs, members) / elsewhere, len(self.rows))

    def _rates(self, pairs: Ints, members: Floats) -> Floats:
        """Among the class's examples, less a standard error: of many facts, some stand out by chance."""
        sizes = self.sizes[pairs]
        return np.asarray((members - np.sqrt(members * (1 - members / (sizes + 1)))) / (sizes + 0.5))

    @property
    def strange(self) -> tuple[Floats, Floats]:
        """How many of the row's properties no example has, and how many it has."""
        own, is_known = self.candidates, self.census.facts.are("has") & (self.census.users > 0)
        return (own.properties - own.facts @ is_known)[self.rows], own.properties[self.rows]
