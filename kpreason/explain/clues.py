"""What moved one score: a family's log-odds taken apart into features, and into typed individuals."""

from collections import defaultdict

import numpy as np

from kpreason.explain.dossier import Dossier
from kpreason.explain.findings import Clue
from kpreason.model.arrays import NONE, Floats, ints
from kpreason.model.matrices import row_sums
from kpreason.model.terms import abbreviate
from kpreason.propagation.graph import Graph
from kpreason.propagation.solver import propagate
from kpreason.runs.names import Names
from kpreason.store.connection import Connection

_FOR, _AGAINST = 7, 3
_PHRASES = {  # forward, and backward where it differs
    "has": ("has {step}", "is the {step} of something"),
    "count": ("has {thing} {step}", "is the {step} of {thing}"),
    "value": ("{step} {thing}", "is the {step} of {thing}"),
    "type": ("is a {thing}",),
    "linked type": ("its {step} is a {thing}", "is the {step} of a {thing}"),
    "word": ('its {step} has the word "{thing}"',),
    "number": ("its {step} is from {thing}",),
    "name": ('its IRI has the word "{thing}"',),
    "name form": ("its IRI {thing}",),
    "namesake": ("its IRI or text has words of the name {thing}",),
    "link": ("is linked to, or most like, {thing}",),
}


class Clues:
    """For one row, and one class against the strongest other class of its family."""

    def __init__(self, dossier: Dossier, row: int, column: int, connection: Connection) -> None:
        self._dossier, self._row, self._connection, self._names = dossier, row, connection, Names(connection)
        others = dossier.listed[row] != column
        self._contrast = np.zeros(dossier.labels.shape[1], np.float32)
        self._contrast[column] = 1
        self._contrast[dossier.listed[row][others][dossier.values[row][others].argmax()]] = -1
        self._duals = dossier.duals @ self._contrast if dossier.duals.shape[1] else None
        self._graph = Graph(dossier.root, dossier.links, NONE) if dossier.spread.shape[1] else None

    def _propagated(self, effects: Floats) -> Floats:
        """Parts of the difference between two propagated scores, scaled to the log-odds that it is worth."""
        own, rival = (max(float(self._dossier.spread[self._row] @ (self._contrast == s)), 0) + 0.02 for s in (1, -1))
        slope = np.log(own / rival) / (own - rival) if abs(own - rival) > 1e-6 else 1 / own
        return np.asarray(effects * slope * self._dossier.strengths[1])

    def features(self) -> list[Clue]:
        dossier, row = self._dossier, self._row
        effects: dict[tuple[str, str, str], float] = defaultdict(float)

        def note(columns: np.ndarray, values: Floats) -> None:
            keys = zip(
                *(texts.gather(columns) for texts in (dossier.kinds, dossier.steps, dossier.things)), strict=True
            )
            for key, value in zip(keys, values.tolist(), strict=True):
                effects[key] += value

        if self._duals is not None and len(dossier.kinds):
            own = dossier.features[[row]]
            note(own.indices, own.data * (dossier.features.T @ self._duals)[own.indices] * dossier.strengths[0])
        if self._graph is not None:
            lean = (dossier.spread @ self._contrast) / (self._graph.degrees[row] + 0.5)
            lean[row] = 0
            shared, linked = dossier.root[[row]], dossier.links[[row]]
            note(
                shared.indices + dossier.features.shape[1],
                self._propagated(shared.data * (dossier.root.T @ lean)[shared.indices]),
            )
            for other, value in zip(
                linked.indices, self._propagated(linked.data * lean[linked.indices]).tolist(), strict=True
            ):
                effects["link", "", dossier.individuals[int(other)]] += value
        if dossier.namesakes.shape[1]:
            for column in np.flatnonzero(self._contrast[: len(dossier.classes)]).tolist():
                effect = dossier.namesakes[row, column] * self._contrast[column] * dossier.strengths[2]
                effects["namesake", "", dossier.classes[column]] = float(effect)
        keys, values = list(effects), np.array(list(effects.values()))
        return [self._clue(*keys[place], float(values[place])) for place in _extremes(values)]

    def examples(self) -> list[Clue]:
        dossier, row = self._dossier, self._row
        effects = np.zeros(len(dossier.individuals))
        is_example = row_sums(dossier.labels) > 0
        if self._duals is not None:
            likeness = dossier.features @ dossier.features[[row]].toarray()[0]
            effects += self._duals * (likeness - likeness[is_example].mean()).clip(0) * dossier.strengths[0]
        if self._graph is not None:  # where a random walk from the row first meets a label
            start = (np.arange(len(effects)) == row).astype(np.float32)[:, None]
            free = (~is_example).astype(np.float32)[:, None] + start * is_example[row]
            visits = propagate(self._graph, np.full_like(start, 0.1), start, free=free, tolerance=1e-2)
            effects += self._propagated((self._graph @ visits)[:, 0] * (dossier.labels @ self._contrast))
        effects[~is_example] = effects[row] = 0
        found = []
        for place in _extremes(effects, 4, 2):
            classes = [
                self._name(dossier.classes[int(c)]) for c in dossier.labels[[place]].indices if c < len(dossier.classes)
            ]
            name, iri = self._name(dossier.individuals[place]), dossier.individuals[place].strip("<>")
            text = f"{name}, {'a ' + ', '.join(classes) if classes else 'not known to be one'}"
            found.append(Clue(text, round(float(effects[place]), 3), "example", value=iri, name=name))
        return found

    def _name(self, text: str) -> str:
        if not text.startswith(("<", "_:")):
            return text.partition("^^")[0][:80]
        ids = self._connection.terms.find([text])
        return self._names.described(ints(ids))[0] if ids[0] >= 0 else abbreviate(text, self._connection.prefixes)

    def _clue(self, kind: str, step: str, thing: str, effect: float) -> Clue:
        backward, predicate = step.startswith("^"), step.removeprefix("^")
        phrases, name = _PHRASES[kind.removeprefix("nearby ")], self._name(thing)
        text = phrases[-1 if backward else 0].format(step=abbreviate(predicate, self._connection.prefixes), thing=name)
        text = f"a neighbour: {text}" if kind.startswith("nearby") else text
        value = thing[1:-1] if thing.startswith("<") else thing
        return Clue(text, round(effect, 3), kind, predicate.strip("<>"), backward, value, name)


def _extremes(effects: Floats, most_for: int = _FOR, most_against: int = _AGAINST) -> list[int]:
    order = np.argsort(-effects, kind="stable")
    least = max(0.005, 0.015 * np.abs(effects).max(initial=0))
    return [
        *order[effects[order] >= least][:most_for].tolist(),
        *order[effects[order] <= -least][-most_against:].tolist(),
    ]
