"""Sentence models of several shapes. Each is a table with a vector for each word, so the right result is known."""

import json

import numpy as np
import polars as pl
import pytest

from kpreason import InputError
from kpreason.features.embeddings import Embedder, model_folder
from tests.subjects.catalogues import ABOUT, DISHES, indexed, pairs, published, recipes

onnx = pytest.importorskip("onnx", reason="making a model needs onnx, of the extra [dev]")
pytest.importorskip("onnxruntime", reason="needs the extra [text]")

GROUPS = [["?"], ["ask"], ["tell"], *(words.split() for words in DISHES.values())]
GROUPS[3].append("gazpacho")  # a soup that no recipe names
WORDS = {word: group for group, words in enumerate(GROUPS) for word in words}
TABLE = np.eye(len(GROUPS), dtype=np.float32)[list(WORDS.values())]
TEXT = "broth loaf loaf torte"


def model(folder, files=None, inputs=("input_ids",), kind="INT64", pooled=False):
    tensor, node = onnx.helper.make_tensor_value_info, onnx.helper.make_node
    nodes, outputs = [node("Gather", ["table", "input_ids"], ["last_hidden_state"])], ["last_hidden_state"]
    if pooled:
        nodes.append(node("ReduceMax", ["last_hidden_state"], ["sentence_embedding"], axes=[1], keepdims=0))
        outputs.append("sentence_embedding")
    graph = onnx.helper.make_graph(
        nodes,
        "table",
        [tensor(name, getattr(onnx.TensorProto, kind), ["texts", "tokens"]) for name in inputs],
        [tensor(name, onnx.TensorProto.FLOAT, None) for name in outputs],
        [onnx.numpy_helper.from_array(TABLE, "table")],
    )
    (folder / "1_Pooling").mkdir(parents=True)
    versions = {"opset_imports": [onnx.helper.make_opsetid("", 17)], "ir_version": 9}
    onnx.save(onnx.helper.make_model(graph, **versions), folder / "model.onnx")
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "unk_token": "?", "vocab": {word: i for i, word in enumerate(WORDS)}},
    }
    for name, content in {"tokenizer.json": tokenizer, **(files or {})}.items():
        (folder / name).write_text(json.dumps(content))
    return str(folder)


def pooling(*modes):
    usual = ("cls_token", "mean_tokens", "max_tokens")
    return {"1_Pooling/config.json": {f"pooling_mode_{mode}": mode in modes for mode in (*usual, *modes)}}


def prompts(default=None, **named):
    return {"config_sentence_transformers.json": {"prompts": named, "default_prompt_name": default}}


@pytest.mark.parametrize(
    ("shape", "role", "expected"),
    [
        ({}, "query", [0, 0, 0, 1, 1, 2]),
        ({"files": pooling("cls_token")}, "query", [0, 0, 0, 1, 0, 0]),
        ({"files": pooling("max_tokens")}, "query", [0, 0, 0, 1, 1, 1]),
        ({"files": pooling("lasttoken")}, "query", [0, 0, 0, 0, 1, 0]),
        ({"files": pooling("weightedmean_tokens")}, "query", [0, 0, 0, 1, 4, 5]),
        ({"files": pooling("cls_token", "max_tokens")}, "query", [0, 0, 0, 1, 0, 0, 0, 0, 0, 1, 1, 1]),
        ({"files": {"1_Pooling/config.json": {"pooling_mode": "cls"}}}, "query", [0, 0, 0, 1, 0, 0]),
        ({"files": {"sentence_bert_config.json": {"max_seq_length": 2}}}, "query", [0, 0, 0, 1, 0, 1]),
        ({"files": prompts(query="ask ", document="tell ")}, "query", [0, 1, 0, 1, 1, 2]),
        ({"files": prompts(query="ask ", document="tell ")}, "passage", [0, 0, 1, 1, 1, 2]),
        ({"files": prompts("classify", classify="tell ")}, "query", [0, 0, 1, 1, 1, 2]),
        ({"pooled": True}, "query", [0, 0, 0, 1, 1, 1]),
        ({"inputs": ("input_ids", "attention_mask", "token_type_ids", "position_ids")}, "query", [0, 0, 0, 1, 1, 2]),
        ({"kind": "INT32"}, "query", [0, 0, 0, 1, 1, 2]),
    ],
)
def test_a_vector_follows_the_models_own_pooling_prompts_and_inputs(tmp_path, shape, role, expected):
    (vector,) = Embedder(model(tmp_path, **shape))(pl.Series([TEXT]), role)
    assert vector == pytest.approx(np.array(expected) / np.linalg.norm(expected), abs=0.001)


@pytest.mark.parametrize(
    ("shape", "words"),
    [
        ({"inputs": ("input_ids", "pixel_values")}, "wants the input pixel_values"),
        ({"files": pooling("median_tokens")}, "none of these ways"),
        ({"files": {"tokenizer.json": []}}, "cannot be read"),
        ({"files": {"1_Pooling/config.json": 3}}, "config.json cannot be read"),
    ],
)
def test_a_model_that_cannot_be_followed_is_refused(tmp_path, shape, words):
    with pytest.raises(InputError, match=words):
        Embedder(model(tmp_path, **shape))(pl.Series([TEXT]), "query")


def test_a_word_that_only_the_model_knows_is_understood(tmp_path, monkeypatch):
    folder = model(tmp_path / "model")
    plugin = indexed(recipes() + ':q :title "Plain gazpacho" .', tmp_path / "store", **ABOUT, embeddings=folder)
    assert published(plugin) == {(":q", ":soup")}
    assert pairs(plugin.suggest(text="Quick gazpacho", top=1)) == [("_:text", ":soup")]


def test_a_layer_that_the_onnx_file_lacks_is_named(tmp_path):
    layers = {"modules.json": [{"type": f"sentence_transformers.models.{name}"} for name in ("Pooling", "Dense")]}
    with pytest.raises(InputError, match="Dense layer"):
        Embedder(model(tmp_path / "tokens", layers))(pl.Series([TEXT]), "query")
    assert Embedder(model(tmp_path / "whole", layers, pooled=True))(pl.Series([TEXT]), "query").any()


def test_weights_in_a_second_file_are_fetched(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda _, name, **__: asked.append(name) or tmp_path / name)
    model_folder("made/up", download=True)
    assert "onnx/model_quantized.onnx_data" in asked
