"""SWRL rules, against the same rules in N3, against Pellet, and against values worked out on paper."""

import re
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kpreason import LimitError, Plugin, ReasonerError
from kpreason.model.facts import Facts
from kpreason.model.settings import Reasoning
from kpreason.model.terms import Terms
from kpreason.reasoning import dl, engine
from kpreason.reasoning.reasoner import Reasoner
from tests.support.files import saved
from tests.support.graphs import EX, HEADER, loaded, public_data, reasoned, triples

PREFIXES = """@prefix swrl: <http://www.w3.org/2003/11/swrl#> . @prefix swrlb: <http://www.w3.org/2003/11/swrlb#> .
@prefix math: <http://www.w3.org/2000/10/swap/math#> . @prefix string: <http://www.w3.org/2000/10/swap/string#> .
"""
OF_DATA = (":age", ":height", ":name", ":out", ":twice", ":mean", ":tag")


def atom(name, arguments):
    arguments = [re.sub(r"^\?", ":var_", argument) for argument in arguments.split(", ")]
    said = " ; ".join(f"swrl:argument{place} {argument}" for place, argument in enumerate(arguments, 1))
    if name.startswith("swrlb:"):
        return f"[ a swrl:BuiltinAtom ; swrl:builtin {name} ; swrl:arguments ( {' '.join(arguments)} ) ]"
    if name in ("sameAs", "differentFrom"):
        return f"[ a swrl:{'SameIndividualAtom' if name == 'sameAs' else 'DifferentIndividualsAtom'} ; {said} ]"
    if name.startswith(("xsd:", "_:range")):
        return f"[ a swrl:DataRangeAtom ; swrl:dataRange {name} ; {said} ]"
    if len(arguments) == 1:
        return f"[ a swrl:ClassAtom ; swrl:classPredicate {name} ; {said} ]"
    kind = "DatavaluedPropertyAtom" if name in OF_DATA else "IndividualPropertyAtom"
    return f"[ a swrl:{kind} ; swrl:propertyPredicate {name} ; {said} ]"


def swrl(*rules, about=""):
    """From Protégé's syntax to Turtle."""
    text = PREFIXES
    for rule in rules:
        body, head = (" ".join(atom(*m) for m in re.findall(r"([\w:]+)\((.*?)\)", side)) for side in rule.split("->"))
        text += f"[] a swrl:Imp ; swrl:body ( {body} ) ; swrl:head ( {head} ) {about} .\n"
        text += "".join(f":var_{name} a swrl:Variable . " for name in re.findall(r"\?(\w+)", rule))
    return text


def deduced(turtle, **options):
    return triples(reasoned(turtle, **options), "kp:inferred")


FAMILY = """
:ann a :Person ; :age 70 ; :height 1.6 ; :name "Ann Lee" ; :child :bob, :cy .
:bob a :Person ; :age 41 ; :height 1.9 ; :name "Bob" ; :child :dee .
:cy a :Person ; :age 40 ; :name "Cy Lee" . :dee a :Person ; :age 9 ; :name "Dee" .
:Senior rdfs:subClassOf :Voter . :child owl:inverseOf :parent .
"""
BOTH_WAYS = """\
:parent(?x, ?y) :parent(?y, ?z) -> :grandparent(?x, ?z)
{ ?x :parent ?y . ?y :parent ?z } => { ?x :grandparent ?z }

:age(?x, ?n) swrlb:greaterThanOrEqual(?n, 41) -> :Senior(?x)
{ ?x :age ?n . ?n math:notLessThan 41 } => { ?x a :Senior }

:age(?x, ?n) swrlb:multiply(?m, ?n, 2) -> :twice(?x, ?m)
{ ?x :age ?n . (?n 2) math:product ?m } => { ?x :twice ?m }

:age(?x, ?n) :age(?y, ?m) swrlb:add(?n, ?m, 1) -> :justAfter(?x, ?y)
{ ?x :age ?n . ?y :age ?m . (?m 1) math:sum ?n } => { ?x :justAfter ?y }

:child(?x, ?y) :age(?x, ?n) :age(?y, ?m) swrlb:lessThan(?d, 30) swrlb:subtract(?d, ?n, ?m) -> :Early(?x)
{ ?x :child ?y ; :age ?n . ?y :age ?m . (?n ?m) math:difference ?d . ?d math:lessThan 30 } => { ?x a :Early }

:name(?x, ?s) swrlb:endsWith(?s, "Lee") swrlb:stringConcat(?t, ?s, "!") -> :tag(?x, ?t)
{ ?x :name ?s . ?s string:endsWith "Lee" . (?s "!") string:concatenation ?t } => { ?x :tag ?t }"""
TWINS = dict(twin.split("\n") for twin in BOTH_WAYS.split("\n\n"))


