"""Confidence where the known classes do not cover the world."""

import random

import numpy as np
import pytest

from kpreason.evaluation.metrics import calibration_error
from kpreason.model.settings import METHODS
from tests.support.graphs import EX, accuracy, communities, loaded, run, scores


def guessed(plugin, cls, least=0.5):
    return {x for (x, c), p in scores(plugin).items() if c == cls and p >= least}


def named(stem, count):
    return {f":{stem}{i}" for i in range(count)}


def library(axioms=""):
    """Maps have no class. They stand where atlases stand, and one word of their note differs."""
    kinds = {"Atlas": "bound charts", "Novel": "long story", "Score": "sheet music"}
    text = axioms + "".join(f":{cls} rdfs:subClassOf :Item ." for cls in kinds)
    for cls, note in kinds.items():
        for i in range(45):
            name, asserted = (f":known{cls}{i}", cls) if i < 30 else (f":new{cls}{i - 30}", "Item")
            text += f"{name} a :{asserted} ; :shelf :shelf{i % 9} ; :note 'room {i % 3} {note}' ."
    return text + "".join(
        f":z{i} a :Item ; :shelf :shelf{i % 9} ; :note 'room {i % 3} folded charts' ." for i in range(40)
    )


def test_a_crowd_that_has_what_no_example_has_gets_no_known_class_and_is_a_gap():
    plugin = run(library())
    assert guessed(plugin, ":Atlas") == named("newAtlas", 15)
    gap = plugin.gaps()[0]
    assert (gap.parent, {x.replace(EX, ":") for x in gap.members}) == (EX + "Item", named("z", 40))
    assert "folded" in gap.evidence[0]
    assert "none of the kinds" in plugin.explain(":z0", ":Atlas").summary


def test_a_declared_covering_is_proof_that_there_are_no_others():
    plugin = run(library(":Item owl:equivalentClass [ owl:unionOf (:Atlas :Novel :Score) ] ."))
    assert guessed(plugin, ":Atlas") >= named("z", 40)


def test_fewer_facts_are_no_sign_of_another_kind():
    rng = random.Random(0)
    lines = [
        f":n{i} :likes :t{i % 3}x{rng.randrange(12)} {f'; a :C{i % 3}' * (i < 300)} ."
        for i in range(700)
        for _ in range(8 if i < 300 else 2)
    ]
    found = scores(run("\n".join(lines)))
    assert np.mean([found[f":n{i}", f":C{i % 3}"] for i in range(300, 700)]) > 0.85


def test_another_source_is_no_other_kind():
    text = "".join(
        f":{site}{i} :site :{site} ; :note '{site} {('pump', 'fan', 'lamp')[i % 3]} {site[0] * (i % 3 + 2)}' "
        + f"; a :C{i % 3}" * (site == "north")
        + " . "
        for site in ("north", "south")
        for i in range(90)
    )
    plugin = run(text)
    assert guessed(plugin, ":C1", 0.6) == guessed(plugin, ":C1") == {f":south{i}" for i in range(1, 90, 3)}
    assert plugin.explain(":south1", ":C1").kind > 0.9


def test_the_only_child_with_examples_gets_those_like_it_and_no_others():
    text = ":Tent rdfs:subClassOf :Gear ." + "".join(
        f":{stem}{i} a :{cls} ; :brand :brand{i % 4} ; :{trait} :v{i % 3} ."
        for stem, cls, trait, size in (
            ("t", "Tent", "poles", 20),
            ("u", "Gear", "poles", 6),
            ("w", "Gear", "blade", 30),
        )
        for i in range(size)
    )
    assert guessed(run(text), ":Tent") == named("u", 6)


def test_whoever_was_asserted_to_be_something_else_is_doubted():
    text = "".join(f":k{i} a :C{i % 2} ; :kind :v{i % 2} . :C{i % 2} rdfs:subClassOf :Top ." for i in range(60))
    found = scores(run(text + ":a a :Top ; :kind :v0 . :b a :Top, :Robot ; :kind :v0 . :c a :Robot ."))
    assert found[":a", ":C0"] > 0.8 > 0.5 > found.get((":b", ":C0"), 0)


