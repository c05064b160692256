"""The SWRL rules among a graph's triples, as rules of the engine."""

import re
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from kpreason.compute.arrays import ints
from kpreason.model import vocabulary as v
from kpreason.model.errors import InputError
from kpreason.model.facts import Facts
from kpreason.model.literals import KNOWN_DATATYPES
from kpreason.model.terms import Kind, Terms
from kpreason.reasoning.arithmetic import FUNCTIONS
from kpreason.reasoning.builtins import BOUNDS, BUILTINS, ORDERINGS
from kpreason.reasoning.drafts import Draft, Text, coded
from kpreason.reasoning.lists import items
from kpreason.reasoning.profile import Faults
from kpreason.reasoning.rules import Rule

_SWRLB = "http://www.w3.org/2003/11/swrlb#"
_ENABLED = "<http://swrl.stanford.edu/ontologies/3.3/swrla.owl#isRuleEnabled>"
_TESTS = {
    **{name.removeprefix("swrlb:"): name for name in BUILTINS if name.startswith("swrlb:")},
    **{name: f"string:{name}" for name in ("contains", "startsWith", "endsWith", "matches")},
    "stringEqualIgnoreCase": "string:equalIgnoringCase",
    "containsIgnoreCase": "string:containsIgnoringCase",
}
_FUNCTIONS = {function.in_swrl: name for name, function in FUNCTIONS.items()} | {"unaryPlus": "math:sum"}
_TYPE, _SAME, _DIFFERENT, _THING = (v.FIXED_TERMS[term] for term in (v.TYPE, v.SAME_AS, v.DIFFERENT_FROM, v.THING))
_MAX_DIFFERENCES = 4  # each is known in four ways, and each mix of those is a rule


class UnusedRule(NamedTuple):
    name: str
    reason: str
    node: int

    def __str__(self) -> str:
        return f"The SWRL rule {self.name} is {self.reason}."


def swrl_rules(asserted: Facts, terms: Terms) -> tuple[list[Rule], list[UnusedRule]]:
    imp, enabled = terms.find([f"<{v.SWRL}Imp>", _ENABLED]).tolist()
    nodes = asserted[v.TYPE].subjects(imp)
    if not len(nodes):
        return [], []
    reader, drafts, unused = _Reader(asserted, terms), [], []
    for node in terms.ordered(nodes).tolist():
        if not any(terms[value].startswith('"false"') for value in asserted[enabled].objects(node)):
            name = reader.name(node)
            try:
                drafts += reader.drafts(node, name)
                unused += [UnusedRule(name, f"run only in part: {fault}", node) for fault in reader.faults]
            except InputError as error:
                unused.append(UnusedRule(name, str(error)[:-1], node))
    return coded(drafts, terms), sorted(set(unused))


