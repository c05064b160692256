"""Episodes: runs of the predictor on real graphs, with the account of each guess and whether it was true."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from benchmarks.cases import UNFAIR, VARIED, Case, public
from benchmarks.tasks import task_names
from kpreason.compute.arrays import NONE, Mask, concat, distinct
from kpreason.learn.workers import workers
from kpreason.model import vocabulary as v
from kpreason.model.facts import Facts, Relation
from kpreason.predict.confidence import Accounts
from kpreason.predict.predictor import fit

WEIGHTS = {"natural": 8.0, "given": 1.0, "whole": 1.0, "names": 0.7, **dict.fromkeys(UNFAIR[1:], 0.7)}
WEIGHTS |= {"broad": 0.4, "only child": 0.4, "single": 0.3, "none": 0.7}
"""Of one episode in each situation. The natural tasks weigh more than all others together."""
_NAMED = ("aifb-publications", "banking77", "brick-campus", "brick-soda", "dbpedia", "museum", "products")
"""Graphs whose classes have names that mean something."""
_WHOLE = ("aifb-publications", "brick-campus", "brick-soda", "mondial")
_OF_TWO_CLASSES = ("mondial", "mutag")
"""With a class hidden, nothing would be left to learn."""
_SYNTHETIC = ("minesweeper",)
_MOST_ROWS, _FEWEST_ROWS = 500, 30
"""Individuals that are taken from an episode; and under how many it counts for less."""


@dataclass(frozen=True)
class Episode:
    graph: str
    situation: str
    accounts: Accounts
    is_true: Mask
    weights: np.ndarray
    """For each pair. It is 0 where the truth is not known, or an earlier question has the class."""


def planned() -> list[tuple[str, str]]:
    found = [(name, "natural") for name in task_names("natural") if not name.endswith("-zero")]
    found += [(name, "given") for name in task_names() if name not in _SYNTHETIC]
    for name in VARIED:
        found += [(name, own) for own in ("few", "noisy", "popular", "skewed")]
        found += [(name, own) for own in ("unseen", "broad", "only child", "single") if name not in _OF_TWO_CLASSES]
    found += [(name, "none") for name in (*_NAMED, "brick-zero", "wordnet-zero") if name != "museum"]
    return found + [(name, "names") for name in _NAMED] + [(name, "whole") for name in _WHOLE]


def _case(name: str, situation: str) -> Case:
    case = public(name)
    if situation == "none":
        declared = Facts.of(case.classes, v.TYPE, v.CLASS)
        return replace(case, facts=case.facts | declared, known=Relation(NONE))
    if situation in ("natural", "given", "whole"):
        return replace(case, known=case.truth) if situation == "whole" else case
    return case.split(situation, np.random.default_rng([*name.encode(), *situation.encode()]))


def record(name: str, situation: str) -> Episode:
    case, random = _case(name, situation), np.random.default_rng(0)
    public.cache_clear()
    knowledge, _ = case.knowledge()
    with workers() as pool:
        models = fit(knowledge, pool)
    taxonomy = knowledge.taxonomy
    truth = Relation.of(*map(taxonomy.closure.aliases.representative, case.truth.columns))
    truth |= Relation(NONE) if case.target.is_placing else truth.then(taxonomy.supers)

    asked = distinct(concat([model.individuals[model.accounts.rows] for model in models]))
    if not case.target.is_typing:  # nobody has said that a list of subjects is complete
        asked = np.setdiff1d(asked, case.known.columns[0])
    asked = random.permutation(case.terms.ordered(np.setdiff1d(asked, case.unknown)))[:_MOST_ROWS]
    parts, is_true, is_counted, answered = [], [], [], NONE
    for number, model in enumerate(models):
        own = model.accounts[np.isin(model.individuals[model.accounts.rows], asked)]
        individuals, classes = model.individuals[own.rows], model.classes[own.columns]
        parts.append(replace(own, rows=np.unique(own.rows, return_inverse=True)[1] + number * _MOST_ROWS))
        is_true.append(truth.holds(individuals, classes))
        is_counted.append(np.isin(classes, case.classes) & ~np.isin(classes, answered))
        answered = concat([answered, model.classes])
    weights = np.concatenate(is_counted) * WEIGHTS[situation] / max(len(asked), _FEWEST_ROWS)
    return Episode(name, situation, Accounts.joined(parts), np.concatenate(is_true), weights)
