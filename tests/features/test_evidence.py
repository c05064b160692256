"""Evidence as people write it. In each graph, one thing alone tells two classes apart."""

import random

import pytest

from tests.predict.test_confidence import guessed
from tests.support.graphs import HEADER, run, scores

FILLER = "the quick report goes on about nothing " * 120
WAYS = {
    "Thai": lambda k, new, i: f':text "{("ร้านขายกาแฟอยู่ที่", "โรงเรียนสอนดนตรี")[k]}{"กขคงจฉช"[i % 7] * (1 + new)}"',
    "Lao": lambda k, new, i: f':text "{("ບ້ານ", "ເມືອງ")[new]}{("ປາ", "ໄກ່")[k]}{("ໃຫຍ່", "ນ້ອຍ")[new]}"',
    "Arabic": lambda k, new, i: f':text "{(("كتاب", "بيت"), ("كِتَابٌ", "بَيْتٌ"))[new][k]}"',
    "Hebrew": lambda k, new, i: f':text "{(("ספר", "בית"), ("סֵפֶר", "בַּיִת"))[new][k]}"',
    "signs": lambda k, new, i: f':text "uses {("C++", "C#")[k]} since {i}"',
    "a list": lambda k, new, i: f":parts (:own{i} :other{i} :part{k})",
    "a point": lambda k, new, i: (
        f':at "POINT({10 + 40 * k + i / 97:.3f} {i * 7 % 31}.{i})"^^<http://www.opengis.net/ont/geosparql#wktLiteral>'
    ),
    "a long text": lambda k, new, i: f':text "{i} {FILLER} {("granite quarry ", "violin music ")[k] * 80}"',
    "a subproperty": lambda k, new, i: f":{('madeOf', 'carvedFrom')[new]} :stuff{k}",
    "an inverse": lambda k, new, i: f":lot :l . :stuff{k} :goesInto :n{i}" if new else f":lot :l ; :madeOf :stuff{k}",
}
AXIOMS = ":carvedFrom rdfs:subPropertyOf :madeOf . :goesInto owl:inverseOf :madeOf ."


@pytest.mark.parametrize("way", WAYS)
def test_it_is_found(way):
    text = "".join(f":n{i} {f'a :C{i % 2} ;' * (i < 60)} {WAYS[way](i % 2, i >= 60, i)} ." for i in range(70))
    assert guessed(run(AXIOMS + text), ":C0") == {f":n{i}" for i in range(60, 70, 2)}


def test_a_newcomers_blank_nodes_are_read(tmp_path):
    plugin = run("".join(f":n{i} a :C{i % 2} ; :address [ :town :t{i % 2} ; :number {i} ] ." for i in range(60)))
    (tmp_path / "new.ttl").write_text(HEADER + ":new :address [ :town :t1 ; :number 7 ] .")
    assert [own.cls[-2:] for own in plugin.suggest(tmp_path / "new.ttl") if own.confidence > 0.7] == ["C1"]


def test_copies_do_not_vouch_for_each_other():
    rng, text = random.Random(1), ""
    for i in range(120):
        facts = f":note '{' '.join(f'w{rng.randrange(60)}x' for _ in range(8))}'"
        label = f"a :C{rng.randrange(2)} ;" * (i < 80)
        text += "".join(f":n{rng.getrandbits(40)} {label} {facts} ." for _ in range(4 if label else 1))
    assert max(scores(run(text)).values()) < 0.8


def test_another_namespace_changes_no_confidence():
    def confidences(namespace):
        rng = random.Random(0)
        text = "".join(
            f"<{namespace}n{i}> {f'a :C{i % 3} ;' * (i < 90)} :in :g{i % 3 if rng.random() < 0.8 else 3} ."
            for i in range(120)
        )
        return {(x.rpartition("n")[2], c): p for (x, c), p in scores(run(text)).items()}

    assert confidences("http://a.test/") == pytest.approx(confidences("https://zoo.test/things/c0#"), abs=0.005)
