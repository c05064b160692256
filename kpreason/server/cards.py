"""One item of a queue, with all that a curator needs to decide it: members, a property and values."""

from dataclasses import asdict

import numpy as np

from kpreason.compute.arrays import Ints, ints
from kpreason.curation import groups, likeness, listing
from kpreason.curation.overview import examples_of, facts_of
from kpreason.curation.verdicts import Row, in_question
from kpreason.explain.clues import Clues, main_evidence
from kpreason.explain.explainer import Explainer
from kpreason.model import vocabulary as v
from kpreason.model.errors import RequestError
from kpreason.model.facts import Triple
from kpreason.model.naming import with_article
from kpreason.model.tables import count
from kpreason.model.terms import as_term
from kpreason.predict.guesses import Guesses
from kpreason.runs.entailment import is_known, is_ruled_out
from kpreason.runs.run import Run
from kpreason.runs.tallies import Tally
from kpreason.server.queues import Case, Cases, Content, Given, filters, name_values, terms_of, values_of

_FACTS, _SUGGESTIONS = 12, 5
GONE = "The model does not list this now."


def triple_in(given: Given) -> list[str]:
    if len(parts := given.get("item", "").split(" ", 2)) != 3:
        raise RequestError("The item must be an individual, a property and a value, with spaces between them.", 400)
    return parts


def card(cases: Cases, run: Run, view: str, given: Given) -> Content:
    """The item is an individual, a property and a value. For a group or a gap, any member will do.

    One that is `closed` takes no verdict. One that is `gone` is not in the queue, but has had no verdict either.
    A card does not wait for the cases of a new model. It then claims no revision, and so is asked for again.
    """
    parts = triple_in(given)
    if view in ("predictions", "audit"):
        triple = in_question(run, Row(*map(as_term, parts)))
        return prediction(run, triple) if view == "audit" else _record(run, triple, given)
    is_current = cases.are_current(run, view)
    return _case(run, cases.of(run, view, renew=False), view, parts, given) | ({} if is_current else {"revision": ""})


def _case(run: Run, cases: list[Case], view: str, parts: list[str], given: Given) -> Content:
    x, (p, c) = int(run.lookup.individuals([as_term(parts[0])])[0]), run.terms.find(map(as_term, parts[1:])).tolist()
    found = [case for case in cases if (case.predicate, case.cls) == (p, c)]
    for case in groups.chosen(run, found, (), filters(given, view)[1] * (view != "gaps")):
        if x in case.members and view == "suspects":
            return _suspect(run, case)
        if x in case.members and view == "groups" and len(case.members) == 1:
            return _record(run, (x, p, c), given)
        if x in case.members:
            return _group(run, case, is_gap=view == "gaps")
    if min(p, c) >= 0 and (x, p, c) in run.dataset.verdicts.triples:
        return {"closed": f"This has a verdict now. {Explainer(run).explain((x, p, c)).summary}"}
    return {"gone": GONE}


def _about(run: Run, members: Ints, p: int, cls: int, confidence: float) -> Content:
    others, confidences = likeness.rivals(run, p, members, cls)
    value, *alternatives = values_of(run, p, np.append(cls, others), [confidence, *confidences.tolist()])
    *named, property = terms_of(run, np.append(members, p))
    examples = list(map(asdict, examples_of(run, int(members[-1]), p, cls)))
    name_values(run, [example["individual"] for example in examples], p)
    about = {"members": named, "property": property, "values": [value]}
    return about | {"alternatives": alternatives, "examples": examples}


def single(run: Run, triple: Triple, confidence: float) -> Content:
    (x, p, c), (facts, total) = triple, facts_of(run, triple[0], _FACTS, with_values=True)
    shown = list(map(asdict, facts))
    name_values(run, [fact["value"] for fact in shown])
    return _about(run, ints([x]), p, c, confidence) | {"facts": shown, "total": total}


