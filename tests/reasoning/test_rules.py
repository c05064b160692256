"""Users' rules, limits, and what `check` says."""

import tracemalloc
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kpreason import InputError, LimitError
from kpreason.model.terms import Terms
from kpreason.reasoning.n3 import read_rules, shipped_rules
from tests.support.graphs import HEADER, ROOT, loaded, reasoned, triples

MATH = "@prefix math: <http://www.w3.org/2000/10/swap/math#> .\n"


def rule_file(tmp_path, text):
    (tmp_path / "mine.n3").write_text(HEADER + MATH + text)
    return [tmp_path / "mine.n3"]


def test_a_rule_compares_numbers_and_feeds_the_shipped_rules(tmp_path):
    rules = rule_file(tmp_path, "{ ?x :age ?n . ?n math:notLessThan 18 } => { ?x a :Adult } .")
    plugin = reasoned(":a :age 18.0 . :b :age 9 . :c :age 'old' . :Adult rdfs:subClassOf :Voter .", rules=rules)
    assert triples(plugin, "kp:inferred") == {":a a :Adult", ":a a :Voter"}


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("{ ?x a :A } => { ?y a :B } .", r"mine.n3, rule 1: the rule is unsafe: \?y"),
        ("{ ?x a :A } => { ?x :has [] } .", "unsafe: a blank node"),
        ("{ ?x :n ?n . ?n math:cos ?m } => { ?x a :B } .", "mine.n3, rule 1: unknown built-in math:cos"),
        ("{ ?x a :A } => { ?x a ", r"mine.n3.*not valid N3"),
    ],
)
def test_a_bad_rule_is_refused_with_its_place(tmp_path, rule, message):
    with pytest.raises(InputError, match=message):
        reasoned(":a a :A .", rules=rule_file(tmp_path, rule))


TOKENS = "{ } { } => <= . ; , ( ) [ ] ?x ?y :a a = false 1 'x' 'x'@ math:lessThan kp:forEach kp:inTurn _:b ! ^ <> <a b>"


@settings(max_examples=300)
@given(
    st.lists(st.tuples(st.integers(0, 17), st.sampled_from(["", *TOKENS.split()]) | st.text(max_size=2)), max_size=4)
)
def test_a_mangled_rule_is_read_or_refused_clearly(edits):
    words = "{ ?x :p ?y . ?y math:lessThan 3 } => { ?x a :C } . :a a :B .".split()  # noqa: SIM905
    for place, word in edits:
        words[place] = word
    try:
        rules = read_rules(HEADER + MATH + " ".join(words), "fuzz.n3", Terms())
    except InputError as error:
        assert str(error).startswith("fuzz.n3")
    else:
        assert all(not rule.loop or rule.body for rule in rules)


def test_trivia_and_invalid_triples_stay_out():
    plugin = reasoned(":p rdfs:range :C ; owl:inverseOf :q . :a :p 'text', :b ; a owl:Thing . :C a owl:Class .")
    assert triples(plugin, "kp:inferred") - {":q owl:inverseOf :p"} == {":b a :C", ":b :q :a"}


def test_a_shared_placeholder_is_refused_by_its_property():
    people = "".join(f":x{i} :mail 'none' ; :knows :y{i} ." for i in range(2000))
    with pytest.raises(LimitError, match=r"2,000 names.*prp-ifp.*/mail"):
        reasoned(":mail a owl:InverseFunctionalProperty ." + people)


def test_the_budget_names_the_rule_and_nothing_is_written():
    plugin = loaded(":p a owl:TransitiveProperty ." + "".join(f":x{i} :p :x{i + 1} ." for i in range(100)))
    with pytest.raises(LimitError, match="prp-trp"):
        plugin.reason(budget=1000)
    assert not triples(plugin, "kp:inferred")
    assert plugin.reason().inferred == 100 * 99 // 2


