"""The one function that names a term."""

import pytest

from kpreason.model.facts import Facts
from kpreason.model.naming import NAMING_PROPERTIES, labels, names
from kpreason.model.terms import Terms

LABEL, PREFERRED = NAMING_PROPERTIES[:2]


def named(statements, wanted=("<urn:x:a>",), by=names):
    terms = Terms()
    facts = Facts.from_triples(tuple(terms.encode(["<urn:x:a>", *statement])) for statement in statements)
    return by(facts, terms, terms.encode(wanted)).to_list()


@pytest.mark.parametrize("by", NAMING_PROPERTIES)
def test_each_vocabulary_names_things(by):
    assert named([(by, '"Kiln\\n Works"'), (LABEL, '" "'), (LABEL, "<urn:x:no>")]) == ["Kiln Works"]


@pytest.mark.parametrize(
    ("locale", "name"),
    [("C", "potter"), ("de_CH.UTF-8", "Hafner"), ("de_AT", "Töpfer"), ("fi:pt", "oleiro"), ("fi", "potter")],
)
def test_the_users_language_comes_first(monkeypatch, locale, name):
    monkeypatch.setenv("LANGUAGE", locale)
    preferred = ['"Töpfer"@de', '"Hafner"@de-ch', '"oleiro"@pt-br', '"ceramicist"@en']
    assert named([(LABEL, '"potter"'), (LABEL, '"alfarero"@es'), *((PREFERRED, text) for text in preferred)]) == [name]


def test_without_a_label():
    wanted = ["<http://example.org/a#Caf%C3%A9>", '"3"^^<urn:t>', "_:b"]
    assert named([], wanted) == ["Café", "3", "_:b"]
    assert named([], wanted, labels) == ["", "", ""]
    assert named([], []) == []
