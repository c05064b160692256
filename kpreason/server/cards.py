"""One item of a queue, with all that a curator needs to decide it."""

from dataclasses import asdict
from typing import Any

import numpy as np

from kpreason.curation import likeness
from kpreason.curation.groups import SHOWN
from kpreason.curation.overview import examples_of, facts_of
from kpreason.curation.verdicts import Row, in_question
from kpreason.explain.explainer import Explainer
from kpreason.model import vocabulary as v
from kpreason.model.arrays import Floats, Ints, ints
from kpreason.model.errors import RequestError
from kpreason.model.facts import Triple
from kpreason.model.tables import count
from kpreason.model.terms import as_term
from kpreason.predict.guesses import Guesses
from kpreason.runs.run import Run
from kpreason.server.queues import Case, Cases, terms_of

_FACTS = 12
_OPEN = ("predicted", "not predicted")


def card(cases: Cases, run: Run, view: str, key: str) -> dict[str, Any]:
    """The key is an individual, a property and a value. For a group or a gap, any member will do."""
    if len(parts := key.split(" ", 2)) != 3:
        raise RequestError("The item must be an individual, a property and a value, with spaces between them.", 400)
    x = int(run.names.individuals([as_term(parts[0])])[0])
    p, c = run.terms.find(map(as_term, parts[1:])).tolist()
    if view in ("predictions", "audit"):
        return _prediction(run, in_question(run, Row(*map(as_term, parts))))
    found = (
        case for case in cases.of(run, view, renew=False) if (case.predicate, case.cls) == (p, c) and x in case.members
    )
    if (case := next(found, None)) is None:
        return {"closed": "This is not in the queue now: it has a verdict, or the model has changed its view."}
    if view == "suspects":
        return _suspect(run, case)
    if view == "groups" and len(case.members) == 1:
        return _prediction(run, (x, p, c))
    return _group(run, case, is_gap=view == "gaps")


def _weighed(run: Run, ids: Ints, confidences: Floats) -> list[dict[str, Any]]:
    return [one | {"confidence": round(p, 3)} for one, p in zip(terms_of(run, ids), confidences.tolist(), strict=True)]


def _single(run: Run, triple: Triple, others: Ints, confidences: Floats) -> dict[str, Any]:
    (facts, total), (member, property, cls) = facts_of(run, triple[0], _FACTS), terms_of(run, ints(triple))
    return {
        "members": [member],
        "property": property,
        "class": cls,
        "alternatives": _weighed(run, others, confidences),
        "facts": list(map(asdict, facts)),
        "total": total,
        "examples": list(map(asdict, examples_of(run, *triple))),
    }


def _prediction(run: Run, triple: Triple) -> dict[str, Any]:
    explanation, (x, p, c) = Explainer(run).explain(triple), triple
    same = run.closure.aliases.representative(ints([x]))
    content = _single(run, triple, *likeness.rivals(likeness.model_of(run.models(p), same, c), same, c))
    content |= {"summary" if explanation.status in _OPEN else "closed": explanation.summary}
    return content | {"clues": list(map(asdict, explanation.clues))}


def _suspect(run: Run, case: Case) -> dict[str, Any]:
    triple = int(case.members[0]), case.predicate, case.cls
    content = _single(run, triple, ints([case.instead]), np.array([case.instead_confidence]))
    doubt, instead = min(case.confidence, 0.99), content["alternatives"][0]["name"]
    return content | {
        "summary": f"The data says so, but that is wrong with a chance of {doubt:.0%}. It looks like a {instead}."
    }


def _group(run: Run, case: Case, *, is_gap: bool) -> dict[str, Any]:
    model = likeness.model_of(run.models(case.predicate), case.members, case.cls)
    members = likeness.least_typical_first(model, case.members, SHOWN)
    property, cls = terms_of(run, ints([case.predicate, case.cls]))
    if is_gap:
        kind = "individual" if case.cls == v.THING else f"{cls['name']} individual"
        return {
            "members": terms_of(run, members),
            "property": property,
            "parent": cls,
            "shared": case.shared,
            "summary": f"{count(len(members), kind)} that are alike, and fit none of the classes that have members.",
        }
    confidences = run.published.get(case.predicate, Guesses()).value_of(members, case.cls)
    wrong = f"about {expected}" if (expected := round(float((1 - confidences).sum()))) else "less than one"
    return {
        "members": _weighed(run, members, confidences),
        "property": property,
        "class": cls,
        "alternatives": _weighed(run, *likeness.rivals(model, members, case.cls)),
        "shared": likeness.shared(run, model, members),
        "summary": f"One verdict covers all that are ticked. The model expects {wrong} of them to be wrong.",
        "examples": list(map(asdict, examples_of(run, int(members[-1]), case.predicate, case.cls))),
    }
