"""From the user's settings, whose names are looked up in the store, to what the predictor is given."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from hashlib import sha256

from kpreason.compute.arrays import Ints, distinct
from kpreason.features.embeddings import Embedder, model_folder
from kpreason.labels.exclusions import Exclusions
from kpreason.labels.taxonomy import Taxonomy
from kpreason.learn.workers import workers
from kpreason.model import vocabulary as v
from kpreason.model.dataset import Dataset
from kpreason.model.errors import InputError
from kpreason.model.facts import Relation
from kpreason.model.membership import Target
from kpreason.model.settings import Predicting
from kpreason.predict.guesses import Guesses
from kpreason.predict.knowledge import Knowledge
from kpreason.predict.model import Model
from kpreason.predict.predictor import belief, fit
from kpreason.predict.publishing import publishable
from kpreason.reasoning.closure import Closure
from kpreason.reasoning.reasoner import Reasoner
from kpreason.reasoning.shapes.spelling import Spelling
from kpreason.runs.lookup import Lookup
from kpreason.runs.targets import wanted
from kpreason.store.cache import load_arrays, pack_texts, save_arrays, unpack_texts
from kpreason.store.nquads import in_memory
from kpreason.store.snapshot import Snapshot
from kpreason.store.sparql.guards import refuse_network
from kpreason.store.sparql.queries import Query
from kpreason.store.sparql.scope import Scope


@dataclass(frozen=True)
class Prediction:
    models: Sequence[Model]
    """The most specific question first."""
    published: Guesses
    vetoed: int
    """Guesses that would have been published, had the ontology or a verdict not ruled them out."""


@dataclass(frozen=True)
class Request:
    """For one target. It can be put to the store's closure, or to one from which labels were hidden."""

    snapshot: Snapshot
    settings: Predicting
    target: Target
    named: Ints
    excluded: Ints
    ignored: Ints
    among: Ints | None
    pairs: list[Relation]
    embedder: Embedder | None

    def knowledge(self, closure: Closure) -> Knowledge:
        snapshot, same = self.snapshot, closure.aliases.representative
        exclusions = Exclusions.of(Taxonomy.of(closure, self.target, self.named), snapshot.dataset.rejected)
        verdicts = snapshot.meta.drawn_facts(snapshot.terms), snapshot.dataset.accepted
        drawn, accepted = (Relation.of(*map(same, own[self.target.predicate].columns)) for own in verdicts)
        terms = self.named, self.excluded, self.ignored, self.among
        spelling = Spelling(*snapshot.spelling)
        return Knowledge(exclusions, self.settings, *terms, drawn, accepted, self.pairs, self.embedder, spelling)

    def predict(
        self,
        closure: Closure,
        reasoner: Reasoner,
        scheduler: str | None,
        sample: Ints | None = None,
        models: Sequence[Model] | None = None,
    ) -> tuple[Knowledge, Prediction]:
        """With the `models` of the same data and the same fitting settings, nothing is fitted."""
        knowledge, settings = replace(self.knowledge(closure), sample=sample), self.settings
        if models is None:
            with workers(scheduler) as pool, _kept(self.embedder, self.snapshot):
                models = fit(knowledge, pool)
        published, refuted = publishable(belief(knowledge, models), knowledge, reasoner)
        least = settings.target_precision or settings.min_confidence
        return knowledge, Prediction(
            models, published, refuted + sum(int((own.vetoed >= least).sum()) for own in models)
        )


def requests(
    snapshot: Snapshot, closure: Closure, settings: Predicting, *, lenient: bool, for_fitting: bool = True
) -> list[Request]:
    """`lenient` is for the settings of an earlier run: their names may have left the store, and nothing is fetched."""
    lookup, same = Lookup(snapshot, lenient=lenient), closure.aliases.representative
    weights = {_relation(name, lookup, snapshot, settings): weight for name, weight in settings.weights.items()}
    pairs = [Relation.of(*same(_selected(snapshot, query, "--pairs", 2))) for query in settings.pairs if for_fitting]
    among = same(_selected(snapshot, settings.among, "--among", 1)[0]) if settings.among and for_fitting else None
    embedder = Embedder(model_folder(settings.embeddings, download=False)) if settings.embeddings else None
    found = wanted(snapshot, settings, lenient=lenient)
    lookup.properties(settings.label_properties)
    excluded = same(lookup.values(settings.exclude_classes, [own.target for own in found]))
    shared = excluded, same(lookup.properties(settings.ignore)), among, pairs, embedder
    settings = replace(settings, weights=weights)
    return [Request(snapshot, settings, own.target, distinct(same(own.classes)), *shared) for own in found]


@contextmanager
def _kept(embedder: Embedder | None, snapshot: Snapshot) -> Iterator[None]:
    """The vectors of the texts that are in use are kept beside the store, a file for each model."""
    if embedder is None or not (folder := snapshot.place.workspace):
        yield
        return
    path = folder / f"vectors-{sha256(embedder.identity.encode()).hexdigest()[:16]}.npz"
    if embedder.vectors is None and (arrays := load_arrays(path)):
        embedder.texts, embedder.vectors = unpack_texts(arrays["texts"]), arrays["vectors"]
    before = len(embedder.texts)
    yield
    texts, vectors = embedder.in_use()
    if not before == len(texts) == len(embedder.texts):
        with suppress(OSError):  # they can be made again
            save_arrays(path, {"texts": pack_texts(texts), "vectors": vectors})


def _relation(name: str, lookup: Lookup, snapshot: Snapshot, settings: Predicting) -> str:
    made = [f"kernel:{kernel}" for kernel in settings.kernels] + [f"pairs:{i + 1}" for i in range(len(settings.pairs))]
    if name.startswith(("kernel:", "pairs:")):
        if name not in made:
            raise InputError(f"A weight is given for {name}, but no --kernel or --pairs makes that relation.")
        return name
    _, way, term = ["", "", name] if len(parts := re.split(r"^(\^|link:|words:)", name)) == 1 else parts
    return way + snapshot.terms[int(lookup.properties([term])[0])]


def _selected(snapshot: Snapshot, query: str, option: str, width: int) -> Ints:
    """variables × rows: the answers whose terms are all in the store."""
    refuse_network(query, snapshot.prefixes, is_update=False)  # the query may have come with a loaded export
    facts = Dataset({v.DEFAULT_GRAPH: snapshot.dataset.asserted | snapshot.dataset[v.INFERRED]})
    answer = Query(query, snapshot.prefixes, Scope([""])).answer(in_memory(facts, snapshot.terms))
    if len(answer.variables) != width:
        raise InputError(
            f"A query for {option} must be a SELECT of exactly {('one variable', 'two variables')[width - 1]}."
        )
    ids = snapshot.terms.find(str(row[name]) for row in answer if len(row) == width for name in answer.variables)
    return ids.reshape(-1, width)[(ids.reshape(-1, width) >= 0).all(axis=1)].T