def prediction(run: Run, triple: Triple) -> Content:
    explanation, (x, p, c) = Explainer(run).explain(triple), triple
    pair = run, p, ints([x]), ints([c])
    is_open = explanation.confidence or not (is_known(*pair)[0] or is_ruled_out(*pair)[0])  # as an audit counts
    words = {"summary" if is_open else "closed": explanation.summary, "clues": list(map(asdict, explanation.clues))}
    words |= {"gone": GONE} if is_open and not explanation.confidence else {}
    words["doubts"] = list(map(asdict, explanation.doubts))
    words["verdicts"] = list(map(asdict, explanation.answers))
    return single(run, triple, explanation.confidence or 0) | words


def _record(run: Run, triple: Triple, given: Given) -> Content:
    """Where several values are usual: the listed ones ticked, and the next best to tick.

    An undecided value that is listed no more gives way to those that are.
    """
    (x, p, c), (classes, least), text = triple, filters(given), run.terms.__getitem__
    found = listing.select(run, classes, [text(x)], least, property=text(p)).in_text_order(run)
    listed = found.classes[np.argsort(-found.confidences, kind="stable")].tolist()
    if triple in run.dataset.verdicts.triples or not listed:
        return prediction(run, triple)
    c = c if c in listed else listed[0]
    content, ticked = prediction(run, (x, p, c)), dict.fromkeys([c, *listed], 0.0)
    model, published = likeness.model_of(run, p, ints([x]), c), run.published.get(p, Guesses())
    is_single = not model or (model.is_exclusive and run.target(p).is_typing) or np.diff(model.known.indptr).max() < 2
    if is_single and len(ticked) == 1:
        return content
    others, scores = likeness.rivals(run, p, ints([x]), c, _SUGGESTIONS)
    offered = ticked | dict(zip(others.tolist(), scores.tolist(), strict=True))
    ids = ints(list(offered))
    confidences = np.where((sure := published.value_of(x, ids)) > 0, sure, list(offered.values())).tolist()
    reasons = main_evidence(run, ints([(x, p, cls) for cls in offered]).reshape(-1, 3))
    rows = zip(values_of(run, p, ids, confidences), reasons, offered, strict=True)
    values = [value | {"reason": reason, "is_offer": cls not in ticked} for value, reason, cls in rows]
    return content | {"values": values, "alternatives": [], "is_record": True}


def _suspect(run: Run, case: Case) -> Content:
    content = single(run, (int(case.members[0]), case.predicate, case.cls), case.confidence)
    (instead,) = values_of(run, case.predicate, ints([case.instead]), [case.instead_confidence])
    looks = f"looks like {with_article(instead['name'])}" if case.predicate == v.TYPE else f"suits {instead['name']}"
    summary = f"The data says so, but that is wrong with a chance of {min(case.confidence, 0.99):.0%}. It {looks}."
    x, p, other = int(case.members[0]), case.predicate, int(ints([case.instead])[0])
    clues = [
        asdict(clue) for own in Tally.all_of(run, p, case.cls)[:1] for clue in Clues(run, own, (x, p, case.cls)).facts()
    ]
    rivals = [clue for own in Tally.all_of(run, p, other)[:1] for clue in Clues(run, own, (x, p, other)).facts()]
    clues += [asdict(clue) | {"effect": -clue.effect} for clue in rivals if clue.effect > 0]
    return content | {"alternatives": [instead], "summary": summary, "clues": clues}


def _group(run: Run, case: Case, *, is_gap: bool) -> Content:
    p, cls = case.predicate, case.cls
    members = likeness.least_typical_first(likeness.model_of(run, p, case.members, cls), case.members, groups.SHOWN)
    content = _about(run, members, p, cls, case.confidence)
    if is_gap:
        summary = f"{count(len(members), 'individual')} that are alike, and fit none of the classes that have members."
        return content | {"alternatives": [], "examples": [], "shared": case.shared, "summary": summary}
    confidences = dict(zip(case.members.tolist(), case.confidences.tolist(), strict=True))
    for member, x in zip(content["members"], members.tolist(), strict=True):
        member["confidence"] = confidences[x]
    wrong = f"about {expected}" if (expected := round(float((1 - case.confidences).sum()))) else "less than one"
    summary = f"One verdict covers all that are ticked. The model expects {wrong} of them to be wrong."
    return content | {"shared": likeness.shared(run, [(members, p, cls)])[0], "summary": summary}
