"""`evaluate --gold`, against figures worked out on paper."""

import json

import pytest

from kpreason import InputError, Plugin
from tests.cli.commands import run
from tests.subjects.catalogues import ABOUT, ASKED, RIGHT, indexed, published, recipes, written
from tests.support.graphs import EX, loaded


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gold") / "store"
    assert published(indexed(recipes() + ASKED, folder, **ABOUT)) == RIGHT
    return folder


def test_precision_and_recall_at_each_rank(folder, tmp_path):
    """:q0 is right, :q1 has one of its two, :q2 is wrong, and the store has never heard of :q9."""
    gold = written(tmp_path, ":q0 :about :soup . :q1 :about :cake, :sweets . :q2 :about :cake . :q9 :about :soup .")
    figures = json.loads(run("evaluate", folder, "--gold", gold, "--format", "json").stdout)["auto"]
    assert figures["ranks"] == [{"k": k, "precision": 0.6667, "recall": 0.375} for k in (1, 3, 5)]
    assert figures["accuracy"] == 0.4
    assert figures["thresholds"][0] == {"threshold": 0.5, "precision": 0.6667, "coverage": 0.4, "predictions": 3}
    text = run("evaluate", folder, "--gold", gold).stdout
    assert "answers for 4 individuals" in text and "±" not in text


def test_a_sheet_judges_only_its_marked_rows(folder, tmp_path):
    rows = [("q0", "soup", "yes"), ("q1", "cake", "no"), ("q2", "bread", ""), ("q2", "cake", "no")]
    lines = ["individual,class,verdict", *(f"{EX}{x},{EX}{cls},{mark}" for x, cls, mark in rows)]
    (tmp_path / "sheet.csv").write_text("\n".join(lines))
    first = Plugin(folder).evaluate(gold=tmp_path / "sheet.csv")["auto"].thresholds[0]
    assert (first.predictions, first.precision) == (2, 0.5)


def test_a_sheet_needs_a_true_answer(folder, tmp_path):
    (tmp_path / "sheet.csv").write_text(f"individual,class,verdict\n{EX}q0,{EX}soup,reject\n")
    with pytest.raises(InputError, match="no true answer"):
        Plugin(folder).evaluate(gold=tmp_path / "sheet.csv")


def test_a_whole_catalogue_is_scored_on_what_the_store_lacks(folder, tmp_path):
    gold = written(tmp_path, recipes() + ASKED + ":q0 :about :soup . :q1 :about :bread . :q2 :about :bread .")
    evaluation = Plugin(folder).evaluate(gold=gold)
    assert evaluation["auto"].ranks[0].precision == evaluation["auto"].ranks[0].recall == 0.6667


@pytest.mark.parametrize(
    ("turtle", "options", "words"),
    [
        (":q0 :topic :soup .", {}, "no true answer about :about"),
        (":r0 :about :soup .", {}, "already knows every answer"),
        (":q0 :about", {}, "more.ttl"),
        (":q0 :about :soup .", {"min_confidence": 0.9}, "takes no other option"),
    ],
)
def test_answers_that_cannot_be_scored_are_refused(folder, tmp_path, turtle, options, words):
    with pytest.raises(InputError, match=words):
        Plugin(folder).evaluate(gold=written(tmp_path, turtle), **options)


def test_a_broader_term_is_true_but_does_not_recall_the_narrower(tmp_path):
    text = recipes().replace(":about :bread", ":about :baking") + ":bread skos:broader :baking ."
    plugin = indexed(text + ASKED, **ABOUT, hierarchy="skos:broader")
    first = plugin.evaluate(gold=written(tmp_path, ":q2 :about :bread ."))["auto"].ranks[0]
    assert (first.precision, first.recall) == (1, 0)


def test_there_must_have_been_a_run(tmp_path):
    with pytest.raises(InputError, match="kpreason materialize"):
        loaded(ASKED).evaluate(gold=written(tmp_path, ":q0 :about :soup ."))