class _Reader:
    def __init__(self, asserted: Facts, terms: Terms) -> None:
        self._asserted, self._terms, self._profile = asserted, terms, Faults(asserted, terms)
        self._variables = set(asserted[v.TYPE].subjects(terms.find([f"<{v.SWRL}Variable>"])).tolist())
        predicates = ints(list(asserted.predicates))
        self._predicates = dict(zip(terms.decode(predicates), predicates.tolist(), strict=True))
        self._draft = Draft("", "")
        self.faults: list[str] = []
        """Of the last rule: why it can use its class expressions only in part."""

    def drafts(self, rule: int, name: str) -> list[Draft]:
        self._draft = draft = Draft(name, "not run")
        self.faults = []
        for atom in self._items(self._one(rule, "body")):
            self._condition(atom)
        draft.head = [self._triple(atom, concluded=True) for atom in self._items(self._one(rule, "head"))]
        self._unify()
        differences = [atom for atom in draft.body if atom[1] == _DIFFERENT]
        if len(differences) > _MAX_DIFFERENCES:
            draft.refuse(f"it has more than {_MAX_DIFFERENCES} differentFrom conditions")
        # Whatever has a property or a class is a thing, which the rules of OWL 2 RL never write down.
        things = {atom for atom in draft.body if atom[1:] == (_TYPE, _THING)}
        draft.body = [atom for atom in draft.body if atom not in things]
        if {x for x, _, _ in things if x.startswith("?")} - {slot for atom in draft.body for slot in atom}:
            draft.refuse("owl:Thing is all that it says of a variable")
        draft.check_safety()
        plain = [atom for atom in draft.body if atom not in differences]
        apart = [(x, "log:notEqualTo", y) for x, _, y in differences]
        mixes = product(*(_ways_to_differ(x, y) for x, _, y in differences))
        return [replace(draft, body=sum(mix, plain), tests=draft.tests + apart) for mix in mixes]

    def name(self, rule: int) -> str:
        """Its label, its IRI, or else the rule as Protégé shows it."""
        labels = sorted(self._terms.literals(self._asserted[v.LABEL].objects(rule))["form"].drop_nulls())
        if any(labels) or self._terms.kinds[rule] != Kind.BLANK:
            return next(filter(None, labels), self._terms[rule])
        sides = (
            [a for head in self._all(rule, side) for a in items(self._asserted, head)] for side in ("body", "head")
        )
        return " -> ".join(" ^ ".join(map(self._shown, atoms)) or "()" for atoms in sides)

    def _shown(self, atom: int) -> str:
        def local(term: int) -> str:
            text = re.sub(r'^<.*[#/:](.+)>$|^(".*")\^\^.*|^_:.*', r"\1\2", self._terms[term]) or "[…]"
            return "?" * (term in self._variables) + text

        roles = ("classPredicate", "propertyPredicate", "dataRange", "builtin")
        named = [term for role in roles for term in self._all(atom, role)] or self._asserted[v.TYPE].objects(atom)
        listed = [item for head in self._all(atom, "arguments") for item in items(self._asserted, head)]
        arguments = self._all(atom, "argument1") + self._all(atom, "argument2") + listed
        return f"{' '.join(sorted(map(local, named)))}({', '.join(map(local, arguments))})"

    def _all(self, node: int, role: str, namespace: str = v.SWRL) -> list[int]:
        found: list[int] = self._asserted[self._predicates.get(f"<{namespace}{role}>", -1)].objects(node).tolist()
        return found

    def _one(self, node: int, role: str) -> int:
        if len(found := self._all(node, role)) != 1:
            self._draft.refuse(f"it lacks a swrl:{role}, or has two in one place")
        return found[0]

    def _items(self, head: int) -> list[int]:
        if not (found := items(self._asserted, head)) and head != v.NIL:
            self._draft.refuse("one of its lists is not well formed")
        return found

    def _slot(self, term: int) -> str:
        return "?" * (term in self._variables) + self._terms[term]

    def _condition(self, atom: int) -> None:
        if self._all(atom, "builtin"):
            self._builtin(self._terms.value(self._one(atom, "builtin")), self._items(self._one(atom, "arguments")))
        elif self._all(atom, "dataRange"):
            self._data_range(self._one(atom, "dataRange"), self._one(atom, "argument1"))
        else:
            self._draft.body.append(self._triple(atom, concluded=False))

    def _triple(self, atom: int, *, concluded: bool) -> Text:
        if self._all(atom, "builtin") or self._all(atom, "dataRange"):
            self._draft.refuse("it concludes a built-in or a data range")
        subject = self._slot(self._one(atom, "argument1"))
        if self._all(atom, "classPredicate"):
            cls = self._one(atom, "classPredicate")
            self.faults += self._profile.of(cls, concluded) if self._terms.kinds[cls] == Kind.BLANK else []
            return subject, _TYPE, self._terms[cls]
        value = self._slot(self._one(atom, "argument2"))
        kinds = self._terms.decode(self._asserted[v.TYPE].objects(atom))
        for kind, predicate in (("SameIndividualAtom", _SAME), ("DifferentIndividualsAtom", _DIFFERENT)):
            if f"<{v.SWRL}{kind}>" in kinds:
                return subject, predicate, value
        link = self._one(atom, "propertyPredicate")
        if self._terms.kinds[link] < Kind.BLANK:
            return subject, self._terms[link], value
        if len(inverse := self._asserted[v.INVERSE_OF].objects(link)) != 1:
            self._draft.refuse("one of its properties has no name")
        return value, self._terms[inverse[0]], subject

    def _builtin(self, iri: str, arguments: list[int]) -> None:
        name, slots, draft = iri.removeprefix(_SWRLB), list(map(self._slot, arguments)), self._draft
        if name in _FUNCTIONS and slots:
            draft.computations.append((slots[1:], _FUNCTIONS[name], slots[0]))
            return
        if name not in _TESTS or len(slots) != 2:
            shown = f"<{iri}>" if name == iri else f"swrlb:{name}"
            draft.refuse(f"kpreason has no built-in {shown}{f' of {len(slots)} arguments' * (name in _TESTS)}")
        constants = np.setdiff1d(arguments, list(self._variables)).astype(np.int64)
        if _TESTS[name] in ORDERINGS and not BUILTINS["swrlb:lessThanOrEqual"](self._terms, constants, constants).all():
            draft.refuse("only numbers, dates, times, durations and strings have an order")
        if name == "matches" and arguments[1] in constants:
            try:
                BUILTINS["string:matches"](self._terms, ints(arguments[1:]), ints(arguments[1:]))
            except InputError:
                draft.refuse(f"the regular expression {slots[1]} is not valid, or looks around or back")
        draft.tests.append((slots[0], _TESTS[name], slots[1]))

    def _data_range(self, data_range: int, value: int) -> None:
        datatype = next(iter(self._all(data_range, "onDatatype", v.OWL)), data_range)
        if self._terms.value(datatype) not in KNOWN_DATATYPES:
            self._draft.refuse("its data range is no datatype of XML Schema, with or without bounds")
        self._draft.tests.append((self._slot(value), "kp:within", self._terms[datatype]))
        for facet in (item for head in self._all(data_range, "withRestrictions", v.OWL) for item in self._items(head)):
            bounds = [(test, bound) for name, test in BOUNDS.items() for bound in self._all(facet, name, v.XSD)]
            if len(bounds) != 1:
                self._draft.refuse("its data range has a facet that is no bound")
            self._builtin(bounds[0][0].replace("swrlb:", _SWRLB), [value, bounds[0][1]])

    def _unify(self) -> None:
        """The engine gives the names of one individual one id, so a condition sameAs(?x, ?y) makes ?x stand for ?y."""
        draft = self._draft
        while same := next((atom for atom in draft.body if atom[1] == _SAME and "?" in atom[0][0] + atom[2][0]), None):
            draft.body.remove(same)
            old, new = sorted(same[::2], key=lambda slot: not slot.startswith("?"))
            for atoms in (draft.body, draft.head, draft.tests):
                atoms[:] = [(new if s == old else s, p, new if o == old else o) for s, p, o in atoms]


def _ways_to_differ(x: str, y: str) -> list[list[Text]]:
    group, members = f"?group {x} {y}", f"?members {x} {y}"
    listed = [(members, v.FIXED_TERMS[v.LIST_MEMBER], one) for one in (x, y)] + [
        (group, _TYPE, f"<{v.OWL}AllDifferent>")
    ]
    in_groups = [[(group, f"<{v.OWL}{link}>", members), *listed] for link in ("members", "distinctMembers")]
    return [[(x, _DIFFERENT, y)], [(y, _DIFFERENT, x)], *in_groups]
