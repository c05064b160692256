"""One item of a queue, with all that a curator needs to decide it."""

from dataclasses import asdict
from typing import Any

import numpy as np

from kpreason.curation import likeness
from kpreason.curation.groups import SHOWN
from kpreason.curation.overview import examples_of, facts_of, named
from kpreason.explain.explainer import Explainer
from kpreason.model import vocabulary as v
from kpreason.model.arrays import Floats, Ints, concat, ints
from kpreason.model.errors import RequestError
from kpreason.model.tables import count
from kpreason.predict.reification import published
from kpreason.runs.names import Names
from kpreason.runs.phrases import Phrases
from kpreason.runs.pipeline import Pipeline
from kpreason.server.editions import Edition, Editions
from kpreason.server.queues import Case, cases

_FACTS = 12
_OPEN = ("predicted", "not predicted")


def card(editions: Editions, edition: Edition, view: str, key: str) -> dict[str, Any]:
    """The key is an individual and a class. For a group or a gap, any member will do."""
    pipeline, names = edition.pipeline, Names(edition.pipeline.connection)
    individual, _, cls = key.partition(" ")
    if not cls:
        raise RequestError("The item must be an individual and a class, with a space between them.", 400)
    x = names.individuals([individual])
    c = int(pipeline.connection.terms.find([pipeline.connection.expand(cls)])[0])
    if view in ("predictions", "audit"):
        return _prediction(pipeline, individual, cls, x, c)
    found = (case for case in cases(editions, edition, view, renew=False) if case.cls == c and x[0] in case.members)
    if (case := next(found, None)) is None:
        return {"closed": "This is not in the queue now: it has a verdict, or the model has changed its view."}
    if view == "suspects":
        return _suspect(pipeline, case)
    if view == "groups" and len(case.members) == 1:
        return _prediction(pipeline, individual, cls, x, c)
    return _group(pipeline, case, is_gap=view == "gaps")


def _weighed(pipeline: Pipeline, ids: Ints, confidences: Floats) -> list[dict[str, Any]]:
    rows = zip(named(pipeline, ids), confidences.tolist(), strict=True)
    return [{"iri": one.iri, "name": one.name, "confidence": round(p, 3)} for one, p in rows]


def _single(pipeline: Pipeline, x: Ints, c: int, others: Ints, confidences: Floats) -> dict[str, Any]:
    facts, total = facts_of(pipeline, int(x[0]), _FACTS)
    member, cls, *alternatives = _weighed(pipeline, concat([x, ints([c]), others]), np.r_[0, 0, confidences])
    return {
        "members": [member],
        "class": cls,
        "alternatives": alternatives,
        "facts": list(map(asdict, facts)),
        "total": total,
        "examples": list(map(asdict, examples_of(pipeline, int(x[0]), c))),
    }


def _prediction(pipeline: Pipeline, individual: str, cls: str, x: Ints, c: int) -> dict[str, Any]:
    explanation = Explainer(pipeline).explain(individual, cls)
    same = pipeline.closure().aliases.representative(x)
    content = _single(pipeline, x, c, *likeness.rivals(likeness.dossier_of(pipeline.dossiers(), same, c), same, c))
    content |= {"summary" if explanation.status in _OPEN else "closed": explanation.summary}
    return content | {"clues": list(map(asdict, explanation.clues))}


def _suspect(pipeline: Pipeline, case: Case) -> dict[str, Any]:
    assert case.instead is not None
    content = _single(pipeline, case.members, case.cls, ints([case.instead]), np.array([case.instead_confidence]))
    doubt, instead = min(case.confidence, 0.99), content["alternatives"][0]["name"]
    return content | {
        "summary": f"The data says so, but that is wrong with a chance of {doubt:.0%}. It looks like a {instead}."
    }


def _group(pipeline: Pipeline, case: Case, *, is_gap: bool) -> dict[str, Any]:
    connection, dossier = pipeline.connection, likeness.dossier_of(pipeline.dossiers(), case.members, case.cls)
    members = likeness.least_typical_first(dossier, case.members, SHOWN)
    (cls,) = _weighed(pipeline, ints([case.cls]), np.zeros(1))
    if is_gap:
        kind = "individual" if case.cls == v.THING else f"{cls['name']} individual"
        return {
            "members": _weighed(pipeline, members, np.zeros(len(members))),
            "parent": cls,
            "shared": case.shared,
            "summary": f"{count(len(members), kind)} that are alike, and fit none of the classes that have members.",
        }
    confidences = published(connection.dataset[v.PREDICTED], connection.terms).value_of(members, case.cls)
    wrong = f"about {expected}" if (expected := round(float((1 - confidences).sum()))) else "less than one"
    return {
        "members": _weighed(pipeline, members, confidences),
        "class": cls,
        "alternatives": _weighed(pipeline, *likeness.rivals(dossier, members, case.cls)),
        "shared": likeness.shared(dossier, members, Phrases(connection)),
        "summary": f"One verdict covers all that are ticked. The model expects {wrong} of them to be wrong.",
        "examples": list(map(asdict, examples_of(pipeline, int(members[-1]), case.cls))),
    }
