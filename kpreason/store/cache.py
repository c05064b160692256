"""Files of integer facts with their dictionary. They hold plain arrays, so reading one runs no code."""

import io
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl

from kpreason.compute.arrays import NONE, concat, ints
from kpreason.model.dataset import Dataset
from kpreason.model.facts import Facts, Relation
from kpreason.model.terms import Terms
from kpreason.model.vocabulary import FIXED_TERMS
from kpreason.store.disk import replacing

Arrays = Mapping[str, Any]


def save_arrays(path: Path, arrays: Arrays, *, durable: bool = False) -> None:
    with replacing(path, durable=durable) as file:
        np.savez(file, **arrays)


def load_arrays(source: Path | IO[bytes], label: str | None = None) -> Arrays | None:
    """None if the file is missing, has another label, or is damaged; the archive's checksums tell."""
    try:
        with source.open("rb") if isinstance(source, Path) else source as file, np.load(file) as archive:
            return dict(archive) if label in (None, str(archive.get("label"))) else None
    except (OSError, ValueError, EOFError, KeyError, TypeError, RuntimeError, zipfile.BadZipFile):
        return None


def pack_texts(texts: pl.Series) -> Any:
    buffer = io.BytesIO()
    texts.to_frame("text").write_ipc(buffer, compression="lz4", compat_level=pl.CompatLevel.oldest())
    return np.frombuffer(buffer.getbuffer(), np.uint8)


def unpack_texts(packed: Any) -> pl.Series:
    return pl.read_ipc(packed.tobytes())["text"]


def pack_datasets(datasets: Mapping[str, Dataset], terms: Terms, label: str = "") -> Arrays:
    """With the terms that they use and no others, so that nothing which was deleted is kept."""
    relations = [
        (number, graph, p, relation.pairs)
        for number, dataset in enumerate(datasets.values())
        for graph, facts in dataset.graphs.items()
        for p, relation in facts.relations.items()
    ]
    index = ints([(*key, len(pairs)) for *key, pairs in relations]).reshape(-1, 4)
    used = terms.mask(concat([np.arange(len(FIXED_TERMS)), index[:, 1:3].ravel()]))
    pairs = np.concatenate([NONE, *(pairs for *_, pairs in relations)])  # a copy, also of one
    halves = pairs.view(np.int32)  # every subject and object
    used[halves] = True
    kept, names = np.flatnonzero(used), np.cumsum(used, dtype=np.int32) - 1  # in order, so the pairs stay sorted
    moved = np.flatnonzero(halves > np.argmin(used))
    halves[moved], index[:, 1:3] = names[halves[moved]], names[index[:, 1:3]]
    return {
        "label": np.array(label),
        "names": np.array(list(datasets), dtype=np.str_),
        "terms": pack_texts(terms.decode(kept)),
        "index": index,
        "pairs": pairs,
    }


def unpack_datasets(arrays: Arrays, terms: Terms) -> dict[str, Dataset]:
    texts = unpack_texts(arrays["terms"])
    ids = None if terms.adopt(texts) else terms.encode(texts)
    found: list[dict[int, dict[int, Relation]]] = [{} for _ in arrays["names"]]
    start = 0
    for number, graph, p, size in arrays["index"].tolist():
        relation, start = Relation(arrays["pairs"][start : start + size]), start + size
        if ids is not None:
            graph, p, relation = int(ids[graph]), int(ids[p]), Relation.of(*(ids[x] for x in relation.columns))
        found[number].setdefault(graph, {})[p] = relation
    datasets = (Dataset({graph: Facts(relations) for graph, relations in graphs.items()}) for graphs in found)
    return dict(zip(arrays["names"].tolist(), datasets, strict=True))


def load_datasets(source: Path | IO[bytes], terms: Terms, label: str = "") -> dict[str, Dataset] | None:
    arrays = load_arrays(source, label)
    return None if arrays is None else unpack_datasets(arrays, terms)
