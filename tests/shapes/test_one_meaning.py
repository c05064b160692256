"""`check` and the vetoes read literals and patterns alike, and one fault in the shapes stops no other constraint."""

import pytest

from kpreason import Plugin
from tests.shapes.generated import SHACL
from tests.support.files import saved
from tests.support.graphs import EX, HEADER, loaded, scores

TRADES = "".join(f":p{i} a :Potter ; :works :clay . :s{i} a :Smith ; :works :iron . " for i in range(12))
TRADES += ":new :works :clay ."


def shape(constraint):
    return f"{SHACL} :S sh:targetClass :Potter ; sh:property [ sh:path :code ; {constraint} ] ."


def violators(plugin):
    return {f.terms[0].removeprefix(EX) for f in plugin.check().findings if f.kind == "shape-violation"}


@pytest.mark.parametrize(
    ("constraint", "passing", "failing"),
    [
        ('sh:pattern "[.][0-9]{2}$"', "12.50", "12.5"),
        ("sh:maxLength 1", "7", "+7"),
        ("sh:datatype xsd:short", '"30"^^xsd:short', "30"),
        ("sh:in (1.0)", "1.0", "1.00"),
        (r'sh:pattern "^[\\p{Lu}\\d]+$"', '"Ł1"', '"ł1"'),
        (r'sh:pattern "^\\p{IsGreek}+$"', '"πηλ"', '"clay"'),
        ('sh:pattern "^[a-z-[aeiou]]+$"', '"cly"', '"clay"'),
        ('sh:maxInclusive "PT2H"^^xsd:duration', '"PT119M"^^xsd:duration', '"PT121M"^^xsd:duration'),
        ("sh:minInclusive 1", "2e0", '"NaN"^^xsd:double'),
    ],
)
@pytest.mark.parametrize("by_update", [False, True])
def test_a_guess_is_vetoed_exactly_if_check_would_object(constraint, passing, failing, by_update):
    for value, passes in ((passing, True), (failing, False)):
        plugin = loaded(shape(constraint) + TRADES + ("" if by_update else f":new :code {value} ."))
        if by_update:
            plugin.update(f"INSERT DATA {{ :new :code {value} }}")
        plugin.materialize()
        assert ((":new", ":Potter") in scores(plugin)) == passes
        plugin.update("INSERT DATA { :new a :Potter }")
        assert violators(plugin) == (set() if passes else {"new"})


def test_another_spelling_in_the_file_is_a_change(tmp_path):
    for value, is_published in (("12.50", True), ("12.5", False), ("12.50", True)):
        file = saved(tmp_path, "a.ttl", HEADER + shape("sh:minLength 5") + TRADES + f":new :code {value} .")
        Plugin(tmp_path / "store").materialize(file, replace=True)
        assert ((":new", ":Potter") in scores(plugin := Plugin(tmp_path / "store"))) == is_published
        assert not plugin.status().stale


def test_an_updates_spelling_lasts_as_long_as_its_triple(tmp_path):
    loaded(shape("sh:datatype xsd:int") + ":a a :Potter .", store := tmp_path / "store")
    Plugin(store).update('INSERT { ?x :code "04"^^xsd:int ; :part [ :weighs -1.50 ] } WHERE { ?x a :Potter }')
    Plugin(store).export(tmp_path / "out.nt")
    assert not violators(Plugin(store)) and '"-1.50"' in (tmp_path / "out.nt").read_text()
    Plugin(store).update("DELETE DATA { :a :code 4 }")
    Plugin(store).update("INSERT DATA { :a :code 4 }")
    assert violators(Plugin(store)) == {"a"}


@pytest.mark.parametrize("term", [":b :knows :c {| :source :d |} .", ':b :code "x"@ar--rtl ; :says <<( :a :b :c )>> .'])
def test_rdf_1_2_is_validated_with_the_rest(term):
    assert violators(loaded(shape("sh:minCount 1") + f":a a :Potter . :b a :Potter ; :code 1 . {term}")) == {"a"}


def test_a_stray_term_is_named_and_its_neighbours_are_checked():
    plugin = loaded(shape("sh:minCount 1 ; sh:shape :Other") + ":a a :Potter .")
    assert violators(plugin) == {"a"} and plugin.check().unused[0].axiom == "sh:shape, used 1 time"


def test_only_the_faulty_constraint_of_a_property_is_left_out():
    plugin = loaded(shape('sh:minCount 1 ; sh:pattern "("') + ":a a :Potter .")
    fault, _ = plugin.check().findings
    assert fault.message.startswith("sh:pattern of :S for :code is not checked") and violators(plugin) == {"a"}


def test_the_negation_of_a_faulty_shape_blames_nobody():
    plugin = loaded(shape('sh:not [ sh:or ([ sh:pattern "(" ]) ]') + ":a a :Potter ; :code 1 .")
    assert not violators(plugin) and not plugin.check().passed


def test_shapes_in_the_https_namespace_fail_the_check():
    (fault,) = (
        loaded(shape("sh:minCount 1").replace("http://www.w3.org/ns/", "https://www.w3.org/ns/")).check().findings
    )
    assert (fault.kind, fault.level) == ("faulty-shape", "error") and "with http" in fault.message


@pytest.mark.parametrize(("language", "said"), [("de_AT", "Fehlt"), ("fr", "Missing"), ("nl:de", "Ontbreekt")])
def test_a_message_is_in_the_users_language(monkeypatch, language, said):
    monkeypatch.setenv("LANGUAGE", language)
    messages = '"Fehlt"@de, "Missing"@en-GB, "Ontbreekt"@nl, "Falta"@es'
    (finding,) = loaded(shape(f"sh:minCount 1 ; sh:message {messages}") + ":a a :Potter .").check().findings
    assert said in finding.message
