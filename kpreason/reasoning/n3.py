"""Reading rules from N3 files, in named passes: parse, classify, check for safety, code."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import resources
from typing import Any, NoReturn, TypeAlias

import pyoxigraph as ox

from kpreason.model import vocabulary as v
from kpreason.model.errors import InputError
from kpreason.model.terms import Terms
from kpreason.reasoning.builtins import BUILTINS
from kpreason.reasoning.rules import Loop, Rule, Slot, Test, substitute

MAX_ATOMS = 64
_SWAP = "http://www.w3.org/2000/10/swap/"
_IMPLIES, _IMPLIED_BY = f"<{_SWAP}log#implies>", f"<{_SWAP}log#isImpliedBy>"
_LABEL = v.FIXED_TERMS[v.LABEL]
_VARIABLE = "urn:variable:"
_FALSE = str(ox.Literal(False))
_LOOPS = {"kp:forEach": False, "kp:inTurn": True}
_RELATIONS = {
    "kp:cell": v.LIST_CELL,
    "list:member": v.LIST_MEMBER,
    "kp:datatype": v.IS_DATATYPE,
    "kp:illTyped": v.ILL_TYPED,
}

Text: TypeAlias = tuple[str, str, str]
"""An atom whose terms are in N-Triples syntax, and whose variables start with "?"."""


@dataclass
class _Draft:
    name: str
    place: str
    body: list[Text] = field(default_factory=list)
    head: list[Text] = field(default_factory=list)
    tests: list[Text] = field(default_factory=list)
    loop: tuple[str, list[Text], bool] | None = None

    def refuse(self, reason: str) -> NoReturn:
        raise InputError(f"{self.place}: {reason}.")


def shipped_rules(reasoner: str, terms: Terms) -> list[Rule]:
    return [replace(rule, is_shipped=True) for rule in _coded(_shipped(reasoner), terms)]


def read_rules(text: str, file: str, terms: Terms) -> list[Rule]:
    return _coded(_drafts(_parse(text, file), file), terms)


@cache
def _shipped(reasoner: str) -> list[_Draft]:
    folder = resources.files("kpreason") / "rules"
    files = sorted((folder / reasoner).iterdir(), key=str) if reasoner == "owl2rl" else [folder / f"{reasoner}.n3"]
    return [draft for file in files for draft in _drafts(_parse_shipped(file.read_text("utf-8")), file.name)]


def _drafts(statements: list[tuple[Any, Any, Any]], file: str) -> list[_Draft]:
    """A rule is named by its rdfs:label, or by its number in the file. Plain triples are facts that always hold."""
    facts = _Draft(f"a fact in {file}", file)
    labels = {
        s.identifier: str(getattr(o, "value", o))
        for s, p, o in statements
        if _is_formula(s) and _text(p, facts) == _LABEL
    }
    drafts: list[_Draft] = []
    for s, p, o in statements:
        if _text(p, facts) in (_IMPLIES, _IMPLIED_BY):
            label = labels.get(getattr(s, "identifier", None))
            place = f"{file}, rule {label or len(drafts) + 1}"
            body, head = (s, o) if _text(p, facts) == _IMPLIES else (o, s)
            drafts.append(_classify(_Draft(label or place, place), body, head))
        elif not _is_formula(s):
            facts.head.append((_text(s, facts), _text(p, facts), _text(o, facts)))
    drafts += [facts] if facts.head else []
    for draft in drafts:
        _check_safety(draft)
    return drafts


def _parse(text: str, file: str) -> list[tuple[Any, Any, Any]]:
    """The outermost statements, in the order of the file."""
    import rdflib
    from rdflib.plugins.parsers.notation3 import BadSyntax, RDFSink, SinkParser

    statements: list[tuple[Any, Any, Any]] = []

    class Outermost(rdflib.Graph):
        def add(self, triple: Any) -> Any:
            statements.append(triple)

    logging.getLogger("rdflib.term").setLevel(logging.ERROR)  # bad terms get our own message
    try:
        declared = " ".join(f"@prefix {prefix}: <{iri}> ." for prefix, iri in v.PREFIXES.items())
        SinkParser(RDFSink(Outermost()), baseURI="file:///", turtle=False).loadBuf(f"{declared} {text}\n")
    except BadSyntax as error:
        raise InputError(f"{file}, line {error.lines + 1}: not valid N3: {error._why}.") from None
    except Exception as error:  # rdflib's parser fails on bad input in many ways
        raise InputError(f"{file}: not valid N3 ({type(error).__name__}: {error}).") from None
    return statements


class _Formula(list[tuple[Any, Any, Any]]):
    identifier = property(id)


def _parse_shipped(text: str) -> list[tuple[Any, Any, Any]]:
    """Importing rdflib takes longer than reasoning over a small graph. Oxigraph reads enough of N3 for our own rules,
    which have no blank node and no literal as a subject, once their variables are IRIs.
    """
    formulas: defaultdict[Any, _Formula] = defaultdict(_Formula)
    for quad in ox.parse(re.sub(r"\?(\w+)", rf"<{_VARIABLE}\1>", text), ox.RdfFormat.N3):
        s, p, o = (formulas[term] if isinstance(term, ox.BlankNode) else term for term in quad.triple)
        formulas[quad.graph_name].append((s, p, o))
    return formulas[ox.DefaultGraph()]


def _is_formula(node: Any) -> bool:
    return type(node).__name__ in ("QuotedGraph", "_Formula")


def _text(node: Any, draft: _Draft) -> str:
    if isinstance(node, ox.NamedNode | ox.Literal):
        return f"?{node.value.removeprefix(_VARIABLE)}" if node.value.startswith(_VARIABLE) else str(node)
    try:
        match type(node).__name__:
            case "Variable":
                return f"?{node}"
            case "BNode":
                return f"?_{node}"
            case "URIRef":
                return str(ox.NamedNode(str(node)))
            case "Literal":
                datatype = ox.NamedNode(str(node.datatype)) if node.datatype else None
                store = ox.Store()  # which spells the literal as the data's are spelled
                literal = ox.Literal(str(node), datatype=datatype, language=node.language)
                store.add(ox.Quad(ox.BlankNode(), ox.NamedNode(v.KP), literal))
                return str(next(iter(store)).object)
    except (ValueError, TypeError) as error:
        draft.refuse(f"{str(node)!r} is not a valid term: {error}")
    return draft.refuse("a formula { ... } cannot stand here")


def _builtin(predicate: str) -> str | None:
    if found := re.fullmatch(f"<{_SWAP}(.*)#(.*)>", predicate):
        return f"{found[1]}:{found[2]}"
    is_ours = predicate.startswith(f"<{v.KP}") and predicate != v.FIXED_TERMS[v.NOT_A]
    return f"kp:{predicate[len(v.KP) + 1 : -1]}" if is_ours else None


def _atoms(formula: Any, draft: _Draft) -> Iterator[Text]:
    return ((_text(s, draft), _text(p, draft), _text(o, draft)) for s, p, o in formula)


def _classify(draft: _Draft, body: Any, head: Any) -> _Draft:
    if not _is_formula(body) or not (_is_formula(head) or _text(head, draft) == _FALSE):
        draft.refuse("write a rule as { ... } => { ... } or { ... } => false")
    for s, p, o in body:
        subject, predicate = _text(s, draft), _text(p, draft)
        builtin = _builtin(predicate)
        if builtin in _LOOPS:
            atoms = sorted(_atoms(o, draft)) if _is_formula(o) else []
            if draft.loop or not atoms or (_LOOPS[builtin] and len(atoms) > 1) or not subject.startswith("?"):
                draft.refuse("a rule may have one ?list kp:forEach { triples } or one ?list kp:inTurn { triple }")
            draft.loop = subject, atoms, _LOOPS[builtin]
        elif builtin is None:
            draft.body.append((subject, predicate, _text(o, draft)))
        elif builtin == "list:in":
            draft.body.append((_text(o, draft), v.FIXED_TERMS[v.LIST_MEMBER], subject))
        elif builtin in _RELATIONS:
            draft.body.append((subject, v.FIXED_TERMS[_RELATIONS[builtin]], _text(o, draft)))
        elif builtin in BUILTINS:
            draft.tests.append((subject, builtin, _text(o, draft)))
        else:
            known = ", ".join(name for name in [*BUILTINS, "list:in"] if not name.startswith("kp:"))
            draft.refuse(f"unknown built-in {builtin}. These are known: {known}")
    if _is_formula(head):
        draft.head = sorted(_atoms(head, draft))
        if not draft.head:
            draft.refuse("the rule concludes nothing")
    draft.body.sort()  # rdflib's order follows the hash seed
    draft.tests.sort()
    return draft


def _check_safety(draft: _Draft) -> None:
    if len(draft.body) > MAX_ATOMS:
        draft.refuse(f"a rule may have {MAX_ATOMS} conditions at most")
    bound = {slot for atom in draft.body for slot in atom}
    if draft.loop:
        over, atoms, _ = draft.loop
        if over not in bound:
            draft.refuse(f"the rule is unsafe: no triple says which lists {over} stands for")
        bound |= {slot for atom in atoms for slot in atom} - {"?item"}
    for slot in sorted({slot for atom in draft.head + draft.tests for slot in atom if slot.startswith("?")} - bound):
        what = "a blank node or a list" if slot.startswith("?_") else slot
        draft.refuse(f"the rule is unsafe: {what} is used, but no triple on the left of => gives it a value")
    for _, predicate, _ in draft.head + (draft.loop[1] if draft.loop else []):
        if builtin := _builtin(predicate):
            draft.refuse(f"the built-in {builtin} cannot stand there")
    # rdflib turns ( ... ) into a chain of blank nodes, which would match only lists that are in the data.
    for left, builtin, right in draft.tests:
        if left.startswith("?_") or right.startswith("?_"):
            draft.refuse(f"{builtin} compares two variables or constants, not lists or blank nodes")


def _coded(drafts: list[_Draft], terms: Terms) -> list[Rule]:
    atoms = [atom for d in drafts for atom in d.body + d.head + (d.loop[1] if d.loop else [])]
    slots = {slot for atom in atoms for slot in atom} | {slot for d in drafts for t in d.tests for slot in t[::2]}
    constants = sorted(slot for slot in slots if not slot.startswith("?"))
    ids: dict[Slot, int] = dict(zip(constants, terms.encode(constants).tolist(), strict=True))

    def code(slot: Slot) -> Slot:
        return ids.get(slot, slot)

    return [
        Rule(
            d.name,
            substitute(d.body, code),
            substitute(d.head, code),
            tuple(Test(builtin, code(left), code(right)) for left, builtin, right in d.tests),
            d.loop and Loop(d.loop[0], substitute(d.loop[1], code), d.loop[2]),
        )
        for d in drafts
    ]
