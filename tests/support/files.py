"""Files on disk, and what the readers make of them."""

import pyoxigraph as ox

from kpreason.model.terms import Terms
from kpreason.model.vocabulary import PREFIXES
from kpreason.store.formats.parsing import parse_file
from kpreason.store.nquads import quads

E = "http://example.org/"
HEAD = " ".join(f"PREFIX {prefix}: <{iri}>" for prefix, iri in {"": E, **PREFIXES}.items()) + "\n"


def saved(folder, name, content):
    path = folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode(errors="surrogateescape"))
    return path


def parsed(path, **options):
    terms = Terms()
    return set(quads(parse_file(path, **options).table.coded(terms).columns(), terms))


def turtle(text):
    return set(ox.parse(HEAD + text, ox.RdfFormat.TRIG))


def same_graph(*graphs):
    left, right = map(ox.Dataset, graphs)
    for dataset in (left, right):
        dataset.canonicalize(ox.CanonicalizationAlgorithm.UNSTABLE)
    return set(left) == set(right)
