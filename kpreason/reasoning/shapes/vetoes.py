"""The guesses that would break a shape by what their individual has.

A validator cannot tell that, since to it what is missing is false. Here a constraint is met, broken or open, as in
Kleene's logic. It is open if it fails only for want of a triple, or if it is not understood, as SPARQL is not.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kpreason.compute.arrays import NONE, Ints, Mask, concat, groups, ints, mix, numbered, pack, unpack
from kpreason.model import vocabulary as v
from kpreason.model.facts import Relation
from kpreason.model.literals import literal_values
from kpreason.model.terms import Kind
from kpreason.model.vocabulary import SH
from kpreason.reasoning.builtins import BUILTINS
from kpreason.reasoning.closure import Closure
from kpreason.reasoning.lists import items
from kpreason.reasoning.shapes.graph import shacl_relations
from kpreason.reasoning.shapes.spelling import Spelling
from kpreason.reasoning.shapes.supposing import MAX_NESTING, Supposing
from kpreason.reasoning.shapes.values import OF_VALUES, allowed
from kpreason.reasoning.syntax import Turtle, with_plain_numbers

BROKEN, OPEN, MET = -1, 0, 1
_COUNTS = ("minCount", "maxCount", "qualifiedMinCount", "qualifiedMaxCount", "hasValue", "uniqueLang")
_PAIRS = {"disjoint": "log:equalTo", "lessThan": "swrlb:greaterThanOrEqual", "lessThanOrEquals": "swrlb:greaterThan"}
"""What a value must not be to a value of the other property."""
_OF_SHAPES = ("property", "node", "not", "and", "or", "xone")
_CONSTRAINTS = (*OF_VALUES, *_COUNTS, *_PAIRS, *_OF_SHAPES, "class", "closed", "equals", "sparql")
_AT_ONCE = 10_000  # guesses


class _Check(NamedTuple):
    """Of one constraint: a verdict for each row and value. The value is -1 where it is about all of them."""

    shape: int
    name: str
    parameter: int
    rows: Ints
    values: Ints
    verdicts: Ints


@dataclass(frozen=True)
class Breaches:
    closure: Closure
    causes: Ints
    """For each guess: the shape, its part with the constraint, the constraint's number, its parameter, the value."""

    @property
    def shapes(self) -> Ints:
        """The shape that each guess would break, or -1."""
        return self.causes[:, 0]

    def sentence(self, guess: int, show: Callable[[int], str]) -> str:
        """Why the guess is vetoed; "" if it is not."""
        shape, part, constraint, parameter, value = self.causes[guess].tolist()
        if shape < 0:
            return ""
        term = Turtle(self.closure, show).term
        paths = shacl_relations(self.closure.stated, self.closure.terms)["path"].objects(part)
        what, where = term(value) if value >= 0 else "these values", f" as {term(paths[0])}" if len(paths) else ""
        text = f"it would break the shape {term(shape)}, whose sh:{_CONSTRAINTS[constraint]} {term(parameter)}"
        return with_plain_numbers(f"{text} does not allow {what}{where}.")


def broken_shapes(
    closure: Closure, spelling: Spelling, individuals: Ints, predicates: Ints | int, values: Ints
) -> Breaches:
    """Each guess is judged alone, with the classes that it entails by the hierarchy and by its property's domain."""
    causes = np.full((len(individuals), 5), -1)
    if len(individuals) and shacl_relations(closure.stated, closure.terms):
        graph = Supposing(closure, spelling, individuals, np.broadcast_to(predicates, len(values)), values)
        judge = _Judge(graph)
        for start in range(0, len(individuals), _AT_ONCE):
            guesses = np.arange(start, min(start + _AT_ONCE, len(individuals)))
            linking = guesses[graph.predicates[guesses] != v.TYPE]  # whose value may be a target, too
            for nodes, about in ((graph.values[linking], linking), (graph.individuals[guesses], guesses)):
                found = judge.breaches(nodes, about, about)
                rows = np.unique(found[:, 0])
                before = judge.breaches(nodes[about.searchsorted(rows)], np.full(len(rows), graph.no_guess), rows)
                found = found[~np.isin(mix(*found.T), mix(*before.T))]
                # Of several causes, the same one whatever the ids.
                found = found[np.argsort(mix(*closure.terms.hashes[found[:, [1, 2, 4, 5]]].T, found[:, 3]))]
                causes[found[:, 0]] = found[:, 1:]
    return Breaches(closure, causes)


