"""Families: sets of classes among which an individual of their parent class is to be placed.

A class that is nobody's most specific class is passed over, so that its subclasses compete directly. It gets the sum
of their probabilities afterwards.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from kpreason.labels.taxonomy import Taxonomy
from kpreason.model.arrays import NONE, Ints, Mask, concat, distinct, groups
from kpreason.model.constants import OVERLAP
from kpreason.model.matrices import entries, pattern, row_sums

NO_PARENT = -1


@dataclass(frozen=True)
class Family:
    parent: int
    classes: Ints
    """Numbers in the taxonomy, as `parent` is."""
    exclusive: bool
    """Whether the data shows that a member of one class has no other."""
    shard_of: int | None = None
    """The first class of the family that this was cut from."""

    @property
    def is_choice(self) -> bool:
        """Whether there is one choice among the classes, and not a yes or no for each."""
        return self.exclusive and len(self.classes) > 1


def find_families(taxonomy: Taxonomy, named: Ints = NONE) -> list[Family]:
    """Parents come before their children. With `named`, only the families that those classes depend on."""
    above, signatures = taxonomy.strictly_above, taxonomy.signatures
    is_named = np.isin(np.arange(len(taxonomy.classes)), named)
    most_specific = pattern((signatures - pattern(signatures @ above)).tocsr())
    lower, upper = entries(taxonomy.equivalent)
    speaks_for = np.arange(len(taxonomy.classes))  # one of each set of equivalent classes
    np.minimum.at(speaks_for, lower, upper)
    is_named[speaks_for[named]] = True
    stops = distinct(speaks_for[((most_specific.T @ taxonomy.signature_sizes > 0) | is_named) & (taxonomy.sizes > 0)])

    between = above[stops][:, stops]
    children, parents = entries(pattern((between - pattern(between @ between)).tocsr()))
    depth = np.zeros(len(taxonomy.classes) + 1)
    depth[stops] = 1 + row_sums(between)
    declared = [(NO_PARENT, stops[row_sums(between) == 0])]
    declared += [(int(stops[parent]), stops[children[at]]) for parent, at in groups(parents)]
    declared.sort(key=lambda family: depth[family[0]])
    families = [
        found for parent, classes in declared if len(classes) for found in _split(taxonomy, parent, classes, is_named)
    ]
    families = _joined(taxonomy, families)
    return _needed(families, is_named) if len(named) else families


def _joined(taxonomy: Taxonomy, families: list[Family]) -> list[Family]:
    """A parent's declared children and those that only the data puts under it are one family if they are rivals."""
    joined: list[Family] = []
    for family in families:
        for place, other in enumerate(joined):
            both = distinct(concat([other.classes, family.classes])) if other.parent == family.parent else NONE
            if len(both) and _is_exclusive(taxonomy, both):
                joined[place] = Family(family.parent, both, True)
                break
        else:
            joined.append(family)
    return joined


def _is_exclusive(taxonomy: Taxonomy, classes: Ints) -> bool:
    """A huge class that overlaps with none must not hide that the others do, so classes count as well as members."""
    members = taxonomy.signatures[:, classes]
    held, sizes = row_sums(members), taxonomy.signature_sizes
    of_each_class = members.T @ (sizes * (held > 1)) / (taxonomy.sizes[classes] + 1)
    return bool(sizes[held > 1].sum() <= OVERLAP * sizes[held > 0].sum() and of_each_class.mean() <= 2 * OVERLAP)


def _split(taxonomy: Taxonomy, parent: int, classes: Ints, is_named: Mask) -> list[Family]:
    """Where siblings overlap only because some lie inside others, as Group1 inside Person, nest them."""
    if _is_exclusive(taxonomy, classes):
        return [Family(parent, classes, True)]
    shared, sizes = taxonomy.overlaps(classes), taxonomy.sizes[classes]
    inner, outer = entries(shared)
    inside = (shared.data >= (1 - OVERLAP) * sizes[inner]) & (sizes[outer] > (1 + OVERLAP) * sizes[inner])
    container = np.full(len(classes), -1)
    order = np.argsort(sizes[outer[inside]], kind="stable")
    container[inner[inside][order]] = outer[inside][order]  # the largest is written last

    named = is_named[classes]
    if named.any():
        # The user's classes stay together, and meet only those rivals that they never overlap with.
        home = container[named][0] if (container[named] == container[named][0]).all() else -1
        rivals = named | ((container == home) & (row_sums(shared[:, np.flatnonzero(named)]) == 0))
        own = Family(
            int(classes[home]) if home >= 0 else parent, classes[rivals], _is_exclusive(taxonomy, classes[rivals])
        )
        tops = classes[(container < 0) & ~named]
        return [Family(parent, tops, _is_exclusive(taxonomy, tops)), own] if home >= 0 else [own]
    tops = classes[container < 0]
    if len(tops) == len(classes) or not _is_exclusive(taxonomy, tops):
        return [Family(parent, classes, False)]
    nested = [_split(taxonomy, int(classes[top]), classes[at], is_named) for top, at in groups(container) if top >= 0]
    return [Family(parent, tops, True), *(family for found in nested for family in found)]


def _needed(families: list[Family], is_named: Mask) -> list[Family]:
    wanted, kept = is_named.copy(), []
    for family in reversed(families):
        if wanted[family.classes].any():
            kept.append(family)
            if family.parent != NO_PARENT:
                wanted[family.parent] = True
    return kept[::-1]
