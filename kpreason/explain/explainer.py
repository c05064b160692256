"""Why an individual has a class, is predicted to have it, or is not."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from kpreason.explain.clues import Clues
from kpreason.explain.findings import Explanation
from kpreason.explain.logic import Logic
from kpreason.labels.taxonomy import Taxonomy
from kpreason.model import vocabulary as v
from kpreason.model.arrays import concat, ints
from kpreason.model.facts import Facts, Relation, Triple
from kpreason.model.membership import Target
from kpreason.predict.definitions import against_definitions
from kpreason.predict.guesses import Guesses
from kpreason.reasoning.shapes.vetoes import broken_shapes
from kpreason.runs.entailment import exclusions, is_known, is_ruled_out, with_broader
from kpreason.runs.run import Run


class Explainer:
    def __init__(self, run: Run) -> None:
        self._run = run

    def explain(self, triple: Triple) -> Explanation:
        run, dataset, (x, p, c) = self._run, self._run.dataset, triple
        (who, what), target = run.names.described(ints([x, c])), run.target(p)
        has, have = (f"{verb} {what}" for verb in self._verbs(p))

        def finding(status: str, summary: str) -> Explanation:
            return Explanation(run.terms.value(x), run.terms.value(c), status, summary, property=run.terms.value(p))

        if triple in dataset.asserted:
            status = "accepted" if triple in dataset.accepted else "asserted"
            return finding(status, f"{who} {has}: that is {status}.")
        closure = run.closure
        same = closure.aliases.representative_of
        if (same(x), p, same(c)) in closure.facts:
            proof = Logic(run, run.reasoner, closure).proof(triple)
            return replace(finding("deduced", f"{who} {has}, by deduction:"), proof=proof)

        if is_known(run, p, ints([x]), ints([c]))[0]:
            return finding("deduced", f"{who} {has}: it has a narrower class.")

        if confidence := float(run.published.get(p, Guesses()).value_of(x, c)[0]):
            predicted = finding("predicted", f"{who} is predicted to {have}, with confidence {confidence:g}.")
            return self._with_evidence(replace(predicted, confidence=confidence), same(x), same(c), target)
        if veto := self.veto(triple):
            return finding("rejected" if triple in dataset.rejected else "ruled out", f"{who} cannot {have}: {veto}")
        if why := broken_shapes(closure, ints([x]), p, ints([c])).sentence(0, run.show):
            return finding("ruled out", f"{who} is not predicted to {have}: {why}")
        if p == v.TYPE and against_definitions(ints([same(x)]), ints([same(c)]), exclusions(run, p, closure))[0]:
            why = "its facts would break the class's definition, unless two differently named things were one."
            return finding("ruled out", f"{who} is not predicted to {have}: {why}")
        return self._with_evidence(
            finding("not predicted", f"{who} is not predicted to {have}."), same(x), same(c), target
        )

    def _verbs(self, p: int) -> tuple[str, str]:
        return ("is a", "be a") if p == v.TYPE else (f"has {self._run.show(p)}", f"have {self._run.show(p)}")

    def veto(self, triple: Triple) -> str:
        """Why the triple cannot be added; "" if it can."""
        run, closure, reasoner = self._run, self._run.closure, self._run.reasoner
        x, p, c = map(closure.aliases.representative_of, triple)
        rejected = closure.aliases.canonical(run.dataset.rejected, run.terms)
        above = with_broader(closure.facts, run.target(p), Relation.of(x, c))
        for value in sorted((Facts({p: above}) & rejected)[p].columns[1].tolist(), key=lambda value: value != c):
            return f"it was rejected as a {run.show(value)}." if p == v.TYPE else f"{run.show(value)} was rejected."
        for value in (Facts({v.NOT_A: above}) & closure.facts)[v.NOT_A].columns[1].tolist() if p == v.TYPE else ():
            return f"the reasoner proves that it is not a {run.show(value)}."
        supposed = reasoner.assuming(closure, Facts.from_triples([triple]))
        if supposed.violations and (found := Logic(run, reasoner, supposed).contradictions(beyond=closure)):
            return f"by the rule {found[0].rule}, these cannot all hold: {' . '.join(found[0].triples)} ."
        denied = rejected | Facts({v.TYPE: closure.facts[v.NOT_A]})
        for other, q, value in (supposed.facts - closure.facts) & denied:
            return f"then {run.show(other)} would {self._verbs(q)[1]} {run.show(value)}, which was rejected."
        if is_ruled_out(run, p, ints([x]), ints([c]))[0]:
            apart = exclusions(run, p, closure)
            held = apart.taxonomy.types.objects(x)
            rivals = held[apart.disjoint(ints([c]), held).indices]
            return f"it is a {run.show(rivals[0])}, a disjoint class." if len(rivals) else "nothing can be."
        return ""

    def _with_evidence(self, explanation: Explanation, x: int, c: int, target: Target) -> Explanation:
        run = self._run
        taxonomy = Taxonomy.of(run.closure, target)
        below, found, is_learned = concat([ints([c]), taxonomy.supers.subjects(c)]), [], False
        for dossier in run.dossiers(target.predicate):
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
            notes.append(f"The evidence is that for its subclass {run.show(dossier.classes[column])}.")
        if explanation.confidence is None:
            notes.append(
                f"Among its sibling classes it scores {value:.3f}." if value >= 0.001 else "Its score is below 0.001."
            )
        if (other := 1 - float(dossier.covered[row])) >= 0.1:
            notes.append(
                f"It is unlike the typed individuals: the chance that it is none of their kinds is {other:.0%}."
            )
        if not run.current("predicting"):
            notes.append("The store has changed since the last run.")
        clues = Clues(dossier, row, column, run)
        return replace(explanation, summary=" ".join(notes), clues=clues.features(), examples=clues.examples())

    def _why_no_evidence(self, cls: int, is_learned: bool, is_predicted: bool) -> str:
        record, name = self._run.meta.records.get("predicting"), self._run.show(cls)
        if record is None:
            return "Nothing has been predicted yet; run: kpreason predict"
        if self._run.model is None:
            return "The store has changed since the last run, whose evidence is gone; run: kpreason predict"
        if is_predicted:
            return "That rests on how well its name and properties fit what the ontology says of the class."
        for skipped in record.report["skipped"]:
            if name in skipped["classes"]:
                return f"The class was skipped: {skipped['reason']}."
        if is_learned:
            return (
                "It lacks the parent class, has another class of that family, or shares no property with its members."
            )
        return "That class was not among those learned."