class _Judge:
    def __init__(self, graph: Supposing) -> None:
        self._graph, self._facts, self._terms = graph, graph.facts, graph.terms
        self._shacl = graph.shacl
        self._said: dict[int, list[tuple[str, int]]] = defaultdict(list)
        for name in _CONSTRAINTS:
            for shape, parameter in zip(*(column.tolist() for column in self._shacl[name].columns), strict=True):
                self._said[shape].append((name, parameter))
        shapes = ints(list(self._said))
        places, kinds = self._facts[v.TYPE].follow(shapes)
        classes = shapes[places[np.isin(kinds, [v.CLASS, *self._terms.find([f"<{v.RDFS}Class>"])])]]
        by_class = self._shacl["targetClass"].flipped() | Relation.of(classes, classes)
        self._by_class = by_class | graph.supers.then(by_class)

    def breaches(self, nodes: Ints, guesses: Ints, labels: Ints) -> Ints:
        """A row for each broken constraint of a shape that targets a node: its label, and the `Breaches.causes`."""
        graph, found = self._graph, [np.empty((0, 6), np.int64)]
        targets = graph.step(v.TYPE, nodes, guesses).then(self._by_class)
        targets |= Relation.of(*self._shacl["targetNode"].follow_back(nodes))
        for name in ("targetSubjectsOf", "targetObjectsOf"):
            for shape, p in zip(*(column.tolist() for column in self._shacl[name].columns), strict=True):
                targets |= Relation.of(graph.step(p, nodes, guesses, backward="Obj" in name).columns[0], shape)
        targeted, shapes = targets.columns
        for shape, places in groups(shapes):
            rows = targeted[places]
            for check in self._checks(shape, nodes[rows], guesses[rows], (), is_reported=True):
                if (broken := check.verdicts == BROKEN).any():
                    cause = shape, check.shape, _CONSTRAINTS.index(check.name), check.parameter, check.values[broken]
                    found.append(np.column_stack(np.broadcast_arrays(labels[rows[check.rows[broken]]], *cause)))
        return np.concatenate(found)

    def _texts(self, shape: int, name: str) -> list[str]:
        return [self._terms[value] for value in self._shacl[name].objects(shape)]

    def _is_set(self, shape: int, name: str) -> bool:
        return any(text.startswith('"true"') for text in self._texts(shape, name))

    def _verdicts(self, shape: int, nodes: Ints, guesses: Ints, within: tuple[int, ...]) -> Ints:
        graph = self._graph
        if len(self._shacl["path"].objects(shape)):  # beyond a guess's two ends, the work is shared between guesses
            is_near = (nodes == graph.individuals[guesses]) | (nodes == graph.values[guesses])
            guesses = np.where(is_near | (guesses == graph.no_guess), guesses, graph.far_guess)
        keys, places = numbered(pack(nodes, guesses))
        verdicts = np.full(len(keys), MET)
        for check in self._checks(shape, *unpack(keys), within):
            np.minimum.at(verdicts, check.rows, check.verdicts)
        return verdicts[places]

    def _checks(
        self, shape: int, nodes: Ints, guesses: Ints, within: tuple[int, ...], *, is_reported: bool = False
    ) -> Iterator[_Check]:
        """With `is_reported`, only those whose results would have the severity of a violation."""
        every, paths = np.arange(len(nodes)), self._shacl["path"].objects(shape)
        reached = Relation.of(every, nodes)
        if shape in within or len(within) > MAX_NESTING or not self._said[shape] or self._is_set(shape, "deactivated"):
            reached = Relation(NONE)
        elif len(paths):
            reached = self._graph.along(paths[0], reached, guesses)
        (rows, values), within = reached.columns, (*within, shape)
        lacking = np.flatnonzero(np.bincount(rows, minlength=len(nodes)) == 0)
        yield _Check(shape, "", -1, lacking, lacking, np.full(len(lacking), OPEN))
        is_minor = is_reported and self._texts(shape, "severity") not in ([], [f"<{SH}Violation>"])
        for name, parameter in self._said[shape] if len(rows) else ():
            if name == "property" and not len(paths):
                yield from self._checks(parameter, nodes, guesses, within, is_reported=is_reported)
            elif is_minor:
                continue
            elif name == "node" and not len(paths):
                yield from self._checks(parameter, nodes, guesses, within)
            elif name in _COUNTS:
                verdicts = self._of_all(shape, name, parameter, reached, guesses, within)
                yield _Check(shape, name, parameter, every, np.full(len(nodes), -1), verdicts)
            elif name in _PAIRS:
                places, others = self._graph.step(parameter, nodes, guesses).follow(rows)
                verdicts = np.full(len(rows), OPEN)
                verdicts[places[BUILTINS[_PAIRS[name]](self._terms, values[places], others)]] = BROKEN
                yield _Check(shape, name, parameter, rows, values, verdicts)
            else:
                verdicts = self._of_each(shape, name, parameter, values, guesses[rows], within)
                yield _Check(shape, name, parameter, rows, values, verdicts)

    def _of_all(
        self, shape: int, name: str, parameter: int, reached: Relation, guesses: Ints, within: tuple[int, ...]
    ) -> Ints:
        rows, values = reached.columns
        if name == "hasValue":
            otherwise = OPEN if self._texts(shape, "path") else BROKEN
            return np.where(reached.holds(np.arange(len(guesses)), parameter), MET, otherwise)
        if name == "uniqueLang":
            tags = self._terms.decode(values).str.extract(r'"@([\w-]+)$').to_frame("tag").with_columns(row=rows)
            twice = tags.filter(tags.is_duplicated()).drop_nulls()["row"].to_numpy()
            return np.where(np.isin(np.arange(len(guesses)), twice) & self._is_set(shape, name), BROKEN, MET)
        (limit,) = literal_values(self._terms, ints([parameter]))["number"]
        kinds = self._shacl["qualifiedValueShape"].objects(shape)
        verdicts = np.full(len(rows), OPEN if "qualified" in name else MET)
        if "qualified" in name and len(kinds) and not self._is_set(shape, "qualifiedValueShapesDisjoint"):
            verdicts = self._verdicts(kinds[0], values, guesses[rows], within)
        if limit is None:
            return np.full(len(guesses), OPEN)
        sure, possible = (np.bincount(rows[verdicts >= least], minlength=len(guesses)) for least in (MET, OPEN))
        if name.lower().endswith("mincount"):
            return np.where(sure >= limit, MET, OPEN)
        return np.select([sure > limit, possible > limit], [BROKEN, OPEN], MET)

    def _of_each(
        self, shape: int, name: str, parameter: int, values: Ints, guesses: Ints, within: tuple[int, ...]
    ) -> Ints:
        passed: Mask | None = None
        if name == "class":
            return self._of_class(parameter, values, guesses)
        if name in ("property", "node", "not"):
            return self._verdicts(parameter, values, guesses, within) * (-1 if name == "not" else 1)
        if name in _OF_SHAPES and (parts := items(self._facts, parameter)):
            each = np.array([self._verdicts(part, values, guesses, within) for part in parts])
            if name == "xone":
                return np.select([(each == MET).sum(0) > 1, (each >= OPEN).sum(0) > 1], [BROKEN, OPEN], each.max(0))
            return ints(each.max(0) if name == "or" else each.min(0))
        if name == "closed" and self._is_set(shape, name):
            known = self._shacl["path"].objects(self._shacl["property"].objects(shape)).tolist()
            known += [p for head in self._shacl["ignoredProperties"].objects(shape) for p in items(self._facts, head)]
            others = {*self._facts.predicates, v.TYPE, *self._graph.predicates[guesses].tolist()} - {-1, *known}
            passed = np.ones(len(values), np.bool_)
            passed[concat([self._graph.step(p, values, guesses).columns[0] for p in others])] = False
        elif name in OF_VALUES:
            ids, places = numbered(values)
            flags = "".join(self._texts(shape, "flags")).strip('"')
            passed = allowed(name, parameter, flags, ids, self._facts, self._terms)
            passed = None if passed is None else passed[places]
        return np.full(len(values), OPEN) if passed is None else np.where(passed, MET, BROKEN)

    def _of_class(self, cls: int, values: Ints, guesses: Ints) -> Ints:
        """Types are what the graph lacks. So only a neighbour with another class, not above this one, is against it.

        Without a guess the question is what a validator reports already, and then a missing type counts.
        """
        graph, kinds = self._graph, self._terms.kinds
        rows, types = graph.step(v.TYPE, values, guesses).columns
        is_other = (kinds[types] == Kind.IRI) & ~graph.supers.holds(cls, types)
        is_neighbour = (values != graph.individuals[guesses]) & (guesses != graph.far_guess)
        is_guessed = (values == graph.values[guesses]) & (graph.predicates[guesses] != v.TYPE)
        verdicts = np.full(len(values), OPEN)
        verdicts[rows[is_other & is_neighbour[rows]]] = BROKEN
        verdicts[is_guessed | (guesses == graph.no_guess) | (kinds[values] == Kind.LITERAL)] = BROKEN
        verdicts[rows[(types == cls) | graph.supers.holds(types, cls)]] = MET
        return verdicts
