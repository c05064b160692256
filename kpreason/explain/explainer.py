"""Why an individual has a class, is predicted to have it, or is not."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from kpreason.compute.arrays import ints
from kpreason.explain.account import Account, figure
from kpreason.explain.clues import Clues
from kpreason.explain.findings import Explanation
from kpreason.explain.logic import Logic
from kpreason.model import vocabulary as v
from kpreason.model.facts import Facts, Relation, Triple
from kpreason.model.membership import Target
from kpreason.model.naming import with_article
from kpreason.predict.definitions import against_definitions
from kpreason.predict.guesses import Guesses
from kpreason.predict.predictor import combined
from kpreason.reasoning.shapes.spelling import Spelling
from kpreason.reasoning.shapes.vetoes import broken_shapes
from kpreason.runs.entailment import exclusions, is_known, is_ruled_out, with_broader
from kpreason.runs.run import Run
from kpreason.runs.tallies import Tally
from kpreason.runs.traits import names_of

_NOTABLE, _ROUNDING = 0.25, 0.01
_FAR = {
    "diffusion": "the facts of an individual's wider neighbourhood",
    "reach": "the classes of those who are a few links away",
}
"""What the experts go by whose reasons lie beyond an individual's own facts."""


class Explainer:
    def __init__(self, run: Run) -> None:
        self._run = run

    def explain(self, triple: Triple) -> Explanation:
        run, dataset, (x, p, c) = self._run, self._run.dataset, triple
        (who, what), target = run.names.described(ints([x, c])), run.target(p)
        has, have = self._verbs(p, what)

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
        if why := broken_shapes(closure, Spelling(*run.spelling), ints([x]), p, ints([c])).sentence(0, run.show):
            return finding("ruled out", f"{who} is not predicted to {have}: {why}")
        if p == v.TYPE and against_definitions(ints([same(x)]), ints([same(c)]), exclusions(run, p, closure))[0]:
            why = "its facts would break the class's definition, unless two differently named things were one."
            return finding("ruled out", f"{who} is not predicted to {have}: {why}")
        return self._with_evidence(
            finding("not predicted", f"{who} is not predicted to {have}."), same(x), same(c), target
        )

    def _verbs(self, p: int, value: str) -> tuple[str, str]:
        what = with_article(value) if p == v.TYPE else f"{self._run.show(p)} {value}"
        return (f"is {what}", f"be {what}") if p == v.TYPE else (f"has {what}", f"have {what}")

    def _one(self, cls: int) -> str:
        return with_article(self._run.show(cls))

    def veto(self, triple: Triple) -> str:
        """Why the triple cannot be added; "" if it can."""
        run, closure, reasoner = self._run, self._run.closure, self._run.reasoner
        x, p, c = map(closure.aliases.representative_of, triple)
        rejected = closure.aliases.canonical(run.dataset.rejected, run.terms)
        above = with_broader(closure.facts, run.terms, run.target(p), Relation.of(x, c))
        for value in sorted((Facts({p: above}) & rejected)[p].columns[1].tolist(), key=lambda value: value != c):
            return f"it was rejected as {self._one(value)}." if p == v.TYPE else f"{run.show(value)} was rejected."
        for value in (Facts({v.NOT_A: above}) & closure.facts)[v.NOT_A].columns[1].tolist() if p == v.TYPE else ():
            return f"the reasoner proves that it is not {self._one(value)}."
        supposed = reasoner.assuming(closure, Facts.from_triples([triple]))
        if supposed.violations and (found := Logic(run, reasoner, supposed).contradictions(beyond=closure)):
            return f"by the rule {found[0].rule}, these cannot all hold: {' . '.join(found[0].triples)} ."
        denied = rejected | Facts({v.TYPE: closure.facts[v.NOT_A]})
        for other, q, value in (supposed.facts - closure.facts) & denied:
            return f"then {run.show(other)} would {self._verbs(q, run.show(value))[1]}, which was rejected."
        if is_ruled_out(run, p, ints([x]), ints([c]))[0]:
            apart = exclusions(run, p, closure)
            held = apart.taxonomy.types.objects(x)
            rivals = held[apart.disjoint(ints([c]), held).indices]
            return f"it is {self._one(rivals[0])}, a disjoint class." if len(rivals) else "nothing can be."
        return ""

    def _with_evidence(self, explanation: Explanation, x: int, c: int, target: Target) -> Explanation:
        run, p = self._run, target.predicate
        learned = Tally.all_of(run, p, c)
        if not (found := [own for own in learned if own.model.rows_of(ints([x]))[0] >= 0]):
            return replace(explanation, summary=f"{explanation.summary} {self._why_no_evidence(c, bool(learned))}")
        tally = self._most_telling(found, x, c)
        model, notes = tally.model, [explanation.summary]
        (row,) = model.rows_of(ints([x]))
        confidences = model.confidences[[row]].toarray()[0]
        weights = tally.columns * 1.0
        weights[: len(model.shares)] += model.companions @ weights[: len(model.shares)]
        column = int(np.argmax((confidences + 1e-9 * (1 + (model.classes == c))) * weights))
        if explanation.confidence is None and model.known[[row]].nnz and not confidences[column]:
            notes.append(
                f"It has {run.show(model.classes[model.known[[row]].indices[0]])}, and nothing points to both."
            )
        else:
            account = Account(run, p, model, row, column)
            own = model.guesses_of(model.confidences[[row]], model.individuals[[row]])
            is_whole = np.isin(model.classes, tally.taxonomy.classes).all()  # a class may have gone since the fit
            total = float(combined([model], [own], tally.taxonomy).value_of(x, c)[0]) if is_whole else 0
            notes += self._accounted(explanation, account, tally, column, total or account.confidence)
            explanation = replace(
                explanation,
                share=round(account.share, 3),
                kind=round(account.kind, 3),
                doubts=account.doubts(),
                answers=list(account.answers()),
            )
        other = 1 - max(float(confidences[: len(model.shares)].sum()), explanation.confidence or 0)
        if model.is_exclusive and not model.known[[row]].nnz and other >= _NOTABLE and tally.is_member.any():
            notes.append(f"The chance that it is none of the kinds that have examples is {min(int(other * 100), 99)}%.")
        says = model.scorer.pool.says
        if (view := _FAR.get(max(says, key=says.__getitem__, default=""))) is not None:
            notes.append(f"In this graph the model goes mostly by {view}.")
        if not run.current("predicting"):
            notes.append("The store has changed since the last run.")
        clues = Clues(run, tally, (x, p, c))
        notes.append(clues.baseline() if (facts := clues.facts()) else "No single fact of its own stands out.")
        return replace(explanation, summary=" ".join(notes), clues=facts, examples=clues.examples())

    @staticmethod
    def _most_telling(found: list[Tally], x: int, c: int) -> Tally:
        """That of the first question about the class, or of an earlier one in which the classes below it get more."""
        earlier = [own for own in found if own is found[0] or c not in own.model.classes]
        return max(earlier, key=lambda own: (own.model.confidences[own.model.rows_of(ints([x]))] @ own.columns)[0])

    def _accounted(
        self, explanation: Explanation, account: Account, tally: Tally, column: int, total: float
    ) -> list[str]:
        notes = [] if explanation.confidence else [f"Its confidence is {figure(total)}."]
        if (best := int(tally.model.classes[column])) != tally.cls:
            name, own = names_of(self._run, [self._run.terms[best]])[0], figure(account.confidence)
            other = f"its subclass {name}" if tally.columns[column] else f"{name}, which it goes with"
            notes.append(f"That is mostly for {other}, at {own}.")
        notes.append(account.summary())
        if any(account.answers()):
            notes.append(f"Verdicts on others have moved that from {figure(account.confidence)}.")
        if explanation.confidence and abs(explanation.confidence - min(total, 1)) >= _ROUNDING:
            is_audited = len(self._run.audits[tally.taxonomy.target.predicate].classes)
            notes.append(f"{'The audit of this store' if is_audited else 'Logic'} has moved it from {figure(total)}.")
        return notes

    def _why_no_evidence(self, cls: int, is_learned: bool) -> str:
        record, name = self._run.meta.records.get("predicting"), self._run.show(cls)
        if record is None:
            return "Nothing has been predicted yet; run: kpreason predict"
        if self._run.model is None:
            return "The store has changed since the last run, whose evidence is gone; run: kpreason predict"
        for skipped in record.report["skipped"]:
            if name in skipped["classes"]:
                return f"The class was skipped: {skipped['reason']}."
        if is_learned:
            return "It has a rival class, is newer than the last run, or shares no property or type with the examples."
        return "That class was not among those learned."
