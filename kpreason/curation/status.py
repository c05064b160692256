"""The state of a store at a glance."""

from dataclasses import dataclass

from kpreason.compute.arrays import NONE
from kpreason.model import vocabulary as v
from kpreason.model.dataset import without_new_classes
from kpreason.model.individuals import find_individuals
from kpreason.model.tables import Shown
from kpreason.model.terms import Kind
from kpreason.runs.run import Run
from kpreason.store.meta import FORMAT_VERSION, STAGES


@dataclass(frozen=True)
class Status(Shown):
    store: str
    format_version: int
    asserted: int
    inferred: int
    predicted: int
    accepted: int
    rejected: int
    individuals: int
    untyped: int
    """Individuals with no asserted, accepted or deduced class."""
    reasoning: str
    """current, stale or never run; so is `predicting`."""
    predicting: str
    last_run: str | None
    reasoner: str | None
    method: str | None
    interrupted: bool
    stale: bool
    overruled: int = 0
    """Rejected or removed triples that the data has since come to assert or imply."""
    shortfall: str = ""
    """Why deductions are missing, if any are."""
    provisional: int = 0
    """Predictions that are a watcher's first answers, and that its next model will replace."""

    def __str__(self) -> str:
        overruled = f", of which {self.overruled:,} are asserted or implied all the same" if self.overruled else ""
        provisional = f", {self.provisional:,} of them provisional" if self.provisional else ""
        lines = {
            "store": f"{self.store} (format {self.format_version})",
            "asserted": f"{self.asserted:,} triples",
            "inferred": f"{self.inferred:,} triples, {self.reasoning}",
            "predicted": f"{self.predicted:,} types, {self.predicting}{provisional}",
            "verdicts": f"{self.accepted:,} accepted, {self.rejected:,} rejected{overruled}",
            "individuals": f"{self.individuals:,}, of which {self.untyped:,} untyped",
            "last run": ", ".join(filter(None, (self.last_run, self.reasoner, self.method))) or "none",
        }
        advice = (
            ["A write was interrupted. Repeat the command, or run: kpreason materialize"] if self.interrupted else []
        )
        advice += [self.shortfall] if self.shortfall else []
        advice += ["To bring the results up to date, run: kpreason materialize"] if self.stale and not advice else []
        return "\n".join([*(f"{name:12} {value}" for name, value in lines.items()), *advice])


def status(run: Run) -> Status:
    dataset, terms, runs = run.dataset, run.terms, run.meta.records
    is_individual = find_individuals(dataset.asserted, terms, NONE)
    subjects, classes = (dataset.asserted[v.TYPE] | dataset[v.INFERRED][v.TYPE]).columns
    is_typed = terms.mask(subjects[terms.kinds[classes] == Kind.IRI])
    states = ["never run" if stage not in runs else "current" if run.current(stage) else "stale" for stage in STAGES]
    return Status(
        run.place.name,
        FORMAT_VERSION,
        len(dataset.own),
        len(dataset[v.INFERRED]),
        len(dataset[v.PREDICTED][v.CONFIDENCE]),
        len(without_new_classes(dataset.accepted, run.terms)),
        len(dataset.rejected),
        int(is_individual.sum()),
        int((is_individual & ~is_typed).sum()),
        states[0],
        states[1],
        max((record.ended for record in runs.values()), default=None),
        runs["reasoning"].settings.get("reasoner") if "reasoning" in runs else None,
        runs["predicting"].settings.get("method") if "predicting" in runs else None,
        run.meta.interrupted,
        states != ["current", "current"],
        len(run.overruled),
        run.shortfall if run.recorded("reasoning") else "",
        len(dataset[v.PREDICTED][v.PROVISIONAL]),
    )
