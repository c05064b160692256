import json
import random
import re

import numpy as np
import pytest

from kpreason import InputError, Plugin
from kpreason.evaluation.metrics import average_precision, calibration_error, f1
from kpreason.model.settings import METHODS
from tests.support.graphs import communities, loaded, public_data, quads

CLASSES = [":C0", ":C1", ":C2"]
LEAKS = {
    "none": "",
    "superclasses": "".join(f"{c} rdfs:subClassOf {c}super ." for c in CLASSES),
    "hasValue": "".join(f"{c} owl:equivalentClass [ owl:onProperty :badge ; owl:hasValue {c}v ] ." for c in CLASSES),
}


def test_the_measures_as_worked_out_on_paper():
    scores, truth = np.array([0.9, 0.8, 0.8, 0.1]), np.array([True, False, True, True])
    assert average_precision(scores, truth) == pytest.approx((1 + 2 / 3 + 3 / 4) / 3)
    assert f1(scores > 0.5, truth) == pytest.approx(2 / 3)
    assert calibration_error(scores, truth) == pytest.approx((0.1 + 2 * 0.3 + 0.9) / 4)


@pytest.mark.parametrize("leak", LEAKS)
def test_shuffled_labels_score_at_chance(leak):
    rng = random.Random(0)

    def shuffled(found):
        cls = rng.choice(CLASSES)
        stated = {"superclasses": f", {cls}super", "hasValue": f"; :badge {cls}v"}.get(leak, "")
        return f"a {cls} {stated * (rng.random() < 0.5)}"

    plugin = loaded(re.sub(r"a :C\d", shuffled, communities(240, typed=1)[0]) + LEAKS[leak])
    evaluation = plugin.evaluate(METHODS, classes=CLASSES, folds=3)
    for method in METHODS:
        assert evaluation[method].accuracy < 0.45 and evaluation[method].auc_pr < 0.48, method


def test_it_measures_and_changes_nothing(store, tmp_path):
    before = quads(store)
    evaluation = Plugin(store).evaluate(["hmrw", "svm"], folds=3, plot=tmp_path / "plots")
    assert quads(store) == before
    assert evaluation["hmrw"].auc_pr > 0.8 and set(evaluation["svm"].classes) == {
        "ex:Duck",
        "ex:Wader",
        "ex:Otter",
        "ex:Bat",
    }
    assert "have the same ex:seenAt" in str(evaluation)
    pictures = {file.stem for file in (tmp_path / "plots").iterdir() if file.read_bytes().startswith(b"\x89PNG")}
    assert pictures == {"precision-recall", "reliability", "learning-curve", "neighbourhood"}


@pytest.mark.parametrize(
    ("options", "message"), [({"train_folds": 10}, "from 1 to 9"), ({"folds": 500}, "Lower --folds")]
)
def test_impossible_folds(reserve, options, message):
    with pytest.raises(InputError, match=message):
        reserve.evaluate(**options)


@pytest.mark.parametrize(("train_folds", "least_auc", "least_f1"), [(9, 0.97, 0.88), (5, 0.955, 0.9)])
def test_hmrw_halves_the_error_of_the_paper(train_folds, least_auc, least_f1):
    task, plugin = public_data("tasks/aifb-groups"), Plugin()
    plugin.load(task / "graph.nt.gz")
    classes = json.loads((task / "task.json").read_text())["classes"]
    figures = plugin.evaluate(["hmrw"], classes=classes, train_folds=train_folds)["hmrw"]
    assert figures.auc_pr >= least_auc and figures.f1 >= least_f1


def test_where_very_many_are_hidden_a_sample_gives_the_same_measures(monkeypatch):
    plugin = loaded(communities(900, typed=0.9)[0])
    whole = plugin.evaluate(["svm"], classes=CLASSES, folds=2)["svm"]
    monkeypatch.setattr("kpreason.evaluation.evaluator._MOST_HIDDEN", 200)
    sampled = plugin.evaluate(["svm"], classes=CLASSES, folds=2)["svm"]
    assert sampled != whole and sampled.accuracy == pytest.approx(whole.accuracy, abs=0.05)


def test_gold_refuses_folds_and_advises_no_option_that_it_lacks(reserve, tmp_path):
    (file := tmp_path / "answers.ttl").write_text("<urn:a> a .")
    with pytest.raises(InputError, match="no other option"):
        reserve.evaluate(gold=file, folds=3)
    for call in (lambda: reserve.evaluate(gold=file), lambda: reserve.suggest(file)):
        with pytest.raises(InputError, match=r"answers\.ttl.*line 1") as refusal:
            call()
        assert "--skip-bad" not in str(refusal.value)
