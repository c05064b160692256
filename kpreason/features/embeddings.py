"""Vectors of texts from a pretrained sentence model, which onnxruntime runs."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import polars as pl

from kpreason.model.arrays import Floats
from kpreason.model.errors import InputError
from kpreason.model.terms import positions

_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_MOST_TOKENS = 128
"""What the common sentence models were trained on."""


class Embedder:
    """Each text is run once; `texts` and `vectors` are all that it has seen."""

    def __init__(self, model: str, texts: pl.Series | None = None, vectors: Floats | None = None) -> None:
        self.model = model
        self.texts = pl.Series("", [], pl.String) if texts is None else texts
        self.vectors = vectors
        self._lock = Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Embedder, (self.model, self.texts, self.vectors)

    def __call__(self, texts: pl.Series, role: str) -> Floats:
        """texts × dimensions, each of unit length."""
        with self._lock:
            new = texts.filter(positions(texts, self.texts) < 0).unique().sort().alias(self.texts.name)
            if len(new) or self.vectors is None:
                # One text at a time: a quantised model rounds by the batch, so a vector would depend on its company.
                found = np.array([self._vector(text) for text in new], np.float16)
                self.vectors = found if self.vectors is None else np.vstack([self.vectors, found])
                self.texts = pl.concat([self.texts, new])
            return self.vectors[positions(texts, self.texts)].astype(np.float32)

    def _vector(self, text: str) -> Floats:
        tokenizer, session = self._parts
        ids = np.array([tokenizer.encode(text).ids])
        given: Mapping[str, Any] = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        mean = session.run(None, {x.name: given[x.name] for x in session.get_inputs()})[0][0].mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean))

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        try:
            import onnxruntime
            from tokenizers import Tokenizer, Truncation
        except ImportError:
            raise InputError('--embeddings needs the extra [text], as in: pip install ".[text]"') from None
        folder = Path(self.model)
        if not (weights := next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)):
            raise InputError(f"The model {self.model} has none of these files: {', '.join(_WEIGHTS)}.")
        try:
            tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            session = onnxruntime.InferenceSession(weights, providers=["CPUExecutionProvider"])
        except Exception as error:  # neither library has a type of its own for a bad file
            raise InputError(f"The model in {self.model} cannot be read: {error}") from None
        tokenizer.truncation, tokenizer.padding = Truncation(_MOST_TOKENS), None
        return tokenizer.compile(), session


def model_folder(model: str, *, download: bool) -> str:
    """A folder as it is, or the copy of a model of the Hugging Face hub. Only `download` opens a connection."""
    if Path(model).is_dir():
        return model
    try:
        from huggingface_hub import hf_hub_download
    except ImportError:
        raise InputError('--embeddings needs the extra [text], as in: pip install ".[text]"') from None
    problem: Exception | None = None
    for offline in (True, False) if download else (True,):
        for name in _WEIGHTS:
            try:
                folder = Path(hf_hub_download(model, "tokenizer.json", local_files_only=offline)).parent
                hf_hub_download(model, name, local_files_only=offline)
            except Exception as error:  # the hub's own, and those of whichever HTTP client it uses
                problem = error
            else:
                return str(folder)
    if not download:
        raise InputError(
            f"The model {model} of the last run is not on this machine. Fetch it with --embeddings {model}"
        )
    raise InputError(f"{model} is no folder, and no ONNX model that the Hugging Face hub can give: {problem}")
