"""Files of integer facts with their dictionary. They hold plain arrays, so reading one runs no code."""

import io
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from kpreason.model.arrays import concat, distinct, ints
from kpreason.model.dataset import Dataset
from kpreason.model.facts import Facts, Relation
from kpreason.model.terms import Terms
from kpreason.store.disk import replacing


def save_arrays(path: Path, arrays: Mapping[str, Any], *, durable: bool = False) -> None:
    with replacing(path, durable=durable) as file:
        np.savez(file, **arrays)


def load_arrays(path: Path) -> dict[str, Any] | None:
    """None if the file is missing or damaged; the archive's checksums tell."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            return dict(archive)
    except (OSError, ValueError, EOFError, KeyError, TypeError, RuntimeError, zipfile.BadZipFile):
        return None


def pack_texts(texts: pl.Series) -> Any:
    buffer = io.BytesIO()
    texts.to_frame("text").write_ipc(buffer, compression="lz4", compat_level=pl.CompatLevel.oldest())
    return np.frombuffer(buffer.getbuffer(), np.uint8)


def unpack_texts(packed: Any) -> pl.Series:
    return pl.read_ipc(packed.tobytes())["text"]


def save_datasets(
    path: Path, datasets: Mapping[str, Dataset], terms: Terms, label: str = "", *, durable: bool = False
) -> None:
    relations = [
        (number, graph, p, relation.pairs)
        for number, dataset in enumerate(datasets.values())
        for graph, facts in dataset.graphs.items()
        for p, relation in facts.relations.items()
    ]
    arrays = {
        "label": np.array(label),
        "names": np.array(list(datasets), dtype=np.str_),
        "terms": pack_texts(terms.text),
        "index": ints([(*key, len(pairs)) for *key, pairs in relations]).reshape(-1, 4),
        "pairs": concat([pairs for *_, pairs in relations]),
    }
    save_arrays(path, arrays, durable=durable)


def load_datasets(path: Path, terms: Terms, label: str = "") -> dict[str, Dataset] | None:
    arrays = load_arrays(path)
    if arrays is None or str(arrays.get("label")) != label:
        return None
    found: list[dict[int, dict[int, Relation]]] = [{} for _ in arrays["names"]]
    start = 0
    for number, graph, p, size in arrays["index"].tolist():
        found[number].setdefault(graph, {})[p] = Relation(arrays["pairs"][start : start + size])
        start += size
    datasets = [Dataset({graph: Facts(relations) for graph, relations in graphs.items()}) for graphs in found]

    # Terms that only deleted quads used are left behind, or the dictionary would grow for ever.
    texts = unpack_texts(arrays["terms"])
    used = np.zeros(len(texts), np.bool_)
    for column in (arrays["pairs"] >> 32, arrays["pairs"] & 0xFFFFFFFF, distinct(arrays["index"][:, 1:3].ravel())):
        used[column] = True
    if not (used.mean() > 0.7 and terms.adopt(texts)):
        names = np.arange(len(texts))
        names[used] = terms.encode(texts.filter(used))
        datasets = [dataset.renamed(names) for dataset in datasets]
    return dict(zip(arrays["names"].tolist(), datasets, strict=True))
