"""All the checks, over one closure."""

from collections.abc import Iterator
from functools import cache

from kpreason.explain.findings import Contradiction
from kpreason.explain.logic import Logic
from kpreason.lint.classes import unsatisfiable_classes
from kpreason.lint.report import CheckReport, Finding, UnusedAxiom
from kpreason.lint.spelling import ill_formed_literals, namespace_twins, unknown_terms
from kpreason.model.arrays import ints
from kpreason.model.facts import Facts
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
        *map(_contradiction, contradictions),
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


def _contradiction(found: Contradiction) -> Finding:
    because = f"\n  deduced from {' . '.join(found.because)} ." if found.because else ""
    return Finding("contradiction", found.terms, f"{' . '.join(found.triples)} .{because} [{found.rule}]", found.rule)


def _imports(closure: Closure) -> Iterator[Finding]:
    reason = "imports are never fetched; load them as files"
    return (
        Finding("unused-axiom", [iri], f"owl:imports <{iri}> [{reason}]", reason) for iri in closure.missing_imports
    )
