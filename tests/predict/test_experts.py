"""No expert's held-out scores owe anything to the example's own label."""

import random

import numpy as np
import pytest

from kpreason.experts import table
from kpreason.predict.ensemble import Ensemble
from tests.support.graphs import run, scores


def dense(names, rng):
    for x in names:
        yield f"{x} :size {rng.random():.3f} ; :note 'w{rng.randrange(30)} w{rng.randrange(30)}' ;"
        yield f":tag :t{rng.randrange(9)} ; :knows {', '.join(rng.sample(names, 3))} ."


def sparse(names, rng):
    """Pairs, each joined by one link and one value: a label comes back to its owner in two steps."""
    for place, (x, y) in enumerate(zip(names[::2], names[1::2], strict=True)):
        yield f"{x} :knows {y} ; :tag :t{place} . {y} :tag :t{place} ."


@pytest.mark.parametrize("facts", [dense, sparse])
def test_on_shuffled_labels_no_expert_shows_skill(facts, monkeypatch):
    rng, ensembles, ask = random.Random(0), [], Ensemble.of
    names = [f":n{number}" for number in rng.sample(range(10_000, 99_999), 700)]
    types = [f"{x} a :C{i % 3} ." for i, x in enumerate(rng.sample(names, 600))]
    monkeypatch.setattr(Ensemble, "of", lambda *given, **named: ensembles.append(ask(*given, **named)) or ensembles[-1])
    assert max(scores(run("\n".join([*facts(names, rng), *types]))).values(), default=0) < 0.5

    labels = ensembles[0].problem.labels_of(600)
    assert set(table.BY_LINKS) | {"svm", "kernel"} <= set(ensembles[0].scores)
    for expert, said in ensembles[0].scores.items():
        said = said[:600, :3].toarray()
        said -= said.mean(axis=1, keepdims=True)
        if said.std() > 1e-6:
            assert np.corrcoef(said.ravel(), labels.ravel())[0, 1] < 0.08, expert
