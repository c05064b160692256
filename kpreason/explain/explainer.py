"""Why an individual has a class, is predicted to have it, or is not."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from kpreason.explain.clues import Clues
from kpreason.explain.findings import Explanation
from kpreason.explain.logic import Logic
from kpreason.labels.exclusions import Exclusions
from kpreason.labels.taxonomy import Taxonomy
from kpreason.model import vocabulary as v
from kpreason.model.arrays import concat, ints
from kpreason.model.facts import Facts, Relation, Triple
from kpreason.model.membership import Target
from kpreason.predict.definitions import against_definitions
from kpreason.predict.reification import published
from kpreason.runs.names import Names
from kpreason.runs.pipeline import Pipeline
from kpreason.runs.targets import as_triples


class Explainer:
    """Works within a session."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline, self._connection = pipeline, pipeline.connection

    def explain(self, individual: str, cls: str) -> Explanation:
        connection, names, targets = self._connection, Names(self._connection), self._pipeline.targets()
        x, c = int(names.individuals([individual])[0]), int(names.classes([cls], targets)[0])
        who, what = names.described(ints([x, c]))
        (triple,), dataset = as_triples(connection, targets, Relation.of(x, c)), connection.dataset
        target = self._target(triple)

        def finding(status: str, summary: str) -> Explanation:
            return Explanation(connection.terms.value(x), connection.terms.value(c), status, summary)

        if triple in dataset.asserted:
            status = "accepted" if triple in dataset.accepted else "asserted"
            return finding(status, f"{who} is a {what}: that is {status}.")
        closure = self._pipeline.closure()
        same = closure.aliases.representative_of
        if (same(x), target.predicate, same(c)) in closure.facts:
            proof = Logic(connection, self._pipeline.reasoner(), closure).proof(triple)
            return replace(finding("deduced", f"{who} is a {what}, by deduction:"), proof=proof)

        if Taxonomy.of(closure, target).types.holds(same(x), same(c))[0]:
            return finding("deduced", f"{who} is a {what}: it has a narrower class.")

        confidence = float(published(dataset[v.PREDICTED], connection.terms).value_of(x, c)[0])
        if confidence:
            predicted = finding("predicted", f"{who} is predicted to be a {what}, with confidence {confidence:g}.")
            return self._with_evidence(replace(predicted, confidence=confidence), same(x), same(c), target)
        if veto := self.veto(triple):
            return finding(
                "rejected" if (x, v.NOT_A, c) in dataset.rejected else "ruled out", f"{who} cannot be a {what}: {veto}"
            )
        if against_definitions(ints([same(x)]), ints([same(c)]), self._exclusions(target))[0]:
            why = "its facts would break the class's definition, unless two differently named things were one."
            return finding("ruled out", f"{who} is not predicted to be a {what}: {why}")
        return self._with_evidence(
            finding("not predicted", f"{who} is not predicted to be a {what}."), same(x), same(c), target
        )

    def _target(self, triple: Triple) -> Target:
        return next(target for target in self._pipeline.targets() if target.predicate == triple[1])

    def _exclusions(self, target: Target) -> Exclusions:
        return Exclusions.of(Taxonomy.of(self._pipeline.closure(), target), self._connection.dataset.rejected)

    def veto(self, triple: Triple) -> str:
        """Why the type cannot be added; "" if it can."""
        connection, closure, reasoner = self._connection, self._pipeline.closure(), self._pipeline.reasoner()
        x, _, c = map(closure.aliases.representative_of, triple)
        exclusions = self._exclusions(self._target(triple))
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

    def _with_evidence(self, explanation: Explanation, x: int, c: int, target: Target) -> Explanation:
        connection, pipeline = self._connection, self._pipeline
        taxonomy = Taxonomy.of(pipeline.closure(), target)
        below, found, is_learned = concat([ints([c]), taxonomy.supers.subjects(c)]), [], False
        for dossier in pipeline.dossiers():
            columns = np.flatnonzero(np.isin(dossier.classes, below))
            is_learned |= bool(len(columns))
            if len(columns) and (row := int(dossier.rows_of(ints([x]))[0])) >= 0:
                values = [float(dossier.values[row] @ (dossier.listed[row] == column)) for column in columns]
                column = int(columns[np.argmax(values)])
                found.append((dossier.classes[column] == c, max(values), dossier, row, column))
        notes = [explanation.summary]
        if not found:
            notes.append(self._why_no_evidence(c, is_learned, explanation.confidence is not None))
            return replace(explanation, summary=" ".join(notes))
        is_own, value, dossier, row, column = max(found, key=lambda item: item[:2])
        if not is_own:
            notes.append(f"The evidence is that for its subclass {connection.show(dossier.classes[column])}.")
        if explanation.confidence is None:
            notes.append(
                f"Among its sibling classes it scores {value:.3f}." if value >= 0.001 else "Its score is below 0.001."
            )
        if (other := 1 - float(dossier.covered[row])) >= 0.1:
            notes.append(
                f"It is unlike the typed individuals: the chance that it is none of their kinds is {other:.0%}."
            )
        if not pipeline.records.current("predicting"):
            notes.append("The store has changed since the last run.")
        clues = Clues(dossier, row, column, connection)
        return replace(explanation, summary=" ".join(notes), clues=clues.features(), examples=clues.examples())

    def _why_no_evidence(self, cls: int, is_learned: bool, is_predicted: bool) -> str:
        run, name = self._connection.meta.runs.get("predicting"), self._connection.show(cls)
        if run is None:
            return "Nothing has been predicted yet; run: kpreason predict"
        if not self._pipeline.has_model:
            return "The store has changed since the last run, whose evidence is gone; run: kpreason predict"
        if is_predicted:
            return "That rests on how well its name and properties fit what the ontology says of the class."
        for skipped in run.report["skipped"]:
            if name in skipped["classes"]:
                return f"The class was skipped: {skipped['reason']}."
        if is_learned:
            return (
                "It lacks the parent class, has another class of that family, or shares no property with its members."
            )
        return "That class was not among those learned."
