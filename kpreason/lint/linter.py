"""All the checks, over one closure."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

from kpreason.explain.findings import Contradiction
from kpreason.explain.logic import Logic
from kpreason.lint.classes import unsatisfiable_classes
from kpreason.lint.report import CheckReport, Finding, UnusedAxiom
from kpreason.lint.spelling import ill_formed_literals, namespace_twins, unknown_terms
from kpreason.model.arrays import ints
from kpreason.model.facts import Facts
from kpreason.model.naming import labels
from kpreason.model.tables import says_more
from kpreason.reasoning.closure import Closure
from kpreason.reasoning.coverage import unused_axioms
from kpreason.reasoning.reasoner import Reasoner
from kpreason.reasoning.syntax import Turtle
from kpreason.store.connection import Connection


def lint(connection: Connection, reasoner: Reasoner, closure: Closure) -> CheckReport:
    as_written = Facts.union(connection.as_written().graphs.values())
    terms, name, show = closure.terms, reasoner.settings.reasoner, cache(connection.show)
    contradictions = Logic(connection, reasoner, closure).contradictions()
    turtle = Turtle(closure, show)
    unused = sorted((reason, turtle.triple(triple), triple) for triple, reason in unused_axioms(closure, name))
    findings = [
        *_contradictions(contradictions, closure, show),
        *unsatisfiable_classes(closure, reasoner.settings, connection.prefixes),
        *unknown_terms(as_written, terms, connection.prefixes),
        *namespace_twins(as_written, terms),
        *ill_formed_literals(as_written, terms, show),
        *(
            Finding("unused-axiom", terms.values(ints(triple)).to_list(), f"{axiom} [{reason}]", reason)
            for reason, axiom, triple in unused
        ),
        *_imports(closure),
    ]
    axioms = [UnusedAxiom(axiom, reason) for reason, axiom, _ in unused]
    return CheckReport(name, findings, contradictions, axioms, closure.missing_imports)


def _contradictions(found: Sequence[Contradiction], closure: Closure, show: Callable[[int], str]) -> Iterator[Finding]:
    iris = sorted({term for contradiction in found for term in contradiction.terms})
    ids = closure.terms.find(f"<{iri}>" for iri in iris)
    legend = {
        iri: f"{show(term)} ({label})"
        for iri, term, label in zip(iris, ids.tolist(), labels(closure.asserted, closure.terms, ids), strict=True)
        if says_more(label, iri)
    }
    for one in found:
        lines = [f"{' . '.join(one.triples)} ."]
        lines += [f"deduced from {' . '.join(one.because)} ."] if one.because else []
        lines += [f"with {', '.join(named)}"] if (named := [legend[t] for t in one.terms if t in legend]) else []
        yield Finding("contradiction", one.terms, "\n  ".join(lines) + f" [{one.rule}]", one.rule)


def _imports(closure: Closure) -> Iterator[Finding]:
    reason = "imports are never fetched; load them as files"
    return (
        Finding("unused-axiom", [iri], f"owl:imports <{iri}> [{reason}]", reason) for iri in closure.missing_imports
    )
