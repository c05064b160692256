"""Validation against the SHACL shapes in the graph, by pyshacl-turbo. It is given text, and never an address."""

import logging
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from typing import Any, TypeAlias

import numpy as np

from kpreason.compute.arrays import concat, distinct, ints, numbered
from kpreason.lint.compiling import Compiled, as_input
from kpreason.lint.report import Finding, UnusedAxiom
from kpreason.model import vocabulary as v
from kpreason.model.facts import Facts, Relation
from kpreason.model.naming import user_languages
from kpreason.model.tables import count
from kpreason.model.terms import Kind, Terms, abbreviate
from kpreason.model.vocabulary import SH
from kpreason.reasoning.closure import Closure
from kpreason.reasoning.shapes.graph import in_namespace, shacl_relations, with_parts
from kpreason.reasoning.shapes.spelling import Spelling
from kpreason.reasoning.syntax import Turtle, with_plain_numbers

Unchecked: TypeAlias = list[tuple[UnusedAxiom, list[str]]]

_NOT_RUN = {
    "rule": "SHACL rules are not run; write them in SWRL or N3",
    **dict.fromkeys(("js", "jsFunctionName"), "JavaScript is never run"),
    "entailment": "shapes see what the reasoner deduces, whatever they ask for",
}
_LEFT_OUT = (*_NOT_RUN, "subject", "predicate", "object", "construct", "condition")


def validate(closure: Closure, spelling: Spelling, prefixes: Mapping[str, str]) -> tuple[list[Finding], Unchecked]:
    """A finding for each result and each faulty constraint, and what was not checked, with its terms."""
    terms, prefixes = closure.terms, {**prefixes, "sh": SH}
    findings = list(_in_another_namespace(closure))
    if not shacl_relations(closure.asserted, terms):
        return findings, []
    import pyshacl_turbo

    logging.getLogger("rdflib.term").setLevel(logging.ERROR)  # an ill-formed literal has a finding of its own
    data = _as_rdf_1_1(spelling.of(closure.asserted | closure.inferred, closure.aliases), terms)
    shacl = shacl_relations(data, terms)
    show = cache(Turtle(closure, lambda term: abbreviate(terms[term], prefixes)).term)
    shapes = Compiled.of(_shapes_graph(data, shacl, terms), terms)
    unchecked: Unchecked = [
        (UnusedAxiom(f"sh:{name}, used {count(len(shacl[name]), 'time')}", reason), [SH + name])
        for name, reason in (_NOT_RUN | dict.fromkeys(shapes.unknown, "SHACL has no such term")).items()
        if name in shacl
    ]
    for (shape, predicate), problem in shapes.faults.items():
        named = _named(shape, shacl, terms)
        where = "".join(f" for {show(path)}" for path in shacl["path"].objects(shape).tolist())
        message = f"{show(predicate)} of {show(named)}{where} is not checked: {_shortened(problem, prefixes)}"
        findings.append(Finding("faulty-shape", [terms.value(named), terms.value(predicate)], message, "", "error"))
    try:
        with warnings.catch_warnings(record=True, action="always", category=pyshacl_turbo.ValidationWarning) as caught:
            _, report, _ = shapes.validator.validate(as_input(data, terms))
    except (ValueError, RuntimeError) as error:
        message = f"The validation broke off: {_shortened(str(error), prefixes)}"
        return [*findings, Finding("faulty-shape", [], message, "", "error")], unchecked
    if any(issubclass(one.category, pyshacl_turbo.ShapeRecursionWarning) for one in caught):
        unchecked.append((UnusedAxiom("shapes that refer to themselves", "recursion is followed only so far"), []))
    findings += _findings(report, terms, show, shacl, prefixes)
    return sorted(findings, key=lambda finding: (finding.kind, finding.level, finding.message)), unchecked


def _in_another_namespace(closure: Closure) -> Iterator[Finding]:
    wrong = SH.replace("http:", "https:")
    if used := in_namespace(ints(list(closure.asserted.predicates)), closure.terms, wrong):
        message = f"The shapes in <{wrong}> are not checked. SHACL's namespace is <{SH}>, with http."
        yield Finding("faulty-shape", [wrong + name for name in sorted(used)], message, "", "error")


def _as_rdf_1_1(facts: Facts, terms: Terms) -> Facts:
    """The validator knows no more. A triple term becomes a blank node, and a text loses its direction."""
    subjects, predicates, objects = facts.columns()
    ids, places = numbered(objects)
    texts = terms.decode(ids)
    plain = texts.str.replace(r'("@[\w-]+)--(ltr|rtl)$', "$1")
    if len(triples := np.flatnonzero(terms.kinds[ids] == Kind.TRIPLE)):
        plain = plain.scatter(triples, [f"_:triple{number:x}" for number in terms.hashes[ids[triples]].tolist()])
    return facts if plain.equals(texts) else Facts.of(subjects, predicates, terms.encode(plain)[places])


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


def _named(shape: int, shacl: Mapping[str, Relation], terms: Terms) -> int:
    owners = terms.ordered(shacl["property"].subjects(shape))
    return int(owners[0]) if terms.kinds[shape] == Kind.BLANK and len(owners) else shape


def _message(messages: Iterable[Any]) -> str:
    """In the user's language, if there is one."""
    ranks = {tag: rank for rank, tag in enumerate([*user_languages(), ""])}

    def rank(message: Any) -> tuple[int, str]:
        tag = str(message.language or "").lower()
        return ranks.get(tag, ranks.get(tag.partition("-")[0], len(ranks))), str(message)

    return str(min(messages, key=rank, default="not allowed"))


def _findings(
    report: Any, terms: Terms, show: Callable[[int], str], shacl: Mapping[str, Relation], prefixes: Mapping[str, str]
) -> Iterator[Finding]:
    import rdflib

    sh = rdflib.Namespace(SH)
    for result in report.objects(None, sh.result):
        focus, value = report.value(result, sh.focusNode), report.value(result, sh.value)
        shape = int(terms.find([report.value(result, sh.sourceShape).n3()])[0])
        named = _named(shape, shacl, terms)
        path = report.value(result, sh.resultPath)  # of a closed shape, the property that it does not allow
        paths = [path.n3()] if isinstance(path, rdflib.URIRef) else map(show, shacl["path"].objects(shape).tolist())
        words = [focus.n3(), *paths]
        words += [] if value is None or (value == focus and len(words) == 1) else [value.n3()[:200]]
        said = _message(report.objects(result, sh.resultMessage))
        if component := re.match(r"(\w)(\w+)ConstraintComponent violated", said):  # the library's tells nothing
            name = component[1].lower() + component[2]
            said = f"Value fails sh:{name} {', '.join(sorted(map(show, shacl[name].objects(shape).tolist())))}".strip()
        message = f"{' '.join(words)}: {said}"
        names = [str(focus) if isinstance(focus, rdflib.URIRef) else focus.n3(), terms.value(named)]
        level = "error" if report.value(result, sh.resultSeverity) == sh.Violation else "warning"
        about = [own.n3() for own in (focus, path, value) if own is not None]
        message = f"{_shortened(message, prefixes)} [{show(named)}]"
        yield Finding("shape-violation", names, message, show(named), level, about)
