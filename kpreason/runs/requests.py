"""From the user's settings, whose names are looked up in the store, to a predictor."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from hashlib import sha256

from kpreason.features.embeddings import Embedder, model_folder
from kpreason.features.network import Evidence
from kpreason.labels.knowledge import Knowledge
from kpreason.labels.taxonomy import Taxonomy, spellings
from kpreason.learn.workers import workers
from kpreason.model import vocabulary as v
from kpreason.model.arrays import Ints, concat, distinct, ints
from kpreason.model.dataset import Dataset
from kpreason.model.errors import InputError
from kpreason.model.facts import Facts, Relation
from kpreason.model.membership import Target
from kpreason.model.settings import Predicting
from kpreason.predict.materials import Sources
from kpreason.predict.predictor import Predictor
from kpreason.reasoning.closure import Closure
from kpreason.reasoning.reasoner import Reasoner
from kpreason.runs.names import Names
from kpreason.runs.targets import wanted
from kpreason.store.cache import load_arrays, pack_texts, save_arrays, unpack_texts
from kpreason.store.nquads import in_memory
from kpreason.store.snapshot import Snapshot
from kpreason.store.sparql.guards import refuse_network
from kpreason.store.sparql.queries import Query
from kpreason.store.sparql.scope import Scope


@dataclass(frozen=True)
class Request:
    """For one target."""

    snapshot: Snapshot
    settings: Predicting
    target: Target
    named: Ints
    ignored: Ints
    pairs: list[Relation]
    embedder: Embedder | None
    without: frozenset[str] = frozenset()

    def knowledge(self, closure: Closure) -> Knowledge:
        taxonomy = Taxonomy.of(closure, self.target, self.named)
        snapshot, p = self.snapshot, self.target.predicate
        rejected = Facts({v.NOT_A: snapshot.dataset.rejected[p]})
        return Knowledge.of(taxonomy, rejected, snapshot.meta.drawn_facts(snapshot.terms)[p])

    @contextmanager
    def predictor(
        self, closure: Closure, reasoner: Reasoner, scheduler: str | None, *, every_fold: bool = False
    ) -> Iterator[Predictor]:
        knowledge = self.knowledge(closure)
        # Asserted links only: a deduced one may follow from the very label that is held out.
        is_individual, ignored = knowledge.taxonomy.is_individual, set(self.ignored.tolist())
        evidence = Evidence.of(closure.stated, closure.terms, is_individual, knowledge.visible_types, ignored)
        sources = Sources(knowledge, evidence, self.settings, self.pairs, self.embedder, self.without, every_fold)
        with workers(scheduler) as pool, _kept(self.embedder, self.snapshot):
            yield Predictor(sources, pool, reasoner, self.named)


def requests(snapshot: Snapshot, closure: Closure, settings: Predicting, *, lenient: bool) -> list[Request]:
    """`lenient` is for the settings of an earlier run: their names may have left the store, and nothing is fetched."""
    names, same, facts = Names(snapshot, lenient=lenient), closure.aliases.representative, closure.facts
    weights = {_relation(name, names, snapshot, settings): weight for name, weight in settings.weights.items()}
    pairs = [Relation.of(*map(same, _pairs(snapshot, query))) for query in settings.pairs]
    embedder = Embedder(model_folder(settings.embeddings, download=False)) if settings.embeddings else None
    found = []
    for own in wanted(snapshot, settings, lenient=lenient):
        ignored = concat([same(names.properties(settings.ignore)), ints([own.target.hierarchy])])
        ignored = concat([ignored, facts[v.SUBPROPERTY_OF].subjects(ignored), spellings(closure, own.target)])
        ignored = concat([ignored, (facts[v.INVERSE_OF] | facts[v.INVERSE_OF].flipped()).objects(ignored)])
        named = distinct(same(own.classes))
        found.append(Request(snapshot, replace(settings, weights=weights), own.target, named, ignored, pairs, embedder))
    return found


@contextmanager
def _kept(embedder: Embedder | None, snapshot: Snapshot) -> Iterator[None]:
    """Vectors are kept beside the store, a file for each model."""
    if embedder is None or not (folder := snapshot.place.workspace):
        yield
        return
    path = folder / f"vectors-{sha256(embedder.model.encode()).hexdigest()[:16]}.npz"
    if embedder.vectors is None and (arrays := load_arrays(path)):
        embedder.texts, embedder.vectors = unpack_texts(arrays["texts"]), arrays["vectors"]
    before = len(embedder.texts)
    yield
    if len(embedder.texts) > before:
        with suppress(OSError):  # they can be made again
            save_arrays(path, {"texts": pack_texts(embedder.texts), "vectors": embedder.vectors})


def _relation(name: str, names: Names, snapshot: Snapshot, settings: Predicting) -> str:
    made = [f"kernel:{kernel}" for kernel in settings.kernels] + [f"pairs:{i + 1}" for i in range(len(settings.pairs))]
    if name.startswith(("kernel:", "pairs:")):
        if name not in made:
            raise InputError(f"A weight is given for {name}, but no --kernel or --pairs makes that relation.")
        return name
    _, way, term = ["", "", name] if len(parts := re.split(r"^(\^|link:|words:)", name)) == 1 else parts
    return way + snapshot.terms[int(names.properties([term])[0])]


def _pairs(snapshot: Snapshot, query: str) -> tuple[Ints, Ints]:
    refuse_network(query, snapshot.prefixes, is_update=False)  # the query may have come with a loaded export
    facts = Dataset({v.DEFAULT_GRAPH: snapshot.dataset.asserted | snapshot.dataset[v.INFERRED]})
    answer = Query(query, snapshot.prefixes, Scope([""])).answer(in_memory(facts, snapshot.terms))
    if len(answer.variables) != 2:
        raise InputError("A query for --pairs must be a SELECT of exactly two variables.")
    ids = snapshot.terms.find(str(row[name]) for row in answer if len(row) == 2 for name in answer.variables)
    left, right = ids.reshape(-1, 2)[(ids.reshape(-1, 2) >= 0).all(axis=1)].T
    return left, right
