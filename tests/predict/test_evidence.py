"""Kinds of evidence that a plain linear model over an individual's own facts would miss."""

import os
import random
import re

import pytest

from kpreason import InputError, Plugin
from tests.support.graphs import HEADER, accuracy, run, scores


def task(describe, known, size):
    """`describe(name, rng)` gives the triples and the class."""
    rng, text, truth = random.Random(0), "", {}
    for i, number in enumerate(rng.sample(range(10_000, 99_999), size)):
        facts, cls = describe(name := f":n{number}", rng)
        text += facts + f"{name} a :C{cls} ." * (i < known)
        truth |= {name: f":C{cls}"} if i >= known else {}
    return text, truth


def test_a_class_that_only_pairs_of_values_tell():
    def describe(x, rng):
        values = [rng.randrange(3) for _ in range(6)]
        return "".join(f"{x} :p{p} :v{v} ." for p, v in enumerate(values)), int(values[0] == values[1])

    text, truth = task(describe, 200, 300)
    assert accuracy(run(text), truth) > 0.95


def test_a_class_that_pairs_tell_and_no_single_value_hints_at():
    def describe(x, rng):
        values = [rng.randrange(3) for _ in range(12)]
        return "".join(f"{x} :p{p} :v{v} ." for p, v in enumerate(values)), (values[0] + values[1]) % 3

    text, truth = task(describe, 200, 300)
    assert accuracy(run(text), truth) > 0.95


def test_one_good_property_among_hundreds_of_useless_ones():
    def describe(x, rng):
        noise = "".join(f"{x} :noise{rng.randrange(300)} :v{rng.randrange(2)} ." for _ in range(25))
        return noise + f"{x} :kind :k{(cls := rng.randrange(2))} .", cls

    text, truth = task(describe, 50, 250)
    assert accuracy(run(text), truth) > 0.98


def test_only_the_class_of_a_neighbour_tells_which_of_many_classes():
    def describe(x, rng):
        owner, cls = f":n{rng.randrange(10**8)}", rng.randrange(30)
        return f"{x} :of {owner} . {owner} a :Owner{cls} .", cls

    text, truth = task(describe, 400, 460)
    assert accuracy(run(text), truth) > 0.95


def test_features_are_diffused_over_untyped_nodes():
    """A paper has one word of a large vocabulary, so that few share one with an example."""
    rng = random.Random(0)
    papers = [f":n{number}" for number in rng.sample(range(10_000, 99_999), 900)]
    text = "".join(
        f"{x} :word :w{i % 3}x{rng.randrange(100)} ; :cites {', '.join(rng.sample(papers[i % 3 :: 3], 2))} ."
        + f"{x} a :C{i % 3} ." * (i < 12)
        for i, x in enumerate(papers)
    )
    assert accuracy(run(text), {x: f":C{i % 3}" for i, x in enumerate(papers) if i >= 12}) > 0.9


def test_a_missing_class_is_found_by_the_classes_that_it_goes_with():
    """Nothing but its other class tells that a capital is a city."""
    text = "".join(
        f":n{i} :in :world ; :size {i % 7} ; a :{('Capital', 'Port', 'Lake', 'Peak')[i % 4]} ." for i in range(400)
    )
    text += "".join(f":n{i} a :{('Town', 'Nature')[i % 4 // 2]} ." for i in range(8, 400))
    text += "".join(f":n{i} a :Famous ." for i in range(0, 400, 3))
    text += "".join(f":u{i} :in :world ." for i in range(40))
    found = scores(run(text))
    assert found[":n0", ":Town"] > 0.5 > found.get((":n0", ":Nature"), 0)


TOOLS = (
    "Hammer",
    "Chisel",
    "Wrench",
    "Pliers",
    "Drill",
    "Clamp",
    "Trowel",
    "Shovel",
    "Mallet",
    "Scraper",
    "Level",
    "Gauge",
)


def workshop(name):
    """Saws have a class and no example."""
    text = "".join(f":{cls} rdfs:subClassOf :Tool ." for cls in (*TOOLS, "Saw", "Anvil", "Lathe"))
    for place, cls in enumerate((*TOOLS, "Saw")):
        for i in range(12):
            asserted = cls if i < 6 and cls != "Saw" else "Tool"
            text += f":t{place}x{i} a :{asserted} ; :grip :g{place} ; rdfs:label '{name(cls, place)} {i}' ."
    return text


