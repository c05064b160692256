import json
import subprocess
import sys

import pyoxigraph as ox
import pytest

from kpreason.cli import main
from tests.cli.commands import run
from tests.support.graphs import EX, RESERVE, ROOT, SCORES, quads


def test_the_main_job_and_a_second_run_that_changes_no_quad(tmp_path):
    summary = run("materialize", tmp_path / "s", *RESERVE).stdout
    assert all(word in summary for word in ("Deduced", "Predicted", "Estimated precision", "Vetoed"))
    before = quads(tmp_path / "s")
    run("materialize", tmp_path / "s", *RESERVE)
    run("materialize", tmp_path / "s", "--method", "svm", "--dry-run")
    assert quads(tmp_path / "s") == before
    rows = json.loads(run("query", tmp_path / "s", SCORES, "--format", "json").stdout)["results"]["bindings"]
    assert len(rows) == len(list(ox.Store(tmp_path / "s").query(SCORES))) > 30


def test_the_stages_one_by_one_equal_materialize(tmp_path, store):
    run("load", tmp_path / "s", *RESERVE), run("reason", tmp_path / "s"), run("predict", tmp_path / "s")
    assert quads(tmp_path / "s", meta=False) == quads(store, meta=False)


@pytest.mark.parametrize(
    ("format", "opening"),
    [("table", "x\n-"), ("tsv", "?x\n<"), ("csv", "x\nhttp"), ("json", '{"head"'), ("xml", "<?xml")],
)
def test_result_formats(store, format, opening):
    assert run("query", store, "-", "--format", format, input="SELECT ?x { ?x a ex:Otter }").stdout.startswith(opening)


@pytest.mark.parametrize("file", sorted((ROOT / "examples/queries").iterdir()), ids=lambda file: file.name)
def test_the_example_queries_find_likely_types(store, file):
    assert "\t0.9" in run("query", store, file, "--format", "tsv").stdout.replace('"', "")


def test_the_example_script():
    output = subprocess.check_output([sys.executable, ROOT / "examples/reserve.py"], text=True)
    assert (
        "by deduction" in output and "cannot be a ex:Duck" in output and "ex:new is predicted to be a ex:Bat" in output
    )


def test_verdicts_by_threshold_and_json_output(store):
    ducks = json.loads(
        run("predictions", store, "--class", "ex:Duck", "--min-confidence", 0.6, "--format", "json").stdout
    )
    assert {duck["class"] for duck in ducks} == {EX + "Duck"}
    run("accept", store, "--class", "ex:Duck", "--min-confidence", 0.6)
    assert json.loads(run("status", store, "--format", "json").stdout)["accepted"] == len(ducks)
    assert json.loads(run("explain", store, "ex:puddle", "ex:Duck", "--format", "json").stdout)["status"] == "accepted"
    figures = json.loads(run("evaluate", store, "--method", "svm", "--folds", 3, "--format", "json").stdout)
    assert figures["svm"].keys() >= {"auc_pr", "f1", "accuracy"}


def test_check_exits_with_1_on_a_contradiction(store):
    run("check", store), run("update", store, "INSERT DATA { ex:splash a ex:Duck }")
    assert "cax-dw" in run("check", store, code=1).stdout


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["load", "STORE", "absent.ttl"], 1, "absent.ttl: no such file"),
        (["query", "STORE", "absent.rq"], 1, "absent.rq"),
        (["update", "STORE", "INSERT DATA { nope:a ex:b 1 }"], 1, "prefix"),
        (["explain", "STORE", "ex:pudle", "ex:Duck"], 1, "Did you mean ex:puddle"),
        (["predict", "STORE", "--min-confidence", "2"], 2, "--min-confidence"),
        (["predict", "STORE", "--param", "k=0.5"], 1, "whole number"),
        (["accept", "STORE", "ex:puddle"], 2, "INDIVIDUAL CLASS"),
        (["status", "absent"], 1, "no store at absent"),
        (["materialize", ".", RESERVE[0]], 1, "not a store"),
        (["materialize", *RESERVE], 1, "is a file"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(store, monkeypatch, arguments, code, words):
    monkeypatch.chdir(store.parent)
    before = quads(store)
    result = run(*(store if word == "STORE" else word for word in arguments), code=code)
    assert words in result.stderr and not result.stdout
    assert quads(store) == before and [path.name for path in store.parent.iterdir()] == ["store"]


def test_an_empty_store(tmp_path):
    ox.Store(tmp_path / "s")
    assert "no triples" in run("predict", tmp_path / "s", code=1).stderr


def test_help_has_examples_and_loads_no_heavy_library():
    assert all("Example" in run(command, "--help").stdout for command in main.commands)
    probe = "import sys, kpreason.cli; print({'numpy', 'polars', 'pyoxigraph'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == "set()"


def test_shell_completion():
    words = {"_KPREASON_COMPLETE": "bash_complete", "COMP_WORDS": "kpreason reason s --reasoner h", "COMP_CWORD": "4"}
    assert run(env=words, prog_name="kpreason").stdout.strip() == "plain,hermit"