@pytest.mark.parametrize("rule", TWINS)
def test_a_rule_gives_what_the_same_rule_in_n3_gives(tmp_path, rule):
    in_n3 = deduced(FAMILY, rules=[saved(tmp_path, "a.n3", f"{HEADER}{PREFIXES}{TWINS[rule]} .")])
    assert deduced(FAMILY + swrl(rule)) == in_n3 > deduced(FAMILY)


DIFFERENCES = ":bob owl:differentFrom :cy . [] a owl:AllDifferent ; owl:distinctMembers (:ann :dee) ."
MORE = [
    ":parent(?x, ?p) :parent(?y, ?p) differentFrom(?x, ?y) -> :sibling(?x, ?y)",
    ":grandparent(?x, ?y) differentFrom(?x, ?y) -> :Grandchild(?x)",
    ":child(?p, ?x) :parent(?y, ?q) sameAs(?x, ?y) :Senior(?q) -> :Heir(?x)",
    "owl:Thing(?x) :height(?x, ?h) swrlb:greaterThan(?h, 1.8) -> :Tall(?x)",
    ":age(?x, ?n) swrlb:mod(?r, ?n, 2) swrlb:equal(?r, 0) -> :Even(?x)",
    ":age(?x, ?n) xsd:integer(?n) swrlb:notEqual(?n, 9) -> :Grown(?x)",
]


def test_the_rules_give_what_pellet_gives(tmp_path):
    try:
        java = dl._find_java("pellet")
    except ReasonerError as error:
        pytest.skip(str(error))
    rules = swrl(*TWINS, *MORE)
    names = set(re.findall(r"Predicate (:\w+)", rules)) | {":Voter", ":Person"}
    kinds = {name: "Class" if name[1].isupper() else "ObjectProperty" for name in names}
    kinds |= dict.fromkeys(OF_DATA, "DatatypeProperty")
    plugin = reasoned(FAMILY + DIFFERENCES + rules + "".join(f"{name} a owl:{kind} ." for name, kind in kinds.items()))
    plugin.export(given := tmp_path / "given.nt", parts=["asserted"])
    statements = "ClassAssertion ObjectPropertyAssertion DataPropertyAssertion"
    command = [java, *dl._arguments("pellet", given)[:3], "extract", "--input-format", "N-Triples", "-s", statements]
    (pellet := Plugin()).load(saved(tmp_path, "found.rdf", subprocess.check_output([*command, given])))

    def about_people(store):
        query = f"""SELECT * {{ ?x a <{EX}Person> .
            {{ ?x a ?y BIND(?y AS ?p) }} UNION {{ ?x ?p ?y }} FILTER(STRSTARTS(STR(?p), "{EX}")) }}"""
        return {(str(row["x"]), str(row["p"]), str(row["y"])) for row in store.query(query)}

    assert (ours := about_people(plugin)) == about_people(pellet)
    assert all(any(EX + name[1:] in p + y for _, p, y in ours) for name in names), "each rule concludes something"


@pytest.mark.parametrize(
    ("call", "result"),
    [
        ("add(?r, 0.1, 0.2, 1)", '"1.3"^^decimal'),
        ("add(?r, 1, 2e0)", '"3"^^double'),
        ("multiply(?r, 123456789012, 123456789012)", '"15241578753153483936144"^^integer'),
        ("divide(?r, 6, 3)", '"2"^^decimal'),
        ("divide(?r, 2, 3)", '"0.666666666666666667"^^decimal'),
        ("divide(?r, 1, 0)", None),
        ("integerDivide(?r, -7, 2)", '"-3"^^integer'),
        ("mod(?r, -7, 2)", '"-1"^^integer'),
        ("pow(?r, 2, -1)", '"0.5"^^decimal'),
        ("pow(?r, -1e0, 0.5)", None),
        ("unaryMinus(?r, 0)", '"0"^^integer'),
        ("abs(?r, -1.5)", '"1.5"^^decimal'),
        ("floor(?r, -1.5)", '"-2"^^decimal'),
        ("ceiling(?r, 1.5e0)", '"2"^^double'),
        ("round(?r, -2.5)", '"-2"^^decimal'),
        ("roundHalfToEven(?r, 2.5)", '"2"^^decimal'),
        ('add(?r, 1, "one")', None),
        ("add(?r, 1, :a)", None),
        ('stringLength(?r, "Zoë")', '"3"^^integer'),
        ('upperCase(?r, "Zoë")', '"ZOË"'),
    ],
)
def test_arithmetic_has_the_values_and_types_of_xpath(call, result):
    found = deduced(":a a :A ." + swrl(f":A(?x) swrlb:{call} -> :out(?x, ?r)"))
    assert {re.sub("<.*#(.*)>", r"\1", triple) for triple in found} == ({f":a :out {result}"} if result else set())