def test_a_class_with_no_example_is_predicted_by_its_name():
    plugin = run(workshop(lambda cls, _: f"steel {cls.lower()}s"), min_confidence=0.5)
    assert {x for x, c in scores(plugin) if c in (":Saw", ":Anvil")} == {f":t12x{i}" for i in range(12)}
    assert '"saws" matched the name "Saw"' in str(plugin.explain(":t12x0", ":Saw"))


def test_a_name_that_its_known_class_explains_gives_no_other():
    text = (
        workshop(lambda cls, _: cls.lower()) + ":Toolbox rdfs:subClassOf :Tool . :plain a :Tool ; rdfs:label 'tool' ."
    )
    assert scores(run(text)).get((":plain", ":Toolbox"), 0) < 0.1


def test_names_are_trusted_by_the_number_of_classes_that_bear_them_out():
    text = workshop(lambda cls, _: f"steel {cls.lower()}s")
    fewer = re.sub(r":t[0-5]x\d+ a [^.]*\.", "", text)
    assert scores(run(fewer))[":t12x0", ":Saw"] < scores(run(text))[":t12x0", ":Saw"]


def test_names_count_for_nothing_where_the_examples_belie_them():
    found = scores(run(workshop(lambda cls, place: "saw" if cls == "Saw" else ("anvil", "lathe")[place % 2])))
    assert found[":t0x7", ":Hammer"] > 0.8 and not [p for (_, c), p in found.items() if c == ":Saw" and p > 0.1]


KIN = {
    "Bird": "sparrow robin eagle falcon pigeon heron", "Fish": "salmon trout herring cod tuna carp",
    "Tree": "oak maple birch pine willow beech", "Metal": "copper zinc iron nickel silver aluminium",
}  # fmt: skip


def test_a_sentence_model_knows_words_that_no_example_has(tmp_path, monkeypatch):
    pytest.importorskip("onnxruntime")
    words = [(cls, word) for cls, own in KIN.items() for word in own.split()]
    # Names of one length, or that would tell of the class.
    text = "".join(f":n{i:02} rdfs:label '{w}' {f'; a :{cls}' * (i % 6 < 4)} ." for i, (cls, w) in enumerate(words))
    truth = {f":n{i:02}": f":{cls}" for i, (cls, _) in enumerate(words) if i % 6 >= 4}
    (tmp_path / "data.ttl").write_text(HEADER + text)
    plugin = Plugin(tmp_path / "store")
    try:
        plugin.materialize(tmp_path / "data.ttl", embeddings="Xenova/all-MiniLM-L6-v2")
    except InputError:
        if os.environ.get("KPREASON_TEST_MODELS"):
            raise
        pytest.skip("the model cannot be fetched")
    assert accuracy(plugin, truth) >= 0.75 and accuracy(run(text), truth) <= 0.25

    monkeypatch.setattr("kpreason.features.embeddings.Embedder._vector", None)  # the store has every vector
    Plugin(tmp_path / "store").predict(min_confidence=0.4)


def test_a_folder_that_holds_no_model(reserve, tmp_path):
    pytest.importorskip("onnxruntime")
    with pytest.raises(InputError, match="has none of these files"):
        reserve.predict(embeddings=str(tmp_path))


@pytest.mark.parametrize("method", ["auto", "svm", "rg"])
def test_pairs_take_effect(method):
    def describe(x, rng):
        return f"{x} :in :hall ; :code 'k{(cls := rng.randrange(2))}{rng.random()}' .", cls

    text, truth = task(describe, 60, 90)
    query = "SELECT ?a ?b { ?a :code ?x . ?b :code ?y FILTER(SUBSTR(?x, 1, 2) = SUBSTR(?y, 1, 2)) }"
    assert accuracy(run(text, method=method, pairs=[query], ignore=[":code"]), truth) > 0.95


@pytest.mark.parametrize(
    "options",
    [{"parameters": {"mu": 1}}, {"method": "sdtype", "kernels": ["wl"]}, {"method": "svm", "parameters": {"depth": 2}}],
)
def test_an_option_without_effect_is_refused(reserve, options):
    with pytest.raises(InputError, match="would have no effect"):
        reserve.predict(**options)
    with pytest.raises(InputError, match="would have no effect"):
        reserve.evaluate([options.pop("method", "auto")], **options)
