"""Words that run leftwards, and controls of direction, on a terminal."""

import unicodedata

from kpreason.model.tables import table
from tests.support.graphs import run


def direction_before(text, part):
    """That of the last strong character, which a number takes by rule W7 of Unicode's bidirectional algorithm."""
    kinds = map(unicodedata.bidirectional, reversed(text[: text.index(part)]))
    return next(kind for kind in kinds if kind in ("L", "R", "AL"))


def test_no_count_joins_the_word_before_it_and_no_control_is_printed():
    text = "".join(f":x{n} :in :{'ברווז' if n % 2 else 'mere'} ." + f":x{n} a :C{n % 2} ." * (n > 1) for n in range(42))
    reason = str(run(text + ':x1 rdfs:label "one\u202e" .').explain(":x1", ":C1"))
    lines = [line for line in reason.splitlines() if "ברווז" in line]
    assert lines and all(direction_before(line, "20 of") == "L" for line in lines)
    assert "\u202e" not in reason and r"one\u202e" in reason


def test_columns_keep_their_order():
    row = table(["name", "class", "confidence"], [["x بطة", "ברווז", "0.993"]]).splitlines()[-1]
    assert direction_before(row, "ברווז") == direction_before(row, "0.993") == "L"