def test_class_expressions_inverses_and_bounded_datatypes():
    parts = """_:parent owl:onProperty :child ; owl:someValuesFrom owl:Thing . _:childOf owl:inverseOf :child .
        _:range owl:onDatatype xsd:integer ; owl:withRestrictions ([ xsd:minInclusive 41 ] [ xsd:maxExclusive 70 ]) ."""
    rule = "_:parent(?x) _:childOf(?x, ?y) :age(?x, ?n) _:range(?n) -> :Middle(?x)"
    assert {triple for triple in deduced(FAMILY + parts + swrl(rule)) if "Middle" in triple} == {":bob a :Middle"}


def test_a_rule_has_proofs_and_can_forbid():
    plugin = reasoned(FAMILY + swrl(*list(TWINS)[2:3], ":twice(?x, 18) -> :Young(?x)", about='; rdfs:label "r"'))
    steps = [step.triple for step in plugin.explain(":dee", ":Young").proof]
    assert [re.sub(r'"|\^\^.*', "", step) for step in steps] == [":dee a :Young", ":dee :twice 18", ":dee :age 9"]
    (found,) = loaded(FAMILY + swrl(":age(?x, 9) :Person(?x) ->")).check().contradictions
    assert found.rule == 'age(?x, "9") ^ Person(?x) -> ()'.replace("?", "?var_")


LINES = [*(f"{line.strip()} ." for line in re.split(r" \.\s", FAMILY) if line.strip()), *DIFFERENCES.split(" . ")[1:]]
LINES += [":dee :age 20, 40.0 .", ":cy :twice 80.0 .", ":bob owl:sameAs :rob .", *map(swrl, [*TWINS, *MORE[:3]])]


@pytest.fixture(scope="module")
def coded_lines():
    terms, parts = Terms(), []
    for line in LINES:
        with loaded(line).connection.session() as one:
            parts.append(Facts.of(*(terms.encode(one.terms.decode(c)) for c in one.dataset.asserted.columns())))
    return terms, parts


@settings(max_examples=8)
@given(st.lists(st.sets(st.integers(0, len(LINES) - 1), max_size=2), min_size=2, max_size=3))
def test_an_update_gives_what_a_rebuild_gives(coded_lines, states):
    terms, parts = coded_lines
    reasoner = Reasoner(Reasoning(), terms)
    closure = reasoner.close(Facts.union(parts))
    for absent in states:
        asserted = Facts.union(part for place, part in enumerate(parts) if place not in absent)
        closure = reasoner.update(closure, asserted)
        assert not closure.inferred ^ reasoner.close(asserted).inferred


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        (":age(?x, ?n) swrlb:cos(?m, ?n) -> :out(?x, ?m)", "no built-in swrlb:cos"),
        (":age(?x, ?n) -> :knows(?x, ?y)", "unsafe"),
        (":age(?x, ?n) swrlb:add(?n, ?m, 1) -> :A(?x)", "unsafe"),
        (":age(?x, ?n) swrlb:subtract(?m, ?n) -> :A(?x)", "wrong number"),
        (':name(?x, ?s) swrlb:matches(?s, "[") -> :A(?x)', "regular expression"),
        (":age(?x, ?t) swrlb:lessThan(?t, true) -> :A(?x)", "have an order"),
        (":age(?x, ?n) -> swrlb:lessThan(?n, 1)", "concludes a built-in"),
        ("owl:Thing(?x) -> :A(?x)", "owl:Thing is all"),
        ("_:all(?x) -> :A(?x)", "only in part: owl:allValuesFrom"),
    ],
)
def test_a_rule_that_cannot_be_run_is_named_and_the_others_are_run(rule, cause, caplog):
    bad = swrl(rule, about='; rdfs:label "mine"') + "_:all owl:onProperty :child ; owl:allValuesFrom :Person ."
    plugin = reasoned(FAMILY + bad + swrl(":age(?x, 9) -> :Young(?x)"))
    assert ":dee a :Young" in triples(plugin, "kp:inferred")
    (unused,) = plugin.check().unused
    assert re.search(f"rule mine .*{cause}", caplog.text) and "mine" in unused.axiom and cause in unused.reason


