"""What things are called, and finding them by it."""

import pytest

from kpreason.curation import search
from kpreason.model.errors import InputError
from kpreason.model.naming import with_article
from tests.support.graphs import EX, loaded, run, with_faults

PEOPLE = "".join(
    f':id{n} a :C{n % 2} ; :wer "{name}" ; :ort "Karlsruhe" ; :post "p{n}@example.org" ; :kurz "K{n}" .'
    for n, name in enumerate(["Ada Byron", "Mary Anning", "Emmy Noether", "Ada Byron", "Lise Meitner"])
)


def name(plugin, individual):
    return plugin.describe(individual).individual.name


def test_without_a_label_the_property_that_works_as_a_name_is_used_or_that_which_the_user_gives():
    plugin = loaded(PEOPLE)
    assert name(plugin, ":id1") == "Mary Anning" and [match.iri for match in plugin.find("anning")] == [EX + "id1"]
    plugin.materialize(label_properties=[":kurz"])
    assert name(plugin, ":id1") == "K1"


def test_things_with_one_name_are_told_apart():
    plugin = loaded(PEOPLE + f"<{EX}rome#this> :near <{EX}ostia#this> .")
    assert [name(plugin, x) for x in (":id0", f"{EX}rome#this")] == ["Ada Byron (id0)", "rome#this"]


def test_a_label_is_no_namesake_of_its_thing():
    facts = loaded(':x rdfs:label "Ada" ; :knows :y . :y :nick "Ada" ; :knows :x .').describe(":y").facts
    assert {fact.value.name for fact in facts} == {"Ada"}


def test_every_label_finds_its_thing_and_the_name_on_show_counts_first():
    other = "<http://www.w3.org/2004/02/skos/core#altLabel>"
    plugin = loaded(f':a a :Pottery . :b a :Craft . :c a :Craft . :Craft {other} "pottery and weaving", "工芸"@ja .')
    assert [match.name for match in plugin.find("工芸", classes=True)] == ["Craft"]
    assert [match.name for match in plugin.find("potter", classes=True)] == ["Pottery", "Craft"]


@pytest.mark.parametrize(("known", "typed"), [("カキ", "カギ"), ("मढक", "मेंढक"), ("Tur", "Tür")])
def test_a_mark_makes_another_name(known, typed):
    with loaded(f':x a :Known . :Known rdfs:label "{known}" .')._reading() as read:
        assert search.classes(read, known)["is_exact"].all() and not search.classes(read, typed)["is_exact"].any()
        assert search.new_class(read, typed, EX + "x").iri == EX + typed


def test_articles():
    assert list(map(with_article, ["Otter", "Duck", "University"])) == ["an Otter", "a Duck", "a University"]


def test_a_gap_is_not_named_after_a_deprecated_class():
    plugin = run(with_faults() + ':Old a owl:Class ; rdfs:label "Boat" ; owl:deprecated true .')
    with pytest.raises(InputError, match="Old has that name, and is deprecated"):
        plugin.name_gap(":v0", "boat")
