"""All the checks, over one closure."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

from kpreason.compute.arrays import ints
from kpreason.explain.findings import Contradiction
from kpreason.lint.classes import unsatisfiable_classes
from kpreason.lint.placing import placed
from kpreason.lint.report import CheckReport, Finding, UnusedAxiom
from kpreason.lint.shapes import validate
from kpreason.lint.spelling import ill_formed_literals, namespace_twins, prefixed_iris, unknown_terms
from kpreason.lint.upkeep import deprecated_terms, hierarchy_loops
from kpreason.model.facts import Facts
from kpreason.model.naming import labels
from kpreason.model.tables import says_more
from kpreason.model.terms import abbreviate
from kpreason.reasoning.closure import Closure
from kpreason.reasoning.coverage import unused_axioms
from kpreason.reasoning.shapes.spelling import Spelling
from kpreason.reasoning.syntax import Turtle
from kpreason.runs.run import Run
from kpreason.store.provenance import Source


def lint(run: Run, contradictions: Sequence[Contradiction], sources: Sequence[Source]) -> CheckReport:
    closure, settings, prefixes, terms = run.closure, run.reasoner.settings, run.prefixes, run.terms
    as_written = Facts.union(run.as_written().graphs.values())
    show = cache(lambda term: abbreviate(terms[term], prefixes))
    turtle = Turtle(closure, show)
    violations, unchecked = validate(closure, Spelling(*run.spelling), prefixes)
    unused = [
        (UnusedAxiom(turtle.triple(triple), reason), terms.values(ints(triple)).to_list())
        for triple, reason in unused_axioms(closure, settings.reasoner)
    ]
    unused += [
        (UnusedAxiom(f"the SWRL rule {rule.name}", rule.reason), [terms.value(rule.node)])
        for rule in closure.unused_rules
    ]
    unused = sorted(unused + unchecked, key=lambda item: (item[0].reason, item[0].axiom))
    findings = [
        *_contradictions(contradictions, closure, show),
        *unsatisfiable_classes(closure, settings, prefixes),
        *violations,
        *hierarchy_loops(closure.asserted, terms, show),
        *unknown_terms(as_written, terms, prefixes),
        *namespace_twins(as_written, terms),
        *prefixed_iris(as_written, terms, prefixes),
        *deprecated_terms(closure.asserted, terms, show),
        *ill_formed_literals(as_written, terms, show),
        *(Finding("unused-axiom", named, f"{one.axiom} [{one.reason}]", one.reason) for one, named in unused),
        *_imports(closure),
    ]
    axioms = [one for one, _ in unused]
    return CheckReport(
        settings.reasoner, placed(findings, sources, terms), contradictions, axioms, closure.missing_imports
    )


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
        yield Finding("contradiction", one.terms, "\n  ".join(lines) + f" [{one.rule}]", one.rule, "error", one.blamed)


def _imports(closure: Closure) -> Iterator[Finding]:
    reason = "imports are never fetched; load them as files, or list them in catalog-v001.xml"
    return (
        Finding("unused-axiom", [iri], f"owl:imports <{iri}> [{reason}]", reason) for iri in closure.missing_imports
    )
