"""One small graph for each sign of doubt that larger tests would not miss."""

import pytest

from tests.predict.test_confidence import guessed
from tests.support.graphs import communities, run, scores


def kinds(each=30, stem="k"):
    """Examples of two classes that one value tells apart."""
    return "".join(f":{stem}{i} a :C{i % 2} ; :kind :v{i % 2} ." for i in range(2 * each))


def test_a_property_that_no_example_has_is_a_sign_of_another_kind():
    text = kinds(60) + "".join(f":k{200 + i} :kind :v{i % 2} ." for i in range(60))
    text += "".join(f":k{300 + i} :kind :v0 ; :wingspan :w{i} ; :beak :b{i} ." for i in range(60))
    assert guessed(run(text), ":C0") == {f":k{200 + i}" for i in range(0, 60, 2)}


def test_names_that_all_the_untyped_share_tell_only_their_source():
    text = kinds(60, "old") + "".join(f":new{i} :kind :v0 ." for i in range(300))
    assert len(guessed(run(text), ":C0", 0.9)) == 300


def test_a_new_source_explains_why_its_individuals_are_untyped():
    text = "".join(f":k{i} a :C{i % 2} ; :kind :v{i % 2} ; :site :north ." for i in range(120))
    text += "".join(f":k{200 + i} :kind :v{i % 2} ; :site :south ; :meter :m{i} ." for i in range(240))
    assert len(guessed(run(text), ":C0", 0.9)) == 120


@pytest.mark.parametrize("more", [":wing :left", "rdfs:label 'hot steam'"])
def test_what_only_the_candidates_have_is_no_doubt_by_itself(more):
    text = kinds(60) + "".join(f":k{200 + i} :kind :v{i % 2} ." for i in range(20))
    found = scores(run(text + "".join(f":k{300 + i} :kind :v0 ; {more} ." for i in range(100))))
    assert found[":k300", ":C0"] > 0.7 and min(found[":k200", ":C0"], found[":k201", ":C1"]) > 0.9


def test_doubt_about_a_parent_is_not_counted_again_below_it():
    text = ":A0 rdfs:subClassOf :A . :A1 rdfs:subClassOf :A . :k500 a :A ; :side :a ."
    text += "".join(
        f":k{i} a :A{i % 2} ; :side :a ; :kind :v{i % 2} . :k{100 + i} a :B ; :side :b ." for i in range(60)
    )
    text += "".join(f":k{200 + i} :side :a ; :kind :v{i % 2} . :k{300 + i} :side :b ." for i in range(20))
    found = scores(run(text + "".join(f":k{400 + i} :side :a ; :kind :v0 ; :wing :left ." for i in range(3))))
    assert 0.95 * found[":k400", ":A"] < found[":k400", ":A0"] <= found[":k400", ":A"] < 0.97


def test_a_class_of_one_example_is_never_more_likely_than_not():
    text = kinds() + ":only a :Rare ; :kind :odd ; :shape :round . :twin :kind :odd ; :shape :round ."
    assert 0.1 < scores(run(text))[":twin", ":Rare"] <= 0.5


def test_whoever_has_no_fact_gets_no_class():
    text = "".join(f":k{i} a :C{int(i % 10 == 0)}, :Top ; :kind :v{int(i % 10 == 0)} ." for i in range(100))
    text += ":C0 rdfs:subClassOf :Top . :C1 rdfs:subClassOf :Top . :blank a :Top . :plain a :Top ; :kind :v0 ."
    assert guessed(run(text), ":C0", 0.01) == {":plain"}


def test_a_class_name_helps_where_the_examples_say_little():
    birds = ("Heron", "Swan", "Crane", "Stork", "Finch", "Robin", "Eagle", "Raven")
    text = "".join(
        f":k{i}{n} a :{b} ; rdfs:label '{b}{e}' ."
        for i, b in enumerate(birds)
        for n, e in enumerate(("s", "ry", "like"))
    )
    text += "".join(f":k{i}9 rdfs:label '{bird}' ." for i, bird in enumerate(birds))
    found = scores(run(text))
    assert all(found.get((f":k{i}9", f":{bird}"), 0) > 0.5 for i, bird in enumerate(birds))


def test_what_is_ruled_out_goes_to_the_other_class():
    text = communities(300, 2, loyalty=0.7)[0] + ":haunts rdfs:domain [ owl:complementOf :C0 ] . :n10000 :haunts :it ."
    found = scores(run(text + ":n10000 :in :club0x0, :club1x0 . :n10001 :in :club0x0, :club1x0 ."))
    assert found[":n10000", ":C1"] > found[":n10001", ":C1"] + 0.05


def test_a_single_class_is_not_given_where_everybody_looks_alike():
    text = ":Gold rdfs:subClassOf :Coin ." + "".join(
        f":k{i} a :{'Coin' if i % 10 == 0 else 'Gold'} ; :mint :m{i % 3} ." for i in range(200)
    )
    assert guessed(run(text), ":Gold", 0.2) == set()


def test_a_lone_individual_of_another_class_does_not_silence_the_subclasses_of_the_main_one():
    text = kinds(60) + ":C0 rdfs:subClassOf :Beast . :C1 rdfs:subClassOf :Beast . :k200 a :Beast ; :kind :v0 ."
    text += ":zoo a :Place ; :opens 9 . :k201 :kind :v1 ."
    assert scores(run(text))[":k201", ":C1"] > 0.9


def test_links_that_no_example_has_overrule_no_plain_evidence():
    text = kinds() + "".join(f":k{100 + i} :kind :v{i % 2} ." for i in range(10))
    assert ":k100" in guessed(run(text + ":k100 :next :k1 . :k102 :next :k104 . :k104 :next :k0 ."), ":C0")
