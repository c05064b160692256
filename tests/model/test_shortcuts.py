"""The quicker ways for large arrays give what plain Python does."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from kpreason.compute.arrays import follow, numbered
from kpreason.model.facts import Relation

seeded = settings(derandomize=True, max_examples=25, deadline=None)


@seeded
@given(st.integers(0, 99), st.sampled_from([5, 3000, 10**6]), st.sampled_from([0, 50, 4000]))
def test_joining_and_numbering(seed, span, size):
    rng = np.random.default_rng(seed)
    relation, firsts = Relation.of(*rng.integers(0, span, (2, size))), rng.integers(0, span // 2, 2000)
    objects = {}
    for s, o in zip(*relation.columns, strict=True):
        objects.setdefault(s, []).append(o)
    expected = [(place, o) for place, s in enumerate(firsts) for o in objects.get(s, ())]
    assert list(zip(*follow(relation.pairs, firsts), strict=True)) == expected
    keys, places = numbered(firsts)
    assert keys.tolist() == sorted(set(firsts)) and (keys[places] == firsts).all()


@seeded
@given(st.sets(st.integers(0, 2999), max_size=4), st.sets(st.integers(0, 2999), max_size=4))
def test_the_difference_between_two_versions(gone, new):
    old, now = (Relation(np.array(sorted(set(range(3000)) - without))) for without in (new, gone))
    assert (now - old).pairs.tolist() == sorted(new - gone)
    assert (old - now).pairs.tolist() == sorted(gone - new)
