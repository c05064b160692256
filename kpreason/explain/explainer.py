"""Why an individual has a class, is predicted to have it, or is not."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import numpy as np

from kpreason.explain.clues import Clues
from kpreason.explain.dossier import Dossier, load_dossiers, save_dossiers
from kpreason.explain.findings import Explanation
from kpreason.explain.logic import Logic
from kpreason.model import vocabulary as v
from kpreason.model.arrays import concat, ints
from kpreason.model.facts import Facts, Triple
from kpreason.predictions.exclusions import Exclusions
from kpreason.predictions.reification import published
from kpreason.predictions.taxonomy import Taxonomy
from kpreason.runs.names import Names
from kpreason.runs.pipeline import Pipeline
from kpreason.store.connection import source_key

_FILE = "evidence.npz"


class Explainer:
    """Works within a session."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline, self._connection = pipeline, pipeline.connection
        self._kept: tuple[str, list[Dossier]] = ("", [])

    def explain(self, individual: str, cls: str) -> Explanation:
        connection, names = self._connection, Names(self._connection)
        x, c = int(names.individuals([individual])[0]), int(names.classes([cls])[0])
        who, what = names.described(ints([x, c]))
        triple, dataset = (x, v.TYPE, c), connection.dataset

        def finding(status: str, summary: str) -> Explanation:
            return Explanation(connection.terms.value(x), connection.terms.value(c), status, summary)

        if triple in dataset.asserted:
            status = "accepted" if triple in dataset.accepted else "asserted"
            return finding(status, f"{who} is a {what}: that is {status}.")
        closure = self._pipeline.closure()
        same = closure.aliases.representative_of
        if (same(x), v.TYPE, same(c)) in closure.facts:
            proof = Logic(connection, self._pipeline.reasoner(), closure).proof(triple)
            return replace(finding("deduced", f"{who} is a {what}, by deduction:"), proof=proof)

        confidence = float(published(dataset[v.PREDICTED], connection.terms).value_of(x, c)[0])
        if confidence:
            predicted = finding("predicted", f"{who} is predicted to be a {what}, with confidence {confidence:g}.")
            return self._with_evidence(replace(predicted, confidence=confidence), same(x), same(c))
        if veto := self.veto(triple):
            return finding(
                "rejected" if (x, v.NOT_A, c) in dataset.rejected else "ruled out", f"{who} cannot be a {what}: {veto}"
            )
        return self._with_evidence(
            finding("not predicted", f"{who} is not predicted to be a {what}."), same(x), same(c)
        )

    def veto(self, triple: Triple) -> str:
        """Why the type cannot be added; "" if it can."""
        connection, closure, reasoner = self._connection, self._pipeline.closure(), self._pipeline.reasoner()
        x, _, c = map(closure.aliases.representative_of, triple)
        exclusions = Exclusions.of(Taxonomy.of(closure), connection.dataset.rejected)
        above = concat([ints([c]), exclusions.taxonomy.supers.objects(c)])
        if len(denied := above[exclusions.denied.holds(x, above)]):
            by_user = (x, v.NOT_A, int(denied[0])) not in closure.facts
            cause = "it was rejected as" if by_user else "the reasoner proves that it is not"
            return f"{cause} a {connection.show(denied[0])}."
        supposed = reasoner.assuming(closure, Facts.from_triples([triple]))
        if supposed.violations and (found := Logic(connection, reasoner, supposed).contradictions(beyond=closure)):
            return f"by the rule {found[0].rule}, these cannot all hold: {' . '.join(found[0].triples)} ."
        now = supposed.facts[v.TYPE] - closure.facts[v.TYPE]
        if len(clash := now - (now - exclusions.denied)):
            other, cls = (connection.show(column[0]) for column in clash.columns)
            return f"then {other} would be a {cls}, which was rejected."
        if exclusions.ruled_out(ints([x]), ints([c]))[0]:
            held = exclusions.taxonomy.types.objects(x)
            rivals = held[exclusions.disjoint(ints([c]), held).indices]
            return f"it is a {connection.show(rivals[0])}, a disjoint class." if len(rivals) else "nothing can be."
        return ""

    def _with_evidence(self, explanation: Explanation, x: int, c: int) -> Explanation:
        connection, terms = self._connection, self._connection.terms
        below = terms.decode(concat([ints([c]), Taxonomy.of(self._pipeline.closure()).supers.subjects(c)]))
        found, is_learned = [], False
        for dossier in self.dossiers():
            columns = np.flatnonzero(dossier.classes.is_in(below.implode()))
            is_learned |= bool(len(columns))
            if len(columns) and (row := dossier.individuals.index_of(terms[x])) is not None:
                values = [float(dossier.values[row] @ (dossier.listed[row] == column)) for column in columns]
                column = int(columns[np.argmax(values)])
                found.append((dossier.classes[column] == terms[c], max(values), dossier, row, column))
        if not found:
            why = self._skipped(c) or (
                "It lacks the parent class, has another class of that family, or shares no property with its members."
                if is_learned
                else "That class was not among those learned."
            )
            return (
                replace(explanation, summary=f"{explanation.summary} {why}")
                if explanation.confidence is None
                else explanation
            )
        is_own, value, dossier, row, column = max(found, key=lambda item: item[:2])
        notes = [explanation.summary]
        if not is_own:
            notes.append(
                f"The evidence is that for its subclass {connection.show(terms.find([dossier.classes[column]])[0])}."
            )
        if explanation.confidence is None:
            score = value * float(dossier.discount[row])
            notes.append(
                f"Among its sibling classes it scores {score:.3f}." if score >= 0.001 else "Its score is below 0.001."
            )
            notes.append(self._skipped(c))
        if dossier.discount[row] < 0.9:
            notes.append("The score is lowered because the individual is unlike the typed ones.")
        if not self._pipeline.records.current("predicting"):
            notes.append("The store has changed since the last run.")
        clues = Clues(dossier, row, column, connection)
        return replace(
            explanation, summary=" ".join(filter(None, notes)), clues=clues.features(), examples=clues.examples()
        )

    def _skipped(self, cls: int) -> str:
        run, name = self._connection.meta.runs.get("predicting"), self._connection.show(cls)
        if run is None:
            return "Nothing has been predicted yet; run: kpreason predict"
        return next(
            (f"The class was skipped: {s['reason']}." for s in run.report["skipped"] if name in s["classes"]), ""
        )

    def _label(self) -> str:
        run = self._connection.meta.runs.get("predicting")
        return source_key(repr((run.input, sorted(run.settings.items())))) if run else ""

    def dossiers(self) -> list[Dossier]:
        """Of the last run's model: from memory, from the file beside the store, or by fitting it again."""
        label, workspace, pipeline = self._label(), self._connection.backend.workspace, self._pipeline
        if self._kept[0] != label:
            found = load_dossiers(workspace / _FILE, label) if workspace and not pipeline.prediction else None
            if found is None:
                from kpreason.runs.predicting import predict

                prediction = pipeline.prediction or predict(
                    pipeline, pipeline.closure(), pipeline.records.predicting, None
                )
                fits = [
                    fit
                    for o in prediction.model.outcomes
                    for fit in ([o.fit] if o.fit is o.first else [o.fit, o.first])
                    if fit
                ]
                found = [Dossier.of(fit, self._connection.terms) for fit in fits]
            self._kept = label, found
        return self._kept[1]

    def keep(self) -> None:
        """Save the evidence of a run that has just ended, so that a later process can explain it quickly."""
        workspace = self._connection.backend.workspace
        if workspace and self._pipeline.prediction and self._kept[0] != self._label():
            with suppress(OSError):  # it can be made again
                save_dossiers(workspace / _FILE, self.dossiers(), self._label())