def test_a_few_rejections_teach_the_rest():
    """Each example has a batch of its own, so that nothing but the verdicts can tell that batches matter."""
    text = "".join(f":k{i} a :C{i % 2} ; :finish :f{i % 2} ; :batch :own{i} ." for i in range(120))
    text += "".join(f":n{i} :finish :f{i % 2} ; :batch :b{i % 5} ." for i in range(120))
    plugin, fakes = run(text), [f":n{i}" for i in range(0, 120, 10)]
    before = scores(plugin)
    assert before[fakes[-1], ":C0"] == pytest.approx(before[":n112", ":C0"], abs=0.05)
    plugin.decide(reject=[(x, ":C0") for x in fakes[:6]])
    plugin.materialize()
    assert guessed(plugin, ":C0") == {f":n{i}" for i in range(0, 120, 2)} - set(fakes)
    assert not guessed(plugin, ":C1") & set(fakes)


def test_rejecting_a_wrong_class_does_not_count_against_the_right_one():
    turtle, truth = communities(600, 4, typed=0.05, loyalty=0.85)
    plugin = run(turtle)
    before = accuracy(plugin, truth)
    plugin.decide(reject=[(x, f":C{(int(c[2]) + 1) % 4}") for x, c in list(truth.items())[:150]])
    plugin.materialize()
    found = scores(plugin)
    assert accuracy(plugin, truth) >= before - 0.01 > 0.6
    assert np.mean([found.get(pair, 0) for pair in truth.items()]) > 0.55


def test_classes_are_ranked_while_nothing_proves_the_evidence():
    """Each example has one trait of its class, and no other example has it."""
    text = "".join(f":k{c}{t} a :C{c} ; :trait :t{c}{t} ." for c in "abc" for t in "xy")
    text += "".join(f":n{c}{t} :trait :t{c}{t} ." for c in "a" for t in "xy")
    found = scores(run(text))
    assert 0.6 > found[":nax", ":Ca"] > found.get((":nax", ":Cb"), 0)


def test_rejections_leave_alone_those_who_are_only_named_otherwise():
    text = "".join(f":k{i} a :C{i % 2} ; :finish :f{i % 2} ." for i in range(60))
    text += "".join(f":fake{i} :finish :f0 ; :from :dock ." for i in range(30))
    plugin = run(text + "".join(f":fresh{i} :finish :f0 ." for i in range(10)))
    plugin.decide(reject=[(f":fake{i}", ":C0") for i in range(5)])
    plugin.materialize()
    assert guessed(plugin, ":C0") == named("fresh", 10)


def test_random_labels_give_no_confident_guess():
    confident = 0
    for seed in range(6):
        rng = random.Random(seed)
        facts = "".join(f":n{i} :p{p} :v{rng.randrange(3)} ." for i in range(140) for p in range(10))
        found = scores(run(facts + "".join(f":n{i} a :C{rng.randrange(2)} ." for i in range(100, 140))))
        confident += sum(p >= 0.8 for p in found.values())
    assert confident <= 6


def test_confidence_grows_with_the_examples():
    def confidence(each):
        text = "".join(f":n{i} :kind :k{i % 3} {f'; a :C{i % 3}' * (i < 3 * each)} ." for i in range(3 * each + 30))
        return scores(run(text))[f":n{3 * each}", ":C0"]

    assert 0.5 < confidence(3) < 0.9 < confidence(20) < 0.98 < confidence(140)


def test_wrong_labels_neither_lower_the_confidence_nor_go_unnoticed():
    rng, text = random.Random(0), ""
    wrong = set(rng.sample(range(400), 40))
    for i in range(500):
        label = f"; a :C{(i + (i in wrong) * rng.randint(1, 3)) % 4}" * (i < 400)
        text += f":n{i} :kind :k{i % 4} ; :lot :lot{rng.randrange(9)} {label} ."
    plugin = run(text)
    found = scores(plugin)
    assert np.mean([found[f":n{i}", f":C{i % 4}"] for i in range(400, 500)]) > 0.94
    assert {s.individual for s in plugin.suspects()} == {f"{EX}n{i}" for i in wrong}


