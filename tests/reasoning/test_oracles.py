"""The engine against a naive fixpoint of the same rules, and against another reasoner."""

from collections import defaultdict

import numpy as np
import owlrl
import pytest
import rdflib
from hypothesis import given, settings

from kpreason import Plugin
from kpreason.model.facts import Facts
from kpreason.model.settings import Reasoning
from kpreason.model.vocabulary import OWL, RDF, RESERVED_NAMESPACES
from kpreason.reasoning.builtins import BUILTINS
from kpreason.reasoning.reasoner import Reasoner
from tests.support.graphs import HEADER, loaded, public_data
from tests.support.ontologies import ontologies


def matches(atoms, by_predicate, binding):
    if not atoms:
        yield binding
        return
    atom = min(atoms, key=lambda atom: sum(isinstance(slot, str) and slot not in binding for slot in atom))
    predicate = binding.get(atom[1], atom[1])
    for triple in by_predicate["any" if isinstance(predicate, str) else predicate]:
        new = dict(binding)
        if all((new.setdefault(s, t) if isinstance(s, str) else s) == t for s, t in zip(atom, triple, strict=True)):
            yield from matches([other for other in atoms if other is not atom], by_predicate, new)


def naive_fixpoint(rules, facts, terms):
    while True:
        by_predicate, size = defaultdict(list, any=list(facts)), len(facts)
        for triple in facts:
            by_predicate[triple[1]].append(triple)
        for rule in (rule for rule in rules if rule.head):
            for binding in matches(list(rule.body), by_predicate, {}):
                sides = [[np.array([binding.get(s, s)]) for s in (t.left, t.right)] for t in rule.tests]
                if all(BUILTINS[t.builtin](terms, *pair)[0] for t, pair in zip(rule.tests, sides, strict=True)):
                    facts |= {tuple(binding.get(slot, slot) for slot in atom) for atom in rule.head}
        if len(facts) == size:
            return facts


@settings(max_examples=50)
@given(ontologies())
def test_the_engine_equals_a_naive_fixpoint(turtle):
    with loaded(turtle).connection.session() as connection:
        terms, asserted = connection.terms, connection.dataset.asserted
    closure = Reasoner(Reasoning(), terms).close(asserted)
    expected = Facts.from_triples(naive_fixpoint(closure.lists.rules, set(asserted | closure.lists.facts), terms))

    def telling(facts):
        texts = {tuple(terms[term] for term in triple) for triple in facts}
        return {(s, p, o) for s, p, o in texts if "example.org" in s and not (s == o and "sameAs" in p)}

    assert telling(closure.aliases.expanded(closure.facts, terms)) == telling(expected)


def about_individuals(triples):
    def is_own(term):
        return term.startswith("<") and not term[1:].startswith(RESERVED_NAMESPACES)

    linking = f"<{RDF}type>", f"<{OWL}sameAs>"
    named = {(s, p, o) for s, p, o in triples if is_own(s) and is_own(o) and (is_own(p) or p in linking)}
    return {(s, p, o) for s, p, o in named if s != o or p != linking[1]}


def both_closures(graph):
    plugin = Plugin(graph)
    plugin.reason()
    ours = {tuple(str(row[name]) for name in "spo") for row in plugin.query("SELECT * { ?s ?p ?o }")}
    owlrl.DeductiveClosure(owlrl.OWLRL_Semantics).expand(graph)
    theirs = {tuple(f"<{t}>" if isinstance(t, rdflib.URIRef) else "_" for t in triple) for triple in graph}
    return about_individuals(ours), about_individuals(theirs)


@settings(max_examples=50)
@given(ontologies())
def test_generated_ontologies_close_as_owlrl_closes_them(turtle):
    ours, theirs = both_closures(rdflib.Graph().parse(data=HEADER + turtle))
    assert ours == theirs


@pytest.mark.parametrize(
    "name",
    [
        "biopax.owl",
        "univ-bench.owl",
        "family-benchmark_rich_background.owl",
        "UNIV-BENCH-OWL2RL.owl",
        pytest.param("aifb-fixed_complete.n3", marks=pytest.mark.slow),
    ],
)
def test_real_ontologies_close_as_owlrl_closes_them(name):
    ours, theirs = both_closures(rdflib.Graph().parse(public_data("ontologies") / name))
    assert ours == theirs


def test_the_lubm_queries_return_their_known_counts():
    folder, plugin = public_data("lubm"), Plugin()
    plugin.load(folder / "lubm1.nt.gz")
    plugin.reason()
    counts = [len(plugin.query((folder / f"queries/q{n}.rq").read_text())) for n in range(1, 15)]
    assert counts == [4, 0, 6, 34, 719, 7790, 67, 7790, 208, 4, 224, 15, 1, 5916]
