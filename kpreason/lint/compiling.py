"""Shapes as pyshacl-turbo takes them. It refuses all for one fault, so the faults are found by halving."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pyoxigraph as ox

from kpreason.compute.arrays import distinct, ints, pack
from kpreason.model import vocabulary as v
from kpreason.model.facts import Facts, Relation
from kpreason.model.paths import transitive_closure
from kpreason.model.terms import Kind, Terms
from kpreason.reasoning.shapes.graph import in_namespace
from kpreason.reasoning.shapes.spelling import portable
from kpreason.store.nquads import lines

Constraint: TypeAlias = tuple[int, int]
"""A node and a predicate."""
_NEGATING = ("not", "xone", "qualifiedValueShape")
_LINKS = ("property", "node", "and", "or", *_NEGATING)


def as_input(facts: Facts, terms: Terms) -> Any:
    import pyshacl_turbo

    return pyshacl_turbo.rdf.Input("".join(lines(facts.columns(), terms, "{} {} {} .\n")), "nquads", None, {}, {}, True)


def _compiled(shapes: Facts, terms: Terms) -> Any:
    """The validator, or what is wrong as a string."""
    import pyshacl_turbo

    try:
        return pyshacl_turbo.compile_shapes(as_input(shapes, terms), advanced=True)  # type: ignore[no-untyped-call]
    except (ValueError, RuntimeError) as error:
        return str(error)


@dataclass(frozen=True)
class Compiled:
    validator: Any
    unknown: list[str]
    """The local names of predicates that SHACL lacks."""
    faults: dict[Constraint, str]

    @staticmethod
    def of(shapes: Facts, terms: Terms) -> Compiled:
        names, unknown = in_namespace(ints(list(shapes.predicates)), terms, v.SH), list[str]()
        shapes = _with_portable_patterns(shapes, names.get("pattern", -1), terms)
        while isinstance(found := _compiled(shapes, terms), str):
            stray = re.match(r"Unsupported feature: sh:(\w+) on", found)
            if not stray or stray[1] in unknown or stray[1] not in names:
                faults = _faults(shapes, names, terms)
                return Compiled(_compiled(_without(shapes, list(faults)), terms), unknown, faults)
            unknown.append(stray[1])
            shapes = shapes.without([names[stray[1]]])
        return Compiled(found, unknown, {})


def _with_portable_patterns(shapes: Facts, pattern: int, terms: Terms) -> Facts:
    owners, patterns = shapes[pattern].columns
    is_text = terms.kinds[patterns] == Kind.LITERAL
    texts = [str(ox.Literal(portable(form))) for form in terms.literals(patterns[is_text])["form"]]
    written = Facts.of(owners[is_text], pattern, patterns[is_text])
    return (shapes - written) | Facts.of(owners[is_text], pattern, terms.encode(texts)) if texts else shapes


def _without(shapes: Facts, constraints: list[Constraint]) -> Facts:
    subjects, predicates, objects = shapes.columns()
    kept = ~np.isin(pack(subjects, predicates), pack(*ints(constraints).reshape(-1, 2).T))
    return Facts.of(subjects[kept], predicates[kept], objects[kept])


def _faults(shapes: Facts, names: dict[str, int], terms: Terms) -> dict[Constraint, str]:
    """Constraints are let in while the shapes compile. Paths and links go first, so that a leaf takes the blame."""
    ranks = {
        p: (not name.lower().endswith("path"), name not in _LINKS and "target" not in name) for name, p in names.items()
    }
    ranks |= {p: (True, True) for p in shapes.predicates if p not in (*ranks, v.FIRST, v.REST)}
    every = [(x, p) for p in ranks for x in terms.ordered(distinct(shapes[p].columns[0])).tolist()]
    out = dict.fromkeys(sorted(every, key=lambda constraint: (ranks[constraint[1]], terms[constraint[1]])), "")

    def let_in(some: list[Constraint]) -> None:
        if not isinstance(found := _compiled(_without(shapes, list(out.keys() - some)), terms), str):
            for constraint in some:
                del out[constraint]
        elif len(some) == 1:
            out[some[0]] = found
        else:
            let_in(some[: len(some) // 2])
            let_in(some[len(some) // 2 :])

    waiting = None
    while out and waiting != len(out):  # one may have failed for want of another
        waiting = len(out)
        let_in(list(out))
    return out | _negating(shapes, [shape for shape, _ in out], names)


def _negating(shapes: Facts, faulty: list[int], names: dict[str, int]) -> dict[Constraint, str]:
    """A shape without one of its constraints lets too much pass, so its negation would blame the innocent."""
    subjects, _, objects = shapes.only([v.FIRST, v.REST, *(names[name] for name in _LINKS if name in names)]).columns()
    above = [*faulty, *transitive_closure(Relation.of(subjects, objects)).subjects(ints(faulty)).tolist()]
    negating = [names[name] for name in _NEGATING if name in names]
    return {(int(x), p): "It rests on a faulty shape." for p in negating for x in shapes[p].subjects(ints(above))}