@pytest.mark.parametrize(
    ("rule", "turtle"),
    [
        ("cax-dw", ":A owl:disjointWith :B . :x a :A, :B ."),
        ("cax-adc", "[] a owl:AllDisjointClasses ; owl:members (:A :B :C) . :x a :A, :C ."),
        ("cls-com", ":A owl:complementOf :B . :x a :A, :B ."),
        ("cls-nothing2", ":A rdfs:subClassOf owl:Nothing . :x a :A ."),
        ("cls-maxc1", ":x a [ owl:onProperty :p ; owl:maxCardinality 0 ] ; :p :y ."),
        ("cls-maxqc1", ":x a [ owl:onProperty :p ; owl:maxQualifiedCardinality 0 ; owl:onClass :A ] ; :p [ a :A ] ."),
        ("eq-diff1", ":x owl:sameAs :y ; owl:differentFrom :y ."),
        ("eq-diff2", "[] a owl:AllDifferent ; owl:members (:x :y) . :x owl:sameAs :y ."),
        ("prp-irp", ":p a owl:IrreflexiveProperty . :x :p :x ."),
        ("prp-asyp", ":p a owl:AsymmetricProperty . :x :p :y . :y :p :x ."),
        ("prp-pdw", ":p owl:propertyDisjointWith :q . :x :p :y ; :q :y ."),
        ("prp-adp", "[] a owl:AllDisjointProperties ; owl:members (:p :q) . :x :p :y ; :q :y ."),
        ("prp-npa1", "[] owl:sourceIndividual :x ; owl:assertionProperty :p ; owl:targetIndividual :y . :x :p :y ."),
        ("prp-npa2", "[] owl:sourceIndividual :x ; owl:assertionProperty :p ; owl:targetValue 1 . :x :p 1 ."),
        ("dt-not-type", ":p rdfs:range xsd:integer . :x :p 'text' ."),
        ("dt-diff", ":p a owl:FunctionalProperty . :x :p 1, 2 ."),
    ],
)
def test_check_names_the_rule_of_a_contradiction(rule, turtle):
    report = loaded(turtle).check()
    assert any(rule in found.rule and found.triples for found in report.contradictions), str(report)


def test_spellings_of_one_value_do_not_clash():
    turtle = ":p a owl:FunctionalProperty ; rdfs:range xsd:byte . :x :p '01'^^xsd:int, 1, 1.0 ."
    assert loaded(turtle).check().consistent


def test_check_lists_unused_axioms_and_absent_imports():
    report = loaded(":A rdfs:subClassOf [ owl:unionOf (:B :C) ] . :o owl:imports :elsewhere .").check()
    assert [unused.reason for unused in report.unused] == ["owl:unionOf as a superclass is outside OWL 2 RL"]
    assert report.missing_imports == ["http://example.org/reserve/elsewhere"]


def test_the_reasoner_none_deduces_nothing():
    assert not triples(reasoned(":A rdfs:subClassOf :B . :x a :A .", reasoner="none"), "kp:inferred")


@pytest.mark.parametrize("profile", ["owl2rl", "rdfs"])
def test_shipped_rules_read_as_a_users_would(profile):
    terms = Terms()
    files = sorted((ROOT / "rules").glob("owl2rl/*" if profile == "owl2rl" else "rdfs.n3"))
    slowly = [replace(rule, is_shipped=True) for file in files for rule in read_rules(file.read_text(), "", terms)]
    assert shipped_rules(profile, terms) == slowly


def test_a_transitive_hub_is_refused_before_it_fills_the_memory():
    spokes = "".join(f":in{i} :p :hub . :hub :p :out{i} ." for i in range(6000))
    plugin = loaded(":p a owl:TransitiveProperty ." + spokes)
    tracemalloc.start()
    try:
        with pytest.raises(LimitError, match="prp-trp"):
            plugin.reason()
        assert tracemalloc.get_traced_memory()[1] < 200e6  # its 36 million pairs alone take 288 MB
    finally:
        tracemalloc.stop()
