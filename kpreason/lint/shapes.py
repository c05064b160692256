"""Validation against the SHACL shapes in the graph, by pyshacl-turbo. It is given text, and never an address."""

import logging
import re
import warnings
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, TypeAlias

import numpy as np

from kpreason.lint.report import Finding, UnusedAxiom
from kpreason.model import vocabulary as v
from kpreason.model.arrays import concat, distinct, numbered, pack
from kpreason.model.facts import Facts, Relation
from kpreason.model.tables import count
from kpreason.model.terms import Kind, Terms, abbreviate
from kpreason.reasoning.closure import Closure
from kpreason.reasoning.shapes.graph import SH, shacl_relations, with_parts
from kpreason.reasoning.syntax import Turtle, with_plain_numbers
from kpreason.store.nquads import canonical, lines

Unchecked: TypeAlias = list[tuple[UnusedAxiom, list[str]]]

_NOT_RUN = {
    "rule": "SHACL rules are not run; write them in SWRL or N3",
    **dict.fromkeys(("js", "jsFunctionName"), "JavaScript is never run"),
    "entailment": "shapes see what the reasoner deduces, whatever they ask for",
}
_LEFT_OUT = (*_NOT_RUN, "subject", "predicate", "object", "construct", "condition")


def validate(closure: Closure, as_written: Facts, prefixes: Mapping[str, str]) -> tuple[list[Finding], Unchecked]:
    """A finding for each result, and what was not checked, with its terms."""
    terms = closure.terms
    if not (shacl := shacl_relations(closure.asserted, terms)):
        return [], []
    import pyshacl_turbo

    logging.getLogger("rdflib.term").setLevel(logging.ERROR)  # an ill-formed literal has a finding of its own
    unchecked: Unchecked = [
        (UnusedAxiom(f"sh:{name}, used {count(len(shacl[name]), 'time')}", reason), [SH + name])
        for name, reason in _NOT_RUN.items()
        if name in shacl
    ]
    data = _respelt(closure.asserted | closure.inferred, as_written, terms)
    shapes, given = (
        pyshacl_turbo.rdf.Input("".join(lines(part.columns(), terms, "{} {} {} .\n")), "nquads", None, {}, {}, True)
        for part in (_shapes_graph(data, shacl, terms), data)
    )
    try:
        with warnings.catch_warnings(record=True, action="always", category=pyshacl_turbo.ValidationWarning) as caught:
            _, report, _ = pyshacl_turbo.compile_shapes(shapes, advanced=True).validate(given)  # type: ignore[no-untyped-call]
    except (ValueError, RuntimeError) as error:
        message = f"The shapes cannot be used, so nothing is validated: {_shortened(str(error), prefixes)}"
        return [Finding("shape-violation", [], message, "shapes that are not valid", "error")], unchecked
    if any(issubclass(one.category, pyshacl_turbo.ShapeRecursionWarning) for one in caught):
        unchecked.append((UnusedAxiom("shapes that refer to themselves", "recursion is followed only so far"), []))
    findings = _findings(report, closure, shacl, {**prefixes, "sh": SH})
    return sorted(findings, key=lambda finding: (finding.level, finding.message)), unchecked


def _respelt(facts: Facts, as_written: Facts, terms: Terms) -> Facts:
    """With each literal as a file spelt it for that subject, since `sh:datatype xsd:int` takes no xsd:integer."""
    owners, _, spelt = (as_written - facts).columns()
    is_literal = terms.kinds[spelt] == Kind.LITERAL
    owners, spelt = owners[is_literal], spelt[is_literal]
    literals, places = numbered(spelt)
    keys, numbers = numbered(pack(owners, terms.encode(canonical(terms.decode(literals)))[places]))
    subjects, predicates, objects = (facts - as_written).columns()
    rows = np.flatnonzero(np.isin(pack(subjects, objects), keys))
    places, spellings = Relation.of(numbers, spelt).follow(keys.searchsorted(pack(subjects[rows], objects[rows])))
    before = Facts.of(subjects[rows], predicates[rows], objects[rows])
    after = Facts.of(subjects[rows][places], predicates[rows][places], spellings)
    return (facts - before) | after


def _shapes_graph(data: Facts, shacl: Mapping[str, Relation], terms: Terms) -> Facts:
    """The triples that say what the shapes ask for. The library is slow to read more."""
    queries = terms.decode(concat([shacl[name].columns[1] for name in ("select", "ask")]))
    if queries.str.contains("[$?]shapesGraph").any():
        return data.without(terms.of_values(SH + name for name in _NOT_RUN).tolist())
    parameters = shacl["parameter"]
    custom = concat([parameters.columns[0], shacl["path"].objects(parameters.columns[1])])
    said = data.only([*terms.of_values(SH + name for name in shacl if name not in _LEFT_OUT), *custom.tolist()])
    nodes = with_parts(said.columns()[0], data, terms)
    kinds = distinct(data[v.TYPE].objects(nodes))
    for predicate, subjects in ((v.TYPE, nodes), (v.FIRST, nodes), (v.REST, nodes), (v.SUBCLASS_OF, kinds)):
        places, objects = data[predicate].follow(subjects)
        said |= Facts.of(subjects[places], predicate, objects)
    return said | data.only([v.IMPORTS])  # by which a SPARQL constraint may get its prefixes


def _shortened(text: str, prefixes: Mapping[str, str]) -> str:
    text = with_plain_numbers(" ".join(text.split()))
    return re.sub(r"<[^<>\s]+>", lambda found: abbreviate(found[0], prefixes), text)


def _findings(
    report: Any, closure: Closure, shacl: Mapping[str, Relation], prefixes: Mapping[str, str]
) -> Iterator[Finding]:
    import rdflib

    terms, sh = closure.terms, rdflib.Namespace(SH)
    show = cache(Turtle(closure, lambda term: abbreviate(terms[term], prefixes)).term)
    for result in report.objects(None, sh.result):
        focus, value = report.value(result, sh.focusNode), report.value(result, sh.value)
        shape = int(terms.find([report.value(result, sh.sourceShape).n3()])[0])
        owners = terms.ordered(shacl["property"].subjects(shape))
        named = int(owners[0]) if terms.kinds[shape] == Kind.BLANK and len(owners) else shape
        path = report.value(result, sh.resultPath)  # of a closed shape, the property that it does not allow
        paths = [path.n3()] if isinstance(path, rdflib.URIRef) else map(show, shacl["path"].objects(shape).tolist())
        words = [focus.n3(), *paths]
        words += [] if value is None or (value == focus and len(words) == 1) else [value.n3()[:200]]
        said = str(min(report.objects(result, sh.resultMessage), default="not allowed"))
        if component := re.match(r"(\w)(\w+)ConstraintComponent violated", said):  # the library's tells nothing
            name = component[1].lower() + component[2]
            said = f"Value fails sh:{name} {', '.join(sorted(map(show, shacl[name].objects(shape).tolist())))}".strip()
        message = f"{' '.join(words)}: {said}"
        names = [str(focus) if isinstance(focus, rdflib.URIRef) else focus.n3(), terms.value(named)]
        level = "error" if report.value(result, sh.resultSeverity) == sh.Violation else "warning"
        yield Finding("shape-violation", names, f"{_shortened(message, prefixes)} [{show(named)}]", show(named), level)
