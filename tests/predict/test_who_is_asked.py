"""Who is a candidate, and for which classes."""

import random

import pytest

from tests.predict.test_confidence import guessed, named
from tests.support.graphs import run, scores


def test_an_iri_that_is_only_linked_to_goes_by_the_typed_ones_on_its_host():
    text = "".join(f":b{i} a :Book ; :by :w{i} ; :see <http://pages.test/{i}> ." for i in range(40))
    text += "".join(f":w{i} a :Writer ; :born {1900 + i} ." for i in range(30))
    found = scores(run(text + ":b0 :by <http://elsewhere.test/w> ."))
    assert {x for (x, _), p in found.items() if p >= 0.5} == {f":w{i}" for i in range(30, 40)}
    assert found[":w35", ":Writer"] == pytest.approx(30 / 31, abs=0.02)


def test_an_only_child_goes_to_those_with_its_mark_and_not_to_the_parents_other_members():
    text = ":Captain rdfs:subClassOf :Sailor ." + "".join(f":ship{i} a :Ship ; :tons {i} ." for i in range(40))
    for i in range(90):
        text += f":s{i} a :{'Captain' if i < 25 else 'Sailor'} ; :port :p{i % 5} ."
        text += f":s{i} :commands :ship{i} ." * (i < 30)
    assert guessed(run(text), ":Captain") == {f":s{i}" for i in range(25, 30)}


@pytest.mark.parametrize("seed", range(4))
def test_an_only_child_that_nothing_tells_goes_to_nobody(seed):
    rng, text = random.Random(seed), ":Veteran rdfs:subClassOf :Sailor . :ship a :Ship ; :tons 3 ."
    for i in range(150):
        text += f":s{i} a :{'Veteran' if i < 110 else 'Sailor'} ; :port :p{rng.randrange(6)} ."
    assert guessed(run(text), ":Veteran") == set()


def test_classes_that_always_go_together_are_both_predicted():
    text = "".join(f":k{i} :kind :v{i % 2} {f'; a :C{i % 2}, :D{i % 2}' * (i < 80)} ." for i in range(90))
    found = scores(run(text))
    assert min(found[":k80", ":C0"], found[":k80", ":D0"]) > 0.85


@pytest.mark.parametrize(
    "more",
    [
        "".join(f":k{i} a :Imported ." for i in (*range(0, 40, 3), *range(80, 90))),
        ":kind rdfs:domain :Stocked .",
        "".join(f":k{i} a owl:Class ." for i in range(90)),
    ],
    ids=["a tag", "a deduced type", "being a class"],
)
def test_what_ends_no_candidacy(more):
    text = "".join(f":k{i} :kind :v{i % 2} {f'; a :C{i % 2}' * (i < 80)} ." for i in range(90))
    assert guessed(run(text + more), ":C0") == {f":k{i}" for i in range(80, 90, 2)}


def test_members_get_no_class_whose_facts_they_lack():
    text = "".join(f":a{i} a :Agent, :{('Firm', 'Club')[i % 2]} ; :founded {i} ; :form :f{i % 2} ." for i in range(60))
    text += "".join(f":l{i} a :Place ; :lat {i}.5 ." for i in range(60))
    assert guessed(run(text + "".join(f":x{i} :lat {i}.5 ." for i in range(3))), ":Place") == named("x", 3)
    assert guessed(run(text), ":Agent", 0.2) == set()
