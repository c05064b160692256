"""What a run did, as values for programs and as text for curators."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kpreason.model.tables import Shown, Table, count, described, some

_MOST_ROWS = 15


@dataclass(frozen=True)
class LoadReport(Shown):
    files: int
    added: int
    asserted: int
    skipped: Sequence[str] = ()
    removed: int = 0
    lingering: int = 0
    """Triples that stay although their files no longer hold them."""

    def __str__(self) -> str:
        removed = f" and removed {self.removed:,}" if self.removed else ""
        added, files = count(self.added, "new triple"), count(self.files, "file")
        lines = [f"Loaded {added} from {files}{removed}; the store holds {self.asserted:,}."]
        if self.skipped:
            lines.append(f"Skipped {count(len(self.skipped), 'bad part')}.")
        if self.lingering:
            lines.append(
                f"Kept {count(self.lingering, 'triple')} that the files have lost; --replace removes such triples."
            )
        return " ".join(lines)


@dataclass(frozen=True)
class UpdateReport(Shown):
    added: int
    removed: int
    elsewhere: int = 0
    """Triples that were to leave the default graph, and that queries still see because a named graph has them."""
    deduced: int = 0
    """Triples that were only deduced, and that the update has asserted."""

    def __str__(self) -> str:
        lines = [f"Added {count(self.added, 'triple')} and removed {self.removed:,}."]
        if self.elsewhere:
            lines.append(
                f"Named graphs still hold {self.elsewhere:,} of those to delete; name them with GRAPH or WITH."
            )
        if self.deduced:
            lines.append(
                f"It asserted {self.deduced:,} that were only deduced; WITH, USING or GRAPH matches a graph alone."
            )
        return " ".join(lines)


@dataclass(frozen=True)
class ReasonReport(Shown):
    reasoner: str
    inferred: int
    types: int
    contradictions: int
    missing_imports: Sequence[str]
    unused_rules: Sequence[str] = ()

    @property
    def warnings(self) -> list[str]:
        found = []
        if self.contradictions:
            found.append(
                f"The graph has {count(self.contradictions, 'contradiction')}. "
                "The individuals in them supply no labels. See them with: kpreason check"
            )
        if self.missing_imports:
            found.append(f"Imports are never fetched, and these are not in the store: {some(self.missing_imports, 20)}")
        return found + list(self.unused_rules)

    def __str__(self) -> str:
        triples = count(self.inferred, "triple")
        return f"Deduced {triples} with {self.reasoner}, {self.types:,} of them types, in kp:inferred."


@dataclass(frozen=True)
class ClassCount:
    name: str
    predictions: int
    precision: float
    """Estimated: the mean of the confidences."""
    label: str = ""


@dataclass(frozen=True)
class Skipped:
    classes: Sequence[str]
    reason: str


@dataclass(frozen=True)
class Changes:
    added: int = 0
    withdrawn: int = 0
    moved: int = 0
    """Individuals that lost a class and gained another. Their predictions count neither as added nor as withdrawn."""

    def __str__(self) -> str:
        moved = f"{count(self.moved, 'individual')} moved to another class"
        return f"Since the last run: {self.added:,} added, {self.withdrawn:,} withdrawn, {moved}."


@dataclass(frozen=True)
class PredictReport(Shown):
    method: str
    threshold: str
    predictions: int
    individuals: int
    precision: float | None
    """The mean confidence of the most specific predictions."""
    vetoed: int
    """Guesses that would have been published, had the ontology or a verdict not ruled them out."""
    classes: Sequence[ClassCount]
    skipped: Sequence[Skipped]
    written: bool = True
    like_typing: Sequence[str] = ()
    """The properties that many lack and that could be predicted, where none was asked for."""
    properties: Sequence[str] = ("rdf:type",)
    why_nothing: Sequence[str] = ()
    """A sentence for each property that got no prediction."""
    changes: Changes | None = None
    """None in a store's first run."""
    questions: int = 0
    in_question: int = 0
    """With `questions`: how many of the first few of `ask` are worth asking, and for how many individuals."""

    @staticmethod
    def from_json(data: Mapping[str, Any]) -> PredictReport:
        nested = {
            "classes": [ClassCount(**c) for c in data["classes"]],
            "skipped": [Skipped(**s) for s in data["skipped"]],
        }
        return PredictReport(**{**data, **nested})

    __str__ = Shown._text

    def _parts(self) -> Sequence[str | Table]:
        verb, place = ("Predicted", ", in kp:predicted") if self.written else ("Would predict", "; nothing was written")
        is_typing = list(self.properties) == ["rdf:type"]
        types = count(self.predictions, "type" if is_typing else "value")
        types += "" if is_typing else f" of {', '.join(self.properties)}"
        individuals = count(self.individuals, "individual")
        lines: list[str | Table] = [f"{verb} {types} for {individuals} {self.threshold}{place}.", *self.why_nothing]
        if self.changes is not None:
            lines.append(str(self.changes))
        if self.precision is not None:
            lines.append(f"Estimated precision: about {min(self.precision, 0.99):.0%} of the most specific are true.")
            rows = [
                (described(c.name, c.label), f"{c.predictions:,}", f"{min(c.precision, 0.99):.0%}")
                for c in self.classes[:_MOST_ROWS]
            ]
            lines.append((("class", "predicted", "precision"), rows))
            if len(self.classes) > _MOST_ROWS:
                lines.append(f"  and {count(len(self.classes) - _MOST_ROWS, 'more class')}")
        if self.vetoed:
            lines.append(f"Vetoed {count(self.vetoed, 'guess')} that the ontology or a verdict rules out.")
        lines += [f"Skipped {some(skipped.classes)}: {skipped.reason}." for skipped in self.skipped]
        if self.like_typing:
            lines.append(f"Values seem to be missing for: {', '.join(self.like_typing)}.")
            lines.append(f"To complete one, add: --property {self.like_typing[0]}")
        if self.questions:
            who, what = count(self.in_question, "individual"), count(self.questions, "question")
            lines.append(f"{who} hang on the first {what.removeprefix('1 ')} of: kpreason ask")
        return lines


@dataclass(frozen=True)
class Report(Shown):
    loading: LoadReport | None
    reasoning: ReasonReport
    predicting: PredictReport

    __str__ = Shown._text

    def _parts(self) -> Sequence[str | Table]:
        return [*(str(part) for part in (self.loading, self.reasoning) if part), *self.predicting._parts()]