def test_wrong_types_do_not_break_up_a_family_whose_parent_is_deduced():
    rng, text = random.Random(0), ":feeds rdfs:range :Point ."
    for i in range(400):
        cls = i % 4 if rng.random() > 0.1 else rng.randrange(4)
        text += f":n{i} :kind :k{i % 4} {f'; a :C{cls}' * (i < 320)} ." + f":hub :feeds :n{i} ." * (i % 4 < 2)
    assert accuracy(run(text), {f":n{i}": f":C{i % 4}" for i in range(320, 400)}) == 1


def test_an_audit_measures_and_recalibrates():
    """A third of the candidates are of no known class, and nothing in the graph shows which."""
    text = "".join(f":n{i} :kind :k{i % 2} {f'; a :C{i % 2}' * (i < 1200)} ." for i in range(1800))
    plugin = run(text, min_confidence=0.3)
    sample = plugin.draw(60)
    assert len(sample) == 60 and list(plugin.draw(60)) == list(sample) and plugin.audit().precision is None
    pairs = [(p.individual, p.cls) for p in sample]
    plugin.decide(reject=pairs[::3], accept=set(pairs) - set(pairs[::3]))
    audit = plugin.audit()
    assert audit.decided == 60 and 0.53 < audit.low < audit.precision == 0.6667 < audit.high < 0.79
    plugin.materialize()
    assert 0.6 < np.median(list(scores(plugin).values())) < 0.76
    assert not set(pairs) & {(p.individual, p.cls) for p in plugin.draw(10)}


@pytest.mark.parametrize("method", [m for m in METHODS if m != "sdtype"])
def test_every_method_is_calibrated_on_twenty_examples_a_class(method):
    turtle, truth = communities(800, 3, typed=0.075, loyalty=0.7, seed=1)
    found = scores(run(turtle, method=method))
    best = [max((found.get((x, f":C{c}"), 0), f":C{c}" == cls) for c in range(3)) for x, cls in truth.items()]
    confidence, right = np.array(best).T
    most = 0.14 if method == "consistency" else 0.12  # its scores are flat, so with few examples it is too modest
    assert right.mean() > 0.7 and calibration_error(confidence, right > 0) < most


def test_the_linear_model_alone_agrees_with_the_pool():
    turtle, truth = communities(900, 3, loyalty=0.7)
    pooled = accuracy(run(turtle), truth)
    assert pooled - 0.03 <= accuracy(run(turtle, method="svm"), truth) <= pooled + 0.05


def test_short_shortlists_give_what_long_ones_give(monkeypatch):
    graphs = [communities(1500, 24, loyalty=0.75, seed=seed) for seed in range(3)]
    wholes = [accuracy(run(turtle), truth) for turtle, truth in graphs]
    monkeypatch.setattr("kpreason.learn.training.SHORTLIST", 5)
    outcomes = []
    for (turtle, truth), whole in zip(graphs, wholes, strict=True):
        plugin = run(turtle)
        assert accuracy(plugin, truth) > whole - 0.04
        outcomes += [(p, truth[x] == c) for (x, c), p in scores(plugin).items() if x in truth]
    confidence, right = np.array(outcomes).T
    assert calibration_error(confidence, right > 0) < 0.06 and confidence.mean() < right.mean() + 0.03


def test_evaluate_reports_small_classes_and_what_happens_when_classes_are_hidden():
    text = "".join(f":n{i} a :C{min(i // 15, 3)} ; :kind :k{min(i // 15, 3)} ." for i in range(48))
    figures = loaded(text).evaluate(folds=4)["auto"]
    assert figures.classes[":C3"].examples == 3
    assert figures.unseen.thresholds[0].coverage < 0.8 < figures.thresholds[0].coverage


def test_who_has_only_what_everybody_has_gets_no_class():
    text = "".join(f":b{i} a :Boat ; :name 'b{i}' ; :draught {i} ." for i in range(16))
    text += "".join(f":c{i} a :Cart ; :name 'c{i}' ; :wheels {i} ." for i in range(4))
    plugin = run(text + ":odd :name 'zzz' .")
    assert scores(plugin).get((":odd", ":Boat"), 0) < 0.5
    assert plugin.explain(":odd", ":Boat").kind <= 0.5
