"""What moved one score: a family's log-odds taken apart into features, and into typed individuals."""

from collections import defaultdict

import numpy as np

from kpreason.explain.findings import Clue
from kpreason.model.arrays import Floats
from kpreason.model.matrices import row_sums
from kpreason.runs.dossier import Dossier
from kpreason.runs.phrases import Phrases, as_read
from kpreason.runs.run import Run


class Clues:
    """For one row, and one class against the strongest other class of its family."""

    def __init__(self, dossier: Dossier, row: int, column: int, run: Run) -> None:
        self._dossier, self._row, self._terms, self._phrases = dossier, row, run.terms, Phrases(run)
        self._contrast = np.zeros(dossier.labels.shape[1], np.float32)
        self._contrast[column] = 1
        if (others := dossier.listed[row] != column).any():
            self._contrast[dossier.listed[row][others][dossier.values[row][others].argmax()]] = -1
        self._basis, self._own = dossier.basis_or_features, dossier.features[[row]]
        self._likeness = self._basis @ self._own.toarray()[0]
        self._pulls = (dossier.duals @ self._contrast) * (1 + dossier.bend * self._likeness)
        self._pulls[row] = 0

    def features(self) -> list[Clue]:
        dossier, own = self._dossier, self._own
        effects: dict[tuple[str, str, str], float] = defaultdict(float)
        keys = zip(
            *(texts.gather(own.indices) for texts in (dossier.kinds, dossier.steps, dossier.things)), strict=True
        )
        for key, value in zip(keys, (own.data * (self._basis.T @ self._pulls)[own.indices]).tolist(), strict=True):
            effects[as_read(*key)] += value
        _credit_own_links(effects)
        for column, value in zip(dossier.listed[self._row].tolist(), dossier.by_names[self._row].tolist(), strict=True):
            if column < len(dossier.classes):
                effects["namesake", "", self._terms[dossier.classes[column]]] = value * float(self._contrast[column])
        found, values = list(effects), np.array(list(effects.values()))
        return [self._clue(*found[place], float(values[place])) for place in _extremes(values, 7, 3)]

    def examples(self) -> list[Clue]:
        """The most alike of the two classes. Each gets a part of the log-odds, by how alike it is."""
        dossier, terms, name = self._dossier, self._terms, self._name
        is_example = row_sums(dossier.labels) > 0
        weights = (self._likeness - self._likeness[is_example].mean()).clip(0) ** 2 * is_example
        weights[self._row] = 0
        votes = weights * (dossier.labels @ self._contrast)
        effects = votes * abs(float(self._pulls @ self._likeness)) / max(float(np.abs(votes).sum()), 1e-9)
        found = []
        for place in _extremes(effects, 4, 2):
            classes = [
                name(terms[dossier.classes[c]]) for c in dossier.labels[[place]].indices if c < len(dossier.classes)
            ]
            who = dossier.individuals[place]
            text = f"{name(terms[who])}, {'a ' + ', '.join(classes) if classes else 'rejected as one'}"
            found.append(
                Clue(text, round(float(effects[place]), 3), "example", value=terms.value(who), name=name(terms[who]))
            )
        return found

    def _clue(self, kind: str, step: str, thing: str, effect: float) -> Clue:
        value = thing[1:-1] if thing.startswith("<") else thing
        link = step.removeprefix("^").strip("<>"), step.startswith("^")
        return Clue(self._phrases([kind], [step], [thing])[0], round(effect, 3), kind, *link, value, self._name(thing))

    def _name(self, text: str) -> str:
        return self._phrases.names([text])[0]


def _credit_own_links(effects: dict[tuple[str, str, str], float]) -> None:
    """Who else is in an individual's clubs counts only through its being in them, so those links take the credit."""
    for company in [key for key in effects if key[0] == "company"]:
        effect, step = effects[company], company[1].removeprefix("^")
        links = {key: own for key, own in effects.items() if key[:2] == ("value", step) and own * effect > 0}
        total = sum(links.values())
        for key, own in links.items():
            effects[key] += effect * own / total
        effects["company", "", ""] += effects.pop(company) * (not links)


def _extremes(effects: Floats, most_for: int, most_against: int) -> list[int]:
    order = np.argsort(-effects, kind="stable")
    least = max(0.005, 0.015 * np.abs(effects).max(initial=0))
    return [
        *order[effects[order] >= least][:most_for].tolist(),
        *order[effects[order] <= -least][-most_against:].tolist(),
    ]