def test_a_rule_that_is_switched_off_or_broken():
    off = swrl(
        ":Person(?x) -> :A(?x)", about="; <http://swrl.stanford.edu/ontologies/3.3/swrla.owl#isRuleEnabled> false"
    )
    plugin = reasoned(
        FAMILY + off + ":loop a swrl:Imp ; swrl:head () ; swrl:body _:l . _:l rdf:first 1 ; rdf:rest _:l ."
    )
    assert not plugin.query("ASK { ?x a :A }")
    assert [unused.reason for unused in plugin.check().unused] == ["not run: one of its lists is not well formed"]


@pytest.mark.parametrize(("function", "limit"), [("add", "rounds"), ("pow", "digits"), ("stringConcat", "characters")])
def test_a_rule_that_feeds_itself_is_refused(function, limit, monkeypatch):
    monkeypatch.setattr(engine, "MAX_ROUNDS", 30)
    with pytest.raises(LimitError, match=limit):
        reasoned(":a :age 2 ." + swrl(f":age(?x, ?n) swrlb:{function}(?m, ?n, ?n) -> :age(?x, ?m)"))


def test_rules_in_functional_syntax_are_run(tmp_path):
    rule = """DLSafeRule(Body(DataPropertyAtom(:age Variable(:x) Variable(:n))
        BuiltInAtom(<http://www.w3.org/2003/11/swrlb#greaterThan> Variable(:n) "20"^^xsd:integer))
        Head(ClassAtom(:Senior Variable(:x))))"""
    plugin = loaded(":a :age 31 . :b :age 4 .")
    plugin.load(saved(tmp_path, "a.ofn", f"Prefix(:=<{EX}>) Ontology({rule})"))
    plugin.reason()
    assert triples(plugin, "kp:inferred") == {":a a :Senior"}


def test_the_relation_ontologys_rules_are_all_run():
    report = Plugin().check(public_data("real/whole/ro.owl.gz"))
    assert not [unused for unused in report.unused if "SWRL" in unused.axiom]


@pytest.mark.parametrize(
    ("one", "other", "holding"),
    [
        ('"NaN"^^xsd:double', "40", "notEqual"),
        ('"NaN"^^xsd:double', '"NaN"^^xsd:double', "notEqual"),
        ('"10:00:00"^^xsd:time', '"09:59:59.5"^^xsd:time', "greaterThan notEqual"),
        ('"10:00:00+02:00"^^xsd:time', '"09:00:00Z"^^xsd:time', "lessThan notEqual"),
        ('"10:00:00"^^xsd:time', '"1970-01-01"^^xsd:date', "notEqual"),
        ('"--02-29"^^xsd:gMonthDay', '"--03-01"^^xsd:gMonthDay', "lessThan notEqual"),
        ('"PT2H"^^xsd:dayTimeDuration', '"PT120M"^^xsd:duration', "equal"),
        ('"-P1Y"^^xsd:duration', '"-P364D"^^xsd:duration', "lessThan notEqual"),
        ('"P1M"^^xsd:duration', '"P30D"^^xsd:duration', "notEqual"),
    ],
)
def test_comparisons_follow_xml_schema(one, other, holding):
    names = "lessThan", "greaterThan", "equal", "notEqual"
    rules = swrl(*(f":age(?x, ?u) ^ :height(?x, ?v) ^ swrlb:{name}(?u, ?v) -> :{name}(?x)" for name in names))
    plugin = reasoned(rules + f":a :age {one} ; :height {other} .")
    assert [name for name in names if plugin.query(f"ASK {{ :a a :{name} }}")] == holding.split()
