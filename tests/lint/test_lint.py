"""`check` as a linter."""

import json

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from kpreason import Plugin
from kpreason.cli import main
from kpreason.model.vocabulary import OWL, RDFS, XSD
from tests.support.files import saved
from tests.support.graphs import EX, HEADER, RESERVE, loaded, public_data


def named(report, kind):
    return [finding.terms[0].removeprefix(EX) for finding in report.findings if finding.kind == kind]


def some(link, cls, how="someValuesFrom"):
    return f"[ owl:onProperty :{link} ; owl:{how} {cls} ]"


APART = ":A owl:disjointWith :B . "
EMPTY = {
    ":C rdfs:subClassOf :A, :B . :D rdfs:subClassOf :C .": "C D",
    ":C rdfs:subClassOf owl:Nothing .": "C",
    ":C owl:equivalentClass [ owl:intersectionOf (:A [ owl:complementOf :A ]) ] .": "C",
    f":p rdfs:domain :B . :C rdfs:subClassOf :A, {some('p', ':X')} .": "C",
    f":p rdfs:range :B . :C rdfs:subClassOf {some('p', ':A')} . :D rdfs:subClassOf {some('q', ':C')} .": "C D",
    f":C rdfs:subClassOf {some('p', ':A')}, {some('p', ':B', 'allValuesFrom')} .": "C",
    f":C rdfs:subClassOf {some('p', 2, 'minCardinality')}, {some('p', 0, 'maxCardinality')} .": "C",
    f":p a owl:FunctionalProperty . :C rdfs:subClassOf {some('p', 1, 'hasValue')}, {some('p', 2, 'hasValue')} .": "C",
    f":C rdfs:subClassOf {some('p', ':A')}, {some('p', ':B')}, {some('q', 0, 'minCardinality')} .": "",
    f":p a owl:InverseFunctionalProperty . :A rdfs:subClassOf {some('p', ':v', 'hasValue')} ."
    f":B rdfs:subClassOf {some('p', ':v', 'hasValue')} .": "",
    ":x a :A, :B .": "",
}


@pytest.mark.parametrize("axioms", EMPTY)
def test_classes_that_can_have_no_member(axioms):
    assert sorted(named(loaded(APART + axioms).check(), "unsatisfiable")) == EMPTY[axioms].split()


CLASSES = st.sampled_from([":A", ":B", ":C"])
AXIOMS = st.builds(
    str.format,
    st.sampled_from(
        [
            "{} rdfs:subClassOf {} .",
            "{} owl:disjointWith {} .",
            ":p rdfs:domain {} ; rdfs:range {} .",
            ":p a owl:InverseFunctionalProperty .",
            f"{{}} rdfs:subClassOf {some('p', ':v', 'hasValue')} .",
            f"{{}} rdfs:subClassOf {some('p', '{}', 'allValuesFrom')} .",
        ]
    ),
    CLASSES,
    CLASSES,
)


@settings(max_examples=20)
@given(st.lists(AXIOMS, min_size=3, max_size=7).map(" ".join))
def test_trying_all_classes_at_once_is_like_trying_each_alone(axioms):
    alone = [cls for cls in "ABC" if loaded(f"{axioms} :x a :{cls} .").reason().contradictions]
    assert sorted(named(loaded(axioms).check(), "unsatisfiable")) == alone


def test_opaque_classes_are_named():
    report = loaded(
        APART + ':C rdfs:subClassOf :A, :B ; rdfs:label "tofurkey" . :x a :C . :A rdfs:label "meat" .'
    ).check()
    assert ":C (tofurkey)" in str(report) and "with :A (meat)" in str(report)


def test_the_pizza_ontologys_two_deliberate_faults():
    found = named(Plugin().check(public_data("real/whole/pizza.owl.gz")), "unsatisfiable")
    assert [iri.partition("#")[2] for iri in found] == ["CheeseyVegetableTopping", "IceCream"]


def test_misspelt_terms_get_a_suggestion():
    report = loaded(f""":A rdfs:subclassOf :B ; owl:subClassOf :C ; a <{OWL[:-1]}Class> ; :p "2"^^xsd:Integer .
        :x rdf:_12 :y ; rdfs:seeAlso <{OWL}>, <{OWL[:-1]}>, <{XSD[:-1]}-instance> .""").check()
    hints = {finding.terms[0]: finding.message.rpartition(" ")[2] for finding in report.findings}
    assert hints == {
        RDFS + "subclassOf": "rdfs:subClassOf?",
        OWL + "subClassOf": "rdfs:subClassOf?",
        OWL[:-1] + "Class": "owl:Class?",
        XSD + "Integer": "xsd:integer?",
    }
    assert report.passed


