"""What the values of a property are, and how a new one joins them."""

import numpy as np
import pyoxigraph as ox

from kpreason.compute.arrays import NONE, Ints, ints
from kpreason.labels.hierarchies import skos_concepts
from kpreason.model import vocabulary as v
from kpreason.model.facts import Facts, Relation
from kpreason.model.membership import NO_HIERARCHY
from kpreason.runs.run import Run

_SKOS = f"<{v.SKOS}{{}}>"


def _stated(run: Run, name: str) -> Relation:
    return run.dataset.asserted[int(run.terms.find([_SKOS.format(name)])[0])]


def concepts(run: Run, p: int) -> Ints:
    """All those of SKOS, in use or not, if the property has any as values."""
    ids = skos_concepts(asserted := run.dataset.asserted, run.terms)
    return ids if not run.target(p).is_typing and np.isin(ids, asserted[p].columns[1]).any() else NONE


def noun(run: Run, p: int) -> str:
    if len(concepts(run, p)):
        return "concept"
    are_classes = np.isin(run.dataset.asserted[p].columns[1], run.lookup.all_classes()).any()
    return "class" if run.target(p).is_typing or are_classes else "value"


def declaration(run: Run, p: int, new: int, label: str, parent: int | None) -> Facts:
    """A concept joins the scheme of its parent, or else that of most values in use, and takes their language."""
    terms, kind, order = run.terms, noun(run, p), run.target(p).hierarchy
    if kind == "concept":
        words = "Concept", "prefLabel", "inScheme", "broader"
        is_a, named, in_scheme, broader = terms.encode(map(_SKOS.format, words))
        used, schemes = run.dataset.asserted[p].columns[1], _stated(run, "inScheme") | _stated(run, "topConceptOf")
        near = ints([parent]) if parent is not None and len(schemes.objects(parent)) else used
        found, counts = np.unique(schemes.follow(near)[1], return_counts=True)
        tags = terms.decode(_stated(run, "prefLabel").objects(used)).str.extract(r'"@([\w-]+)$').unique()
        text = ox.Literal(label, language=tags[0] if len(tags) == 1 else None)
        pairs = [(v.TYPE, is_a), (named, terms.encode([str(text)])[0])]
        pairs += [(in_scheme, found[counts.argmax()])] if len(found) else []
        order = broader if order == NO_HIERARCHY else order
    else:
        pairs = [(v.LABEL, terms.encode([str(ox.Literal(label))])[0])] + [(v.TYPE, v.CLASS)] * (kind == "class")
    pairs += [(order, parent)] if parent is not None and order != NO_HIERARCHY else []
    return Facts.from_triples((new, int(q), int(value)) for q, value in pairs)
