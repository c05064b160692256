"""The share, the kind and the doubts."""

import re

import pytest
from scipy.special import expit

from kpreason.predict.confidence import shipped
from tests.support.graphs import run, scores


@pytest.fixture(scope="module")
def fleet():
    text = "".join(
        f":f{i} a :Ferry ; :port :p{i % 3} ; :decks 2 ." + f":f{i} :route :r{i} ." * (i > 1) for i in range(40)
    )
    text += "".join(f":t{i} a :Tug ; :port :p{i % 3} ; :winch :w{i} ." for i in range(25))
    return run(text + "".join(f":x{i} :port :p{i % 3} ." for i in range(30)) + ":y :port :p0 ; :winch :w0 .")


def test_the_confidence_is_the_share_times_the_kind(fleet):
    for (x, cls), confidence in list(scores(fleet).items())[::7]:
        account = fleet.explain(x, cls)
        assert account.share * account.kind == pytest.approx(confidence, abs=0.002)
        assert expit(shipped()["kind"] + sum(d.effect for d in account.doubts)) == pytest.approx(account.kind, abs=0.02)


def test_rivals_never_add_up_to_more_than_one(fleet):
    for x in (":x0", ":y"):
        assert sum(fleet.explain(x, cls).share for cls in (":Ferry", ":Tug")) <= 1.001


def test_what_is_not_predicted_has_doubts_that_a_query_confirms(fleet):
    fleet.predict(min_confidence=0.5)
    account = fleet.explain(":x0", ":Tug")
    (text,) = [doubt.text for doubt in account.doubts if doubt.kind == "lacks"]
    counts = [len(fleet.query(f"SELECT DISTINCT ?x {{ ?x a :Tug {more} }}")) for more in ("; :winch ?w", "")]
    assert account.status == "not predicted" and ":winch" in text
    assert list(map(int, re.findall(r"\d+", text))) == counts