def test_twin_namespaces_but_not_links_to_web_pages():
    report = loaded(f""":a a <http://example.com/v#A>, <https://example.com/v#B> ; <https{RDFS[4:]}label> "a" ;
        :page <http://example.net/a>, <https://example.net/b> .""").check()
    assert named(report, "namespace-twin") == ["http://example.com/v#", RDFS]


def test_ill_formed_literals_as_the_file_spelt_them(tmp_path):
    file = saved(tmp_path, "a.ttl", HEADER + ':a :p "2021-02-30"^^xsd:date, "300"^^xsd:byte, "P1D"^^xsd:duration .')
    for report in (Plugin().check(file), loaded(file.read_text()).check()):
        assert [finding.terms[2] for finding in report.findings] == [
            f'"2021-02-30"^^<{XSD}date>',
            f'"300"^^<{XSD}byte>',
        ]
        assert report.passed


@pytest.mark.parametrize(
    ("axioms", "each"),
    [
        (APART, ":x{0} a :A, :B ; owl:sameAs :y{0} ."),
        (":p a owl:FunctionalProperty .", ":x{0} :p 1, 2, 1{0} ."),
        (":p rdfs:range xsd:integer .", ":x{0} :p 'unknown' ."),
    ],
)
def test_the_summary_is_short_and_its_counts_are_true(axioms, each):
    plugin = loaded(axioms + "".join(map(each.format, range(150))))
    report = plugin.check()
    assert len(report.contradictions) == plugin.reason().contradictions == 150
    assert {f"{EX}x{i}" for i in range(150)} <= {term for finding in report.findings for term in finding.terms}
    assert "150 contradictions" in str(report) and len(str(report).splitlines()) < 12


def test_the_command_takes_files_and_leaves_nothing_behind(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path, "data/a.ttl", HEADER + APART), saved(tmp_path, "b.ttl", HEADER + ":C rdfs:subClassOf :A, :B .")
    assert CliRunner().invoke(main, ["check", "data", *map(str, RESERVE)]).exit_code == 0
    result = CliRunner().invoke(main, ["check", "data", "b.ttl", "--format", "json"])
    (finding,) = json.loads(result.stdout)["findings"]
    assert (result.exit_code, json.loads(result.stdout)["consistent"]) == (1, True)
    assert list(finding) == ["kind", "level", "terms", "message", "file", "line"] and finding["terms"] == [EX + "C"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["b.ttl", "data"]


def test_files_are_checked_against_a_store_without_entering_it(tmp_path):
    plugin = loaded(APART + ":x a :A .", tmp_path / "store")
    assert not plugin.check(saved(tmp_path, "new.ttl", HEADER + ":x a :B .")).consistent
    assert plugin.check().consistent and not plugin.query("ASK { :x a :B }")


SKOS = "@prefix skos: <http://www.w3.org/2004/02/skos/core#> ."


def test_loops_in_hierarchies_but_not_equivalences():
    report = loaded(f"""{SKOS} :a skos:broader :b . :c skos:narrower :b ; skos:broader :a, :top .
        :own skos:broader :own .
        :A rdfs:subClassOf :A, :B . :B owl:equivalentClass :C . :p rdfs:subPropertyOf :q . :q rdfs:subPropertyOf :p .
        """).check()
    loops = [" ".join(finding.terms).replace(EX, "") for finding in report.findings]
    assert loops == ["p q", "a b c", "own"] == loops[: len(named(report, "hierarchy-loop"))] and report.passed


def test_prefixed_names_written_as_iris_but_not_real_schemes():
    report = loaded(':a a <owl:Class> ; :p "1"^^<xsd:int>, <GO:01>, <tel:123>, <urn:a>, <mailto:a@b.org> .').check()
    assert named(report, "prefixed-iri") == ["GO:01", "owl:Class", "xsd:int"]
    assert f"Did you mean <{OWL}Class>?" in str(report)


def test_deprecated_terms_that_are_still_used():
    report = loaded(""":Old owl:deprecated true ; <http://purl.org/dc/terms/isReplacedBy> :New . :a a :Old ; :was 1 .
        :was a owl:DeprecatedProperty . :Fine owl:deprecated false . :b a :Fine, :Old .
        :Gone owl:deprecated true ; rdfs:subClassOf :Old . [] owl:annotatedSource :Gone .""").check()
    assert [finding.message for finding in report.findings if finding.kind == "deprecated-term"] == [
        ":Old, used 2 times, as by :a. Use :New.",
        ":was, used 1 time, as by :a.",
    ]
