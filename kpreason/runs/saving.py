"""The saved model: plain arrays, and an outline in JSON of how they nest. Reading it runs no code."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from kpreason.features.coverage import ClassNames
from kpreason.features.numbers import Scales
from kpreason.features.table import Vocabulary
from kpreason.learn.noise import Noise
from kpreason.learn.pool import Pool
from kpreason.model.terms import Terms
from kpreason.predict.census import Census, PlainFacts
from kpreason.predict.confidence import Accounts
from kpreason.predict.crowds import Crowds
from kpreason.predict.doubts import Usual
from kpreason.predict.model import Model
from kpreason.predict.newcomers import Reader
from kpreason.predict.parents import Parents
from kpreason.predict.scoring import Scorer
from kpreason.predict.verdicts import Answers
from kpreason.store.cache import load_arrays, pack_texts, save_arrays, unpack_texts

_KINDS: dict[str, Any] = {
    kind.__name__: kind
    for kinds in (
        (Model, Accounts, Crowds, Answers, Noise),
        (Scorer, Pool, Parents, Census, PlainFacts, Usual),
        (Reader, Vocabulary, Scales, ClassNames),
    )
    for kind in kinds
}
_TERMS = {
    "Model": ("individuals",),
    "Scorer": ("classes",),
    "Parents": ("ids",),
    "Reader": ("hidden_forward", "hidden_backward", "usual_types"),
}
"""The fields that hold term ids, which are saved as text."""


def save_models(path: Path, models: Mapping[int, Sequence[Model]], label: str, terms: Terms) -> None:
    arrays, names = dict[str, Any](), dict[int, str]()

    def outline(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            arrays[name := names.setdefault(id(value), str(len(arrays)))] = value  # once, however often it is used
            return {"array": name}
        if isinstance(value, sparse.csr_array):
            return {"matrix": [*map(outline, (value.data, value.indices, value.indptr)), list(map(int, value.shape))]}
        if type(value).__name__ in _KINDS:
            parts = {field.name: getattr(value, field.name) for field in fields(value)}
            parts |= {name: pack_texts(terms.decode(parts[name])) for name in _TERMS.get(type(value).__name__, ())}
            return {type(value).__name__: outline(parts)}
        if isinstance(value, Mapping):
            return {"mapping": [[key, outline(own)] for key, own in value.items()]}
        return list(map(outline, value)) if isinstance(value, list | tuple) else value

    text = json.dumps(outline({terms[p]: own for p, own in models.items()}))
    save_arrays(path, {**arrays, "label": np.array(label), "outline": np.frombuffer(text.encode(), np.uint8)})


def load_models(path: Path, label: str, terms: Terms) -> Mapping[int, Sequence[Model]] | None:
    if (arrays := load_arrays(path, label)) is None:
        return None

    def built(part: dict[str, Any]) -> Any:
        ((kind, content),) = part.items()
        if kind == "array":
            return arrays[content]
        if kind == "matrix":
            return sparse.csr_array(tuple(content[:3]), shape=tuple(content[3]))
        if kind in _TERMS:
            content |= {name: terms.encode(unpack_texts(content[name])) for name in _TERMS[kind]}
        return dict(content) if kind == "mapping" else _KINDS[kind](**content)

    found = json.loads(arrays["outline"].tobytes(), object_hook=built)
    return dict(zip(terms.encode(list(found)).tolist(), found.values(), strict=True))
