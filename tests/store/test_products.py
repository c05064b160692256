"""Products and quotients have their value, also where Oxigraph gives none."""

import io
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kpreason import InputError, KpreasonError, Plugin
from tests.support.graphs import loaded

NUMBERS = st.sampled_from(["0", "1", "3", "-7", "19.99", "850.5", "0.0", ".25"])


@settings(max_examples=150, deadline=None, derandomize=True)
@given(NUMBERS, st.lists(st.tuples(st.sampled_from("*/"), NUMBERS), min_size=1, max_size=3))
def test_a_chain_is_what_fractions_give(first, rest):
    text = first + "".join(f" {operator} {number}" for operator, number in rest)
    (row,) = Plugin().query(f"SELECT ({text} AS ?value) {{}}")
    if any(operator == "/" and not float(number) for operator, number in rest):
        assert "value" not in row
        return
    expected = Fraction(first)
    for operator, number in rest:
        expected *= Fraction(number) ** (1 if operator == "*" else -1)
    assert float(row["value"].value) == pytest.approx(float(expected), abs=1e-9)


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("SELECT ?x { ?x :spent ?a ; :budget ?b FILTER(?a / ?b < 0.5) }", 2),
        ("SELECT ?x { ?x :spent ?a ; :budget ?b FILTER(ABS(1 - (?a/?b) * (1/3)) > 0.9) }", 2),
        ("SELECT ?x { ?x :spent ?a ; :budget ?b } GROUP BY ?x HAVING(SUM(DISTINCT (?a)/?b) / 1.5 = 0)", 1),
        ("SELECT ?x { ?x :budget ?b FILTER EXISTS { ?x :spent ?a FILTER(xsd:decimal(?a)/19.99 IN (0/1.5)) } }", 1),
        ("SELECT ?x { ?x ((:part)/(:part*)/(:spent)) 0 }", 1),
        ("SELECT ?x { ?x :spent ?a FILTER(?a / 'text' < 1) }", 0),
    ],
)
def test_no_row_is_lost_or_gained(query, rows):
    assert len(loaded(":a :spent 0 ; :budget 19.99 . :b :spent 1 ; :budget 19.99 ; :part :a .").query(query)) == rows


def test_an_update_sees_the_same_and_an_error_keeps_its_place():
    plugin = loaded(":a :spent 0 .")
    assert plugin.update("INSERT { ?x :share ?s } WHERE { ?x :spent ?a BIND(?a / 19.99 AS ?s) }").added == 1
    with pytest.raises(InputError, match=r"column 4\d"):
        plugin.query("SELECT * { ?x :p ?a FILTER(?a / 2 > ) }     ")


@pytest.mark.parametrize("character", ["\\u0001", "\\u001B", "\\uFFFF"])
def test_what_xml_cannot_hold_is_refused_and_no_file_is_left(character, tmp_path):
    plugin = loaded(f':scan :text "page{character}one" .')
    with pytest.raises(KpreasonError, match=rf"U\+{character[2:]}.*'page'"):
        plugin.write_query("SELECT * { ?s ?p ?o }", io.BytesIO(), "xml")
    with pytest.raises(KpreasonError, match="XML cannot hold"):
        plugin.export(tmp_path / "out.rdf")
    assert not list(tmp_path.iterdir())
