"""Reading rules from N3 files, in named passes: parse, classify, check for safety, code."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from importlib import resources
from typing import Any

import pyoxigraph as ox

from kpreason.model import vocabulary as v
from kpreason.model.errors import InputError
from kpreason.model.terms import Terms
from kpreason.reasoning.arithmetic import FUNCTIONS, as_stored
from kpreason.reasoning.builtins import BUILTINS
from kpreason.reasoning.drafts import Draft, Text, coded
from kpreason.reasoning.rules import Rule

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


def shipped_rules(reasoner: str, terms: Terms) -> list[Rule]:
    return [replace(rule, is_shipped=True) for rule in coded(_shipped(reasoner), terms)]


def read_rules(text: str, file: str, terms: Terms) -> list[Rule]:
    return coded(_drafts(_parse(text, file), file), terms)


@cache
def _shipped(reasoner: str) -> list[Draft]:
    folder = resources.files("kpreason") / "rules"
    files = sorted((folder / reasoner).iterdir(), key=str) if reasoner == "owl2rl" else [folder / f"{reasoner}.n3"]
    return [draft for file in files for draft in _drafts(_parse_shipped(file.read_text("utf-8")), file.name)]


def _drafts(statements: list[tuple[Any, Any, Any]], file: str) -> list[Draft]:
    """A rule is named by its rdfs:label, or by its number in the file. Plain triples are facts that always hold."""
    facts = Draft(f"a fact in {file}", file)
    labels = {
        s.identifier: str(getattr(o, "value", o))
        for s, p, o in statements
        if _is_formula(s) and _text(p, facts) == _LABEL
    }
    drafts: list[Draft] = []
    for s, p, o in statements:
        if _text(p, facts) in (_IMPLIES, _IMPLIED_BY):
            label = labels.get(getattr(s, "identifier", None))
            place = f"{file}, rule {label or len(drafts) + 1}"
            body, head = (s, o) if _text(p, facts) == _IMPLIES else (o, s)
            drafts.append(_classify(Draft(label or place, place), body, head))
        elif not _is_formula(s):
            facts.head.append((_text(s, facts), _text(p, facts), _text(o, facts)))
    drafts += [facts] if facts.head else []
    for draft in drafts:
        draft.check_safety()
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


def _text(node: Any, draft: Draft) -> str:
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
                return as_stored([ox.Literal(str(node), datatype=datatype, language=node.language)])[0]
    except (ValueError, TypeError) as error:
        draft.refuse(f"{str(node)!r} is not a valid term: {error}")
    return draft.refuse("a formula { ... } cannot stand here")


def _builtin(predicate: str) -> str | None:
    if found := re.fullmatch(f"<{_SWAP}(.*)#(.*)>", predicate):
        return f"{found[1]}:{found[2]}"
    is_ours = predicate.startswith(f"<{v.KP}") and predicate != v.FIXED_TERMS[v.NOT_A]
    return f"kp:{predicate[len(v.KP) + 1 : -1]}" if is_ours else None


def _atoms(formula: Any, draft: Draft) -> Iterator[Text]:
    return ((_text(s, draft), _text(p, draft), _text(o, draft)) for s, p, o in formula)


def _classify(draft: Draft, body: Any, head: Any) -> Draft:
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
        elif builtin in FUNCTIONS:
            draft.computations.append(([subject], builtin, _text(o, draft)))
        else:
            known = ", ".join(
                name for name in [*BUILTINS, *FUNCTIONS, "list:in"] if not name.startswith(("kp", "swrl"))
            )
            draft.refuse(f"unknown built-in {builtin}. These are known: {known}")
    if _is_formula(head):
        draft.head = sorted(_atoms(head, draft))
        if not draft.head:
            draft.refuse("the rule concludes nothing")
    for _, predicate, _ in draft.head + (draft.loop[1] if draft.loop else []):
        if builtin := _builtin(predicate):
            draft.refuse(f"the built-in {builtin} cannot stand there")
    for left, builtin, right in draft.tests:
        if left.startswith("?_") or right.startswith("?_"):
            draft.refuse(f"{builtin} compares two variables or constants, not lists or blank nodes")
    draft.computations = [(_arguments(slot, draft), name, to) for (slot,), name, to in draft.computations]
    for unordered in (draft.body, draft.tests, draft.computations):
        unordered.sort()  # rdflib's order follows the hash seed
    return draft


def _arguments(subject: str, draft: Draft) -> list[str]:
    """rdflib turns ( ... ) into a chain of blank nodes, which is taken out of the body here."""
    found: list[str] = []
    while subject.startswith("?_") and len(cell := sorted(atom for atom in draft.body if atom[0] == subject)) == 2:
        (_, first, item), (_, rest, following) = cell
        if (first, rest) != (v.FIXED_TERMS[v.FIRST], v.FIXED_TERMS[v.REST]):
            break
        draft.body = [atom for atom in draft.body if atom not in cell]
        found, subject = [*found, item], following
    return found or [subject]
