"""Vectors of texts from a pretrained sentence model, which onnxruntime runs."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import polars as pl

from kpreason.compute.arrays import Floats, Ints, concat, distinct
from kpreason.model.errors import InputError
from kpreason.model.terms import positions

_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_CONFIGURATION = ("1_Pooling/config.json", "sentence_bert_config.json", "config_sentence_transformers.json")
_MODULES, _KNOWN_MODULES = "modules.json", ("Transformer", "Pooling", "Normalize")
_MOST_TOKENS = 128
"""Unless the model says otherwise: what the common ones were trained on."""
_Reduce = Callable[[Any], Any]
_INPUTS: Mapping[str, _Reduce] = {
    "input_ids": lambda ids: ids,
    "attention_mask": np.ones_like,
    "token_type_ids": np.zeros_like,
    "position_ids": lambda ids: np.arange(ids.shape[1])[None],
}
_POOLING: Mapping[str, _Reduce] = {
    "cls": lambda tokens: tokens[0],
    "max": lambda tokens: tokens.max(axis=0),
    "mean": lambda tokens: tokens.mean(axis=0),
    "weightedmean": lambda tokens: np.average(tokens, axis=0, weights=np.arange(1, len(tokens) + 1)),
    "lasttoken": lambda tokens: tokens[-1],
}


class Embedder:
    """Each text is run once; `texts` and `vectors` are all that it has seen."""

    def __init__(self, model: str) -> None:
        self.model, self.texts = model, pl.Series("", [], pl.String)
        self.vectors: Floats | None = None
        self._used: list[Ints] = []
        self._lock = Lock()

    @property
    def identity(self) -> str:
        """All that a text's vector depends on."""
        return json.dumps([self.model, *map(self._configuration, _CONFIGURATION)])

    def in_use(self) -> tuple[pl.Series, Floats | None]:
        """The texts that were asked for, and their vectors."""
        used = distinct(concat(self._used))
        return self.texts.gather(used), None if self.vectors is None else self.vectors[used]

    def __call__(self, texts: pl.Series, role: str) -> Floats:
        """texts × dimensions, each of unit length. The role is "query" for an individual, and "passage" for a class."""
        about = self._configuration("config_sentence_transformers.json")
        prompts = about.get("prompts") or {}
        names = (role, role.replace("passage", "document"), about.get("default_prompt_name"))
        texts = next((prompts[name] for name in names if prompts.get(name)), "") + texts
        with self._lock:
            new = texts.filter(positions(texts, self.texts) < 0).unique().sort().alias(self.texts.name)
            if len(new) or self.vectors is None:
                # One text at a time: a quantised model rounds by the batch, so a vector would depend on its company.
                found = np.array([self._vector(text) for text in new], np.float16)
                self.vectors = found if self.vectors is None else np.vstack([self.vectors, found])
                self.texts = pl.concat([self.texts, new])
            self._used.append(positions(texts, self.texts))
            return self.vectors[self._used[-1]].astype(np.float32)

    def _vector(self, text: str) -> Floats:
        tokenizer, session, pool = self._parts
        ids = np.array([tokenizer.encode(text).ids or [0]])
        wanted = {
            x.name: _INPUTS[x.name](ids).astype(np.int32 if "int32" in x.type else np.int64)
            for x in session.get_inputs()
        }
        outputs = session.run(None, wanted)
        names = [x.name for x in session.get_outputs()]
        found = outputs[names.index("sentence_embedding") if "sentence_embedding" in names else 0][0]
        vector = pool(found) if found.ndim == 2 else found
        return np.asarray(vector / max(np.linalg.norm(vector), 1e-9))

    def _configuration(self, name: str) -> Mapping[str, Any]:
        if not (path := Path(self.model, name)).is_file():
            return {}
        try:
            return dict(json.loads(path.read_bytes()))
        except (ValueError, TypeError) as error:
            raise InputError(f"{path} cannot be read: {error}") from None

    def _refuse_other_layers(self) -> None:
        """Those that follow the pooling are in no ONNX file that gives only the tokens."""
        path = Path(self.model, _MODULES)
        listed = path.read_text("utf-8", "replace") if path.is_file() else ""
        for layer in re.findall(r'"type":\s*"[^"]*?(\w+)"', listed):
            if layer not in _KNOWN_MODULES:
                raise InputError(
                    f"The model in {self.model} has a {layer} layer that its ONNX file lacks, so its vectors would be "
                    "wrong. Export it with the output sentence_embedding, or choose another model."
                )

    @cached_property
    def _parts(self) -> tuple[Any, Any, _Reduce]:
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
        if unknown := [x.name for x in session.get_inputs() if x.name not in _INPUTS]:
            raise InputError(f"The model in {self.model} is no sentence model: it wants the input {unknown[0]}.")
        if "sentence_embedding" not in [x.name for x in session.get_outputs()]:
            self._refuse_other_layers()
        pooling, limits = (self._configuration(name) for name in _CONFIGURATION[:2])
        modes = [name.split("_")[2] for name, is_on in pooling.items() if name.startswith("pooling_mode_") and is_on]
        pools = [pool for name, pool in _POOLING.items() if name in (modes or [pooling.get("pooling_mode", "mean")])]
        if not pools:
            raise InputError(
                f"The model in {self.model} pools its tokens in none of these ways: {', '.join(_POOLING)}."
            )
        tokenizer.truncation, tokenizer.padding = Truncation(limits.get("max_seq_length") or _MOST_TOKENS), None
        return tokenizer.compile(), session, lambda tokens: np.concatenate([pool(tokens) for pool in pools])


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
                for other in (*_CONFIGURATION, _MODULES, f"{name}_data", f"{name}.data") if download else ():
                    with suppress(Exception):  # a model need not have them
                        hf_hub_download(model, other)
                return str(folder)
    if not download:
        raise InputError(
            f"The model {model} of the last run is not on this machine. Fetch it with --embeddings {model}"
        )
    raise InputError(f"{model} is no folder, and no ONNX model that the Hugging Face hub can give: {problem}")
