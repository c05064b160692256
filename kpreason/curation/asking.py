"""The questions whose answers would settle most, as a curator reads them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from kpreason.compute.arrays import ints
from kpreason.compute.matrices import values_at
from kpreason.curation.gaps import shared_facts
from kpreason.model import vocabulary as v
from kpreason.predict.asking import Asked, in_order
from kpreason.predict.crowds import PLAUSIBLE, Standing
from kpreason.runs.run import Run
from kpreason.runs.traits import names_of

_LEAST_RIVAL = 0.1


@dataclass(frozen=True)
class Question:
    individual: str
    property: str
    cls: str | None
    """The guess, if there is one."""
    confidence: float
    stands_for: int
    """The individuals that its answer moves, itself included."""
    reason: str
    """Why the graph cannot tell."""
    individual_label: str = ""
    class_label: str = ""


def guess(asked: Asked) -> tuple[int, float]:
    """The class and its confidence; owl:Thing if none is plausible."""
    if (model := asked.crowd.model) is None:
        return v.THING, 0.0
    rows = model.rows_of(ints([asked.individual]))
    column = int(model.confidences[rows].argmax())
    if values_at(model.confidences, rows, ints([column]))[0] < PLAUSIBLE:
        column = Standing.of(model.accounts[model.accounts.rows == rows[0]], model.is_candidate).columns[rows[0]]
    confidence = round(float(model.confidences[rows[0], column]), 3)
    return (int(model.classes[column]), confidence) if column >= 0 else (v.THING, 0.0)


def questions(run: Run, limit: int | None) -> list[Question]:
    run.require_model()
    found = list(islice(in_order(run.crowds, len(run.terms)), limit))
    guesses, value, shared = list(map(guess, found)), run.terms.value, dict[int, Sequence[str]]()
    labels = run.names.labels(ints([*(asked.individual for asked in found), *(cls for cls, _ in guesses)]))
    return [
        Question(
            value(asked.individual),
            value(asked.crowd.predicate),
            None if cls == v.THING else value(cls),
            confidence,
            asked.crowd.size,
            reason(run, asked, cls, shared),
            labels[place],
            labels[len(found) + place] * (cls != v.THING),
        )
        for place, (asked, (cls, confidence)) in enumerate(zip(found, guesses, strict=True))
    ]


def reason(run: Run, asked: Asked, cls: int, shared: dict[int, Sequence[str]]) -> str:
    """`shared` keeps what has been found of each crowd."""
    from kpreason.explain.account import Account

    crowd, model = asked.crowd, asked.crowd.model
    if model is None or cls == v.THING:
        if id(crowd) not in shared:
            shared[id(crowd)] = shared_facts(run, crowd.predicate, crowd.members) if crowd.size > 1 else []
        why = "it shares no property with any example" if model is None else "no class fits it, by examples or by name"
        return why + "".join(f"; {fact}" for fact in shared[id(crowd)][:2])
    row, column = int(model.rows_of(ints([asked.individual]))[0]), int((model.classes == cls).argmax())
    if not model.scorer.census.sizes[column]:
        return f"{names_of(run, [run.terms[cls]])[0]} has no example, so only its name speaks for it"
    account = Account(run, crowd.predicate, model, row, column)
    if crowd.sort != "guess" and account.lacking():
        return account.lacking()
    others = model.confidences[[row]].toarray()[0] * (model.classes != cls)
    if account.share < account.kind and others.max() >= _LEAST_RIVAL:
        return f"{names_of(run, [run.terms[model.classes[others.argmax()]]])[0]} fits it too, at {others.max():.2f}"
    doubts = [clue.text for clue in account.doubts()] if account.kind < account.share else []
    return doubts[0] if doubts else account.summary().removesuffix(".")
