"""The four promises, on generated ontologies."""

import os
import random
import subprocess
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kpreason.evaluation.metrics import calibration_error
from kpreason.model.settings import METHODS
from tests.support.graphs import HEADER, communities, loaded, quads, scores, short, triples
from tests.support.processes import KPREASON

CLASSES = [":C0", ":C1", ":C2", ":C3", ":U", ":V"]
AXIOMS = st.lists(
    st.builds(
        str.format,
        st.sampled_from(
            [
                "{} rdfs:subClassOf {} .",
                "{} rdfs:subClassOf {} .",
                "{} owl:disjointWith {} .",
                "{} owl:disjointWith {} .",
                "{} owl:equivalentClass {} .",
                ":odd rdfs:domain [ owl:complementOf {} ] .",
                ":odd rdfs:domain {} .",
                "{} rdfs:subClassOf [ owl:onProperty :odd ; owl:maxCardinality 0 ] .",
            ]
        ),
        st.sampled_from(CLASSES),
        st.sampled_from(CLASSES),
    ),
    max_size=5,
)


def generated(axioms, seed):
    turtle, truth = communities(60, 4, seed=seed, loyalty=0.8)
    hidden = sorted(truth)
    return turtle + "\n".join([*axioms, *(f"{x} :odd 1 ." for x in hidden[:2]), *(f"{x} a :U ." for x in hidden[2:5])])


def pairs(plugin, predicate):
    return {(short(row["a"]), short(row["b"])) for row in plugin.query(f"SELECT * {{ ?a {predicate} ?b }}")}


@settings(max_examples=40)
@given(AXIOMS, st.integers(0, 9), st.sampled_from(["auto", "hmrw", "svm"]))
def test_logic_wins_and_a_guess_never_passes_for_a_fact(axioms, seed, method):
    plugin = loaded(generated(axioms, seed))
    plugin.reason()
    known, inferred = pairs(plugin, "a"), triples(plugin, "kp:inferred")
    plugin.materialize(min_confidence=0.02, method=method)
    found = scores(plugin)
    assert pairs(plugin, "a") == known and not known & found.keys()
    assert all(0.02 <= p < 1 for p in found.values())

    supers = pairs(plugin, "rdfs:subClassOf") | {(c, c) for c in CLASSES}
    declared = pairs(plugin, "owl:disjointWith|^owl:disjointWith")
    disjoint = {(a, b) for a, x in supers for b, y in supers if (x, y) in declared}
    for (x, cls), p in found.items():
        assert all((x, up) in known or found.get((x, up), 0) >= p for c, up in supers if c == cls and up in CLASSES)
    for x in {x for x, _ in found}:
        for group in (group for size in (2, 3, 4) for group in combinations(CLASSES, size)):
            if all(pair in disjoint for pair in combinations(group, 2)):
                assert sum(1 if (x, c) in known else found.get((x, c), 0) for c in group) <= 1 + 1e-9 or not any(
                    (x, c) in found for c in group
                )

    contradictions = len(plugin.check().contradictions)
    for x, cls in [pair for pair in sorted(found) if plugin.query(f"ASK {{ {pair[0]} :odd 1 }}")][:3]:
        assert len(loaded(generated(axioms, seed) + f"{x} a {cls} .").check().contradictions) == contradictions

    plugin.materialize(min_confidence=0.021, method=method)  # a run that has the last one's guesses in the store
    assert triples(plugin, "kp:inferred") == inferred
    assert scores(plugin) == {pair: p for pair, p in found.items() if p >= 0.021}


@settings(max_examples=12)
@given(AXIOMS, st.integers(0, 9), st.sampled_from(METHODS))
def test_the_order_of_the_file_does_not_matter_and_no_evidence_gives_no_prediction(axioms, seed, method):
    lines = [*generated(axioms, seed).splitlines(), ":stranger :unheardOf :thing ."]
    plugins = [loaded("\n".join(order)) for order in (lines, random.Random(seed).sample(lines, len(lines)))]
    for plugin in plugins:
        plugin.materialize(min_confidence=0.02, method=method)
    assert scores(plugins[0]) == scores(plugins[1])
    assert not {":stranger", ":thing"} & {x for x, _ in scores(plugins[0])}


def test_the_hash_seed_does_not_matter(tmp_path):
    (tmp_path / "data.ttl").write_text(HEADER + generated([":odd rdfs:domain [ owl:complementOf :C0 ] ."], 0))
    for seed in "12":
        command = [*KPREASON, "materialize", tmp_path / seed, tmp_path / "data.ttl", "--min-confidence", "0.01"]
        subprocess.run(command, env={**os.environ, "PYTHONHASHSEED": seed}, check=True)
    assert quads(tmp_path / "1", meta=False) == quads(tmp_path / "2", meta=False)


@pytest.mark.parametrize("method", METHODS)
def test_a_confidence_is_a_probability(method):
    turtle, truth = communities(2400, 4, typed=0.4, loyalty=0.5)
    plugin = loaded(turtle)
    plugin.materialize(min_confidence=0.01, method=method)
    found = {pair: p for pair, p in scores(plugin).items() if pair[0] in truth}
    if method == "sdtype":  # which sees only properties, and here all have the same one, so each class has a quarter
        assert max(found.values(), default=0) < 0.3
        return
    confidence, right = np.array(list(found.values())), np.array([truth[x] == c for x, c in found])
    assert calibration_error(confidence, right) < 0.04
    assert right[confidence >= 0.9].mean() >= 0.88
