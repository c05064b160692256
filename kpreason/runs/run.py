"""A run: a snapshot of a store, with all that follows from it. Predicting is imported late: scipy is slow to load."""

from __future__ import annotations

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias
from weakref import WeakKeyDictionary, WeakValueDictionary

import polars as pl

from kpreason import __version__
from kpreason.model import vocabulary as v
from kpreason.model.dataset import checksum
from kpreason.model.errors import InputError, StoreError
from kpreason.model.facts import Facts, Relation
from kpreason.model.membership import Target
from kpreason.model.settings import Predicting, Reasoning, for_fitting
from kpreason.model.terms import Terms
from kpreason.predict.guesses import Guesses
from kpreason.predict.reification import published_by_predicate
from kpreason.reasoning.closure import Closure
from kpreason.reasoning.reasoner import Reasoner
from kpreason.runs.lookup import Lookup
from kpreason.runs.names import Names
from kpreason.runs.settings import last_predicting, last_reasoning
from kpreason.runs.targets import wanted
from kpreason.store.meta import FORMAT_VERSION, Record, short_hash
from kpreason.store.snapshot import Snapshot

if TYPE_CHECKING:
    from kpreason.predict.asking import Crowd
    from kpreason.predict.knowledge import Knowledge
    from kpreason.predict.model import Model
    from kpreason.predict.verdicts import Audit

Models: TypeAlias = "Mapping[int, Sequence[Model]]"
"""By predicate, the most specific question first."""
MODEL_FILE = "evidence.npz"
GRAPHS = {"reasoning": v.INFERRED, "predicting": v.PREDICTED}


class Cache:
    """What was costly to make, by the digest of its inputs. The runs over one dictionary share it, in any thread."""

    def __init__(self, terms: Terms) -> None:
        self.terms, self._lock = terms, threading.RLock()
        self.model: tuple[str, Models] = "", {}
        self._checksums: WeakKeyDictionary[Relation, dict[int, int]] = WeakKeyDictionary()
        self._closures: WeakValueDictionary[tuple[str, str], Closure] = WeakValueDictionary()
        self._reasoner: tuple[Mapping[str, Any], Reasoner] | None = None
        self._last: Closure | None = None  # of that reasoner, for the next to start from

    def digest(self, facts: Facts) -> str:
        """Only the predicates that have changed are gone through."""
        total = 0
        for p, relation in facts.relations.items():
            if p not in (known := self._checksums.setdefault(relation, {})):
                known[p] = checksum(p, relation, self.terms)
            total += known[p]
        return f"{total % 2**64:016x}"

    def reasoner(self, settings: Mapping[str, Any]) -> Reasoner:
        with self._lock:
            if self._reasoner is None or self._reasoner[0] != settings:
                try:
                    own, rules = (
                        Reasoning(**{**settings, "rules": ()}),
                        [(str(n), str(t)) for n, t in settings["rules"]],
                    )
                except (TypeError, KeyError, ValueError):
                    raise StoreError("The settings in kp:meta are damaged. Run: kpreason reason --defaults") from None
                self._reasoner, self._last = (settings, Reasoner(own, self.terms, rules)), None
            self.terms.catch_up()
            return self._reasoner[1]

    def closure(self, settings: Mapping[str, Any], asserted: Facts, found: Facts | None) -> Closure:
        """`found` is what an external reasoner has already deduced from just these triples."""
        key = repr(sorted(settings.items())), self.digest(asserted)
        with self._lock:
            reasoner = self.reasoner(settings)
            if (closure := self._closures.get(key)) is None:
                if found is not None:
                    closure = reasoner.with_found(asserted, found)
                else:
                    closure = reasoner.update(self._last, asserted) if self._last else reasoner.close(asserted)
                self._closures[key] = self._last = closure
            return closure


