"""Predictions as a spreadsheet, with what a reviewer needs to judge each."""

import csv
import io
from collections.abc import Sequence

import numpy as np

from kpreason.compute.arrays import Ints, distinct, groups, ranges_of
from kpreason.curation.asking import Question
from kpreason.curation.listing import Prediction, is_most_specific, superclasses
from kpreason.explain.clues import main_evidence
from kpreason.model import vocabulary as v
from kpreason.model.facts import Relation
from kpreason.model.tables import no_formula
from kpreason.model.terms import Kind
from kpreason.predict.guesses import Guesses
from kpreason.runs.run import Run

DATA_COLUMNS = ("individual", "label", "class", "class_label", "confidence", "present_type")  # any may look like a mark
_COLUMNS = (*DATA_COLUMNS, "runner_up", "evidence", "property", "verdict")


def as_csv(run: Run, predictions: Sequence[Prediction | Question]) -> str:
    """A question with no guess has an empty class, for the reviewer to fill in."""
    named = [(p.individual, p.property, p.cls or v.OWL + "Thing") for p in predictions]
    asked = [f"stands for {p.stands_for:,}; {p.reason}" for p in predictions if isinstance(p, Question)]
    triples = run.terms.of_values(name for own in named for name in own).reshape(-1, 3)
    evidence, (individuals, properties, classes) = asked or main_evidence(run, triples), triples.T
    present, runners_up = np.empty((2, len(predictions)), object)
    for p, rows in groups(properties):
        supers = superclasses(run, p)
        present[rows] = _present_types(run, p, individuals[rows], supers)
        runners_up[rows] = _runners_up(run, p, individuals[rows], classes[rows], supers)
    columns = (
        [p.individual for p in predictions],
        run.names.short(individuals),
        [p.cls or "" for p in predictions],
        [name * bool(p.cls) for p, name in zip(predictions, run.names.short(classes), strict=True)],
        [str(p.confidence) for p in predictions],
        present,
        runners_up,
        evidence,
        [p.property for p in predictions],
    )
    output = io.StringIO()
    csv.writer(output).writerows([_COLUMNS, *([*map(no_formula, row), ""] for row in zip(*columns, strict=True))])
    return output.getvalue()


def _present_types(run: Run, p: int, individuals: Ints, supers: Relation) -> list[str]:
    """The most specific types and values of the property that are asserted or deduced."""
    found: list[set[str]] = [set() for _ in individuals]
    for q, above in {p: supers, **({} if p == v.TYPE else {v.TYPE: superclasses(run, v.TYPE)})}.items():
        types = (run.dataset.asserted[q] | run.dataset[v.INFERRED][q]).about(distinct(individuals))
        types = Relation(types.pairs[np.isin(run.terms.kinds[types.columns[1]], (Kind.IRI, Kind.LITERAL))])
        rows, classes = Relation(types.pairs[is_most_specific(run, q, above, types)]).follow(individuals)
        for row, name in zip(rows.tolist(), run.names.apart(classes), strict=True):
            found[row].add(name)
    return ["; ".join(sorted(names)) for names in found]


def _runners_up(run: Run, p: int, individuals: Ints, classes: Ints, supers: Relation) -> list[str]:
    """The best other class that is published for the individual, superclasses aside."""
    guesses = run.published.get(p, Guesses())
    rows, others = Relation(guesses.pairs).follow(individuals)
    is_rival = (others != classes[rows]) & ~supers.holds(classes[rows], others)
    rows, others = rows[is_rival], others[is_rival]
    values = guesses.value_of(individuals[rows], others).tolist()
    depths = ranges_of(supers.pairs, others)[1].tolist()  # of two equally likely classes, the narrower says more
    found = [""] * len(individuals)
    for value, _, name, row in sorted(zip(values, depths, run.names.apart(others), rows.tolist(), strict=True)):
        found[row] = f"{name} ({value:g})"
    return found
