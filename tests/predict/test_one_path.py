"""A run and `suggest` take the same steps, and publishing needs no fit."""

import re

import numpy as np
import pytest

from kpreason.predict.confidence import COEFFICIENTS, shipped
from tests.support.graphs import EX, HEADER, ROOT, communities, run, scores


def test_suggest_says_what_an_audit_has_taught(tmp_path):
    plugin = run("".join(f":n{i} :kind :k{i % 2} {f'; a :C{i % 2}' * (i < 200)} ." for i in range(500)))
    pairs = [(p.individual, p.cls) for p in plugin.draw(40)]
    plugin.decide(accept=pairs[::4], reject=set(pairs) - set(pairs[::4]))
    plugin.materialize()
    (tmp_path / "new.ttl").write_text(HEADER + ":n999 :kind :k0 .")
    usual = np.median([p for (_, cls), p in scores(plugin).items() if cls == ":C0" and p > 0.1])
    assert plugin.suggest(tmp_path / "new.ttl")[0].confidence == pytest.approx(usual, abs=0.08) and usual < 0.45


def test_a_target_precision_holds_for_what_the_filters_leave():
    turtle = communities(400, 2, loyalty=0.7)[0] + "".join(
        f":e{i} :in :easy {'; a :Easy' * (i < 200)} ." for i in range(900)
    )
    found = scores(run(turtle, target_precision=0.93, exclude_classes=[EX + "Easy"]))
    assert len(found) > 20 and np.mean(list(found.values())) >= 0.93


@pytest.mark.parametrize("change", [{"min_confidence": 0.9}, {"top": 1}, {"exclude_classes": [":C0"]}])
def test_publishing_anew_fits_nothing(change, monkeypatch):
    turtle = communities(150, loyalty=0.7)[0]
    plugin, expected = run(turtle), scores(run(turtle, **change))
    assert scores(plugin) != expected
    monkeypatch.setattr("kpreason.predict.predictor.learn", None)
    plugin.predict(**change)
    assert scores(plugin) == expected


def test_the_manual_has_the_shipped_coefficients():
    rows = re.findall(
        r"^\| `([a-z ]+)` \| [+−] \| ([\d.]+) \|", (ROOT / "docs/method.md").read_text("utf-8"), re.MULTILINE
    )
    assert {name: float(value) for name, value in rows} == shipped()
    assert tuple(shipped()) == COEFFICIENTS and len(COEFFICIENTS) <= 20 and min(shipped().values()) >= 0