@dataclass(frozen=True, eq=False, kw_only=True)
class Run(Snapshot):
    """Immutable. Each costly part is made when it is first asked for."""

    cache: Cache
    scheduler: str | None = None
    """The address of a Dask cluster, which changes no result."""
    fitted: Models | None = None
    """The model of predictions that are not committed yet."""
    new: Facts | None = None
    """Those of them that the run before did not have. None in a store's first run."""

    @property
    def reasoning(self) -> Mapping[str, Any]:
        return last_reasoning(self.meta)

    @cached_property
    def predicting(self) -> Predicting:
        return last_predicting(self.meta)

    @property
    def names(self) -> Names:
        return Names(self)

    @property
    def lookup(self) -> Lookup:
        return Lookup(self)

    @cached_property
    def targets(self) -> list[Target]:
        return [own.target for own in wanted(self, self.predicting)]

    def target(self, predicate: int) -> Target:
        return next((target for target in self.targets if target.predicate == predicate), Target(predicate))

    @property
    def reasoner(self) -> Reasoner:
        return self.cache.reasoner(self.reasoning)

    @cached_property
    def closure(self) -> Closure:
        is_found = self.reasoner.is_external and self.current("reasoning")
        return self.cache.closure(self.reasoning, self.dataset.asserted, self.dataset[v.INFERRED] if is_found else None)

    @cached_property
    def published(self) -> Mapping[int, Guesses]:
        """By predicate."""
        return published_by_predicate(self.dataset[v.PREDICTED], self.terms)

    @cached_property
    def drawn(self) -> Facts:
        return self.meta.drawn_facts(self.terms)

    @property
    def model_key(self) -> str:
        record = self.meta.records.get("predicting")
        inputs = record and (__version__, pl.__version__, FORMAT_VERSION, record.input, for_fitting(record.settings))
        return short_hash(repr(inputs))

    @cached_property
    def model(self) -> Models | None:
        """The one that published: from memory, from its file, or by fitting the same again.

        None if it is lost, and the store has changed since.
        """
        from kpreason.runs.saving import load_models

        (key, known), folder = self.cache.model, self.place.workspace
        if self.fitted is not None or key == self.model_key:
            return known if self.fitted is None else self.fitted
        found = load_models(folder / MODEL_FILE, self.model_key, self.terms) if folder else None
        if found is None and self.current("predicting"):
            from kpreason.runs.predicting import predict

            found = predict(self, self.closure, self.reasoner, self.predicting, self.scheduler, lenient=True).models
        if found is not None:
            self.cache.model = self.model_key, found
        return found

    def models(self, predicate: int) -> Sequence[Model]:
        return (self.model or {}).get(predicate, ())

    @cached_property
    def knowledge(self) -> Mapping[int, Knowledge]:
        """By predicate: what the model was learned from, as it stands now."""
        from kpreason.runs.requests import requests

        found = requests(self, self.closure, self.predicting, lenient=True, for_fitting=False)
        return {request.target.predicate: request.knowledge(self.closure) for request in found}

    @cached_property
    def audits(self) -> Mapping[int, Audit]:
        """By predicate: how the verdicts on a sample move the model's confidences."""
        from kpreason.predict.predictor import audit

        return {p: audit(knowledge, self.models(p)) for p, knowledge in self.knowledge.items()}

    @cached_property
    def crowds(self) -> Sequence[Crowd]:
        """Those that are still in doubt, also by the verdicts that are newer than the model."""
        from kpreason.predict.asking import crowds_of

        found, is_current = list["Crowd"](), self.current("predicting")
        for p, knowledge in self.knowledge.items():
            found += crowds_of(knowledge, [own if is_current else own.answered(knowledge) for own in self.models(p)])
        return found

    def require_model(self) -> None:
        if self.model is None:
            raise InputError("There are no current predictions. Make them with: kpreason materialize")

    def require_data(self) -> None:
        if not self.dataset.asserted:
            raise InputError(f"There are no triples in {self.place.name}. Add some with: kpreason load")

    def digests(self, stage: str) -> tuple[str, str]:
        """Of all that the stage reads but its own settings, and of its graph."""
        dataset, digest = self.dataset, self.cache.digest
        read: list[object] = [__version__, digest(dataset.asserted)]
        if stage == "predicting":
            read += [digest(dataset.rejected), digest(dataset.accepted), sorted(self.reasoning.items())]
            read += [digest(self.spelling[0])] if len(self.spelling[1]) else []
            is_audited = dataset[v.DECISIONS] or self.drawn & dataset.asserted or self.drawn & dataset[v.INFERRED]
            read += [self.meta.drawn] if is_audited else []
        return short_hash(repr(read)), digest(dataset[GRAPHS[stage]])

    def recorded(self, stage: str) -> Record | None:
        """The stage's last run, if neither its input nor its graph has changed since."""
        record = None if self.meta.interrupted else self.meta.records.get(stage)
        return record if record and (record.input, record.output) == self.digests(stage) else None

    def current(self, stage: str) -> Record | None:
        """The stage's last run, if its graph is what a rebuild would give."""
        return None if self.shortfall else self.recorded(stage)

    @property
    def shortfall(self) -> str:
        """Why `kp:inferred` has only a part of what follows; "" if it has all."""
        return (
            str(self.meta.records["reasoning"].report.get("shortfall", "")) if "reasoning" in self.meta.records else ""
        )

    @property
    def overruled(self) -> Facts:
        """The triples that count although a verdict denies them: they have been deduced or asserted since."""
        return (self.dataset.rejected & self.dataset[v.INFERRED]) | (self.dataset.rejected & self.dataset.asserted)
