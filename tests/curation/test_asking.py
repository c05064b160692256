"""Questions, what their answers move, and a start with no examples. Every graph is synthetic."""

import csv
import io

import pytest

from kpreason import InputError
from tests.support.graphs import EX, HEADER, loaded, scores, shipments, verdicts

BATCH = {f":late{i}" for i in range(50)}
WORDS = ("alder", "beech", "chalk", "dune", "elm", "fen", "gorse", "holly", "ivy", "juniper", "knoll", "lime")
CONCEPT = "a <http://www.w3.org/2004/02/skos/core#Concept>"


def run(turtle, **options):
    plugin = loaded(turtle)
    plugin.report = plugin.materialize(**options).predicting
    return plugin


def guessed(plugin, cls):
    return {x for x, c in scores(plugin) if c == cls}


@pytest.mark.parametrize("verdict", ["accept", "reject"])
def test_a_batch_that_lacks_a_property_is_asked_about_and_follows_its_answers(verdict):
    plugin = run(shipments())
    before, (first,) = scores(plugin), plugin.ask(limit=1)
    assert (first.cls, first.stands_for) == (EX + "Parcel", 50) and "30 of the 30" in first.reason
    assert ":weighs" in first.reason and "50 individuals hang on the first question" in str(plugin.report)
    assert plugin.predictions(order="ask")[0].individual == first.individual
    answered = sorted(BATCH)[:2]
    getattr(plugin, verdict)(answered, ":Parcel")
    plugin.predict()
    assert guessed(plugin, ":Parcel") == {f":new{i}" for i in range(8)} | (
        BATCH - {*answered} if verdict == "accept" else set()
    )
    assert len(verdicts(plugin)) == 2
    if verdict == "reject":
        clue = plugin.explain(":late40", ":Parcel").answers[0]
        assert clue.text.startswith("0 of 2 verdicts on others") and clue.effect < 0
    plugin.undo_action()
    plugin.predict()
    assert scores(plugin) == before


def test_a_newcomer_follows_the_answers_of_its_crowd(tmp_path):
    (tmp_path / "new.ttl").write_text(HEADER + ":fresh :sentBy :someone .")
    plugin = run(shipments())
    assert plugin.suggest(tmp_path / "new.ttl", top=1)[0].confidence > 0.5
    plugin.reject(sorted(BATCH)[:2], ":Parcel")
    plugin.predict()
    assert all(own.confidence < 0.5 for own in plugin.suggest(tmp_path / "new.ttl"))


def test_one_rejection_among_sure_guesses_moves_no_other():
    plugin = run(shipments(late=0))
    plugin.reject(":new0", ":Parcel")
    plugin.predict()
    assert guessed(plugin, ":Parcel") == {f":new{i}" for i in range(1, 8)} and not plugin.ask()


def test_strangers_are_a_question_without_a_guess_and_the_sheet_answers_it(tmp_path):
    plugin = run(
        shipments(late=0) + ":Boat a owl:Class ." + "".join(f":v{i} :hull :oak ; :masts 2 ." for i in range(20))
    )
    (first,) = plugin.ask(limit=1)
    assert (first.cls, first.stands_for) == (None, 20) and ":hull" in first.reason
    (row,) = csv.DictReader(io.StringIO(plugin.sheet([first])))
    assert not row["class"] and row["evidence"].startswith("stands for 20")
    with (tmp_path / "sheet.csv").open("w", newline="") as file:
        csv.writer(file).writerows([row, (row | {"class": "Boat", "verdict": "accept"}).values()])
    plugin.decide_from_csv(tmp_path / "sheet.csv")
    plugin.predict()
    assert len(guessed(plugin, ":Boat")) == 19


def named(declaration, text="rdfs:label"):
    kinds = "quarry", "library", "windmill"
    classes = "".join(f':{kind} {declaration} ; rdfs:label "{kind}" .' for kind in kinds)
    return classes + "".join(
        f':x{n}_{i} {text} "{w} {kind}" .' for n, kind in enumerate(kinds) for i, w in enumerate(WORDS)
    )


def test_with_no_examples_names_decide_but_are_sure_only_after_answers():
    plugin = run(named("a owl:Class"))
    assert guessed(plugin, ":quarry") == {f":x0_{i}" for i in range(12)} and max(scores(plugin).values()) < 0.9
    assert "kpreason ask" in str(plugin.report) and "no example" in plugin.explain(":x0_0", ":quarry").summary
    assert plugin.suggest(text="old quarry", top=1)[0].cls == EX + "quarry"
    for _ in range(3):
        for question in plugin.ask(limit=3):
            plugin.accept(question.individual, question.cls)
        plugin.predict()
    assert guessed(plugin, ":quarry") <= {f":x0_{i}" for i in range(12)} and max(scores(plugin).values()) >= 0.9


def test_a_property_that_nobody_has_gets_concepts_but_a_misspelt_one_is_refused():
    plugin = run(named(CONCEPT, ":title"), property=":topic")
    assert guessed(plugin, ":windmill") == {f":x2_{i}" for i in range(12)}
    with pytest.raises(InputError, match="Did you mean :title"):
        plugin.predict(property=":titel")


def test_a_name_finds_a_broad_class():
    classes = ":Pump rdfs:subClassOf :Device . :Valve rdfs:subClassOf :Device . :Heat_Pump rdfs:subClassOf :Pump ."
    typed = "".join(f":R{i}_HP a :Heat_Pump ; :in :r{i} . :R{i}_VLV a :Valve ; :in :r{i} ." for i in range(40))
    assert guessed(run(classes + typed + ":Cellar_Sump_Pump a :Device ; :in :cellar ."), ":Pump") == {
        ":Cellar_Sump_Pump"
    }


def clubs(wrong=(0, 30, 60, 90)):
    classes = "".join(f":K{k} rdfs:subClassOf :Member ." for k in range(3)) + ":Senior rdfs:subClassOf :K1 ."
    typed = "".join(f":x{i} a :K{(i + (i in wrong)) % 3} ." for i in range(100))
    return classes + typed + "".join(f":x{i} :speaks :l{i % 3} ; :club :c{i % 3} ." for i in range(110))


def test_suspects_outlast_an_unrelated_correction_and_leave_for_a_subclass():
    plugin = run(clubs())
    plugin.correct(":x105", ":K0", ":K2")
    assert {own.individual for own in plugin.suspects()} == {f"{EX}x{i}" for i in (0, 30, 60, 90)}
    plugin.correct(":x0", ":K1", ":Senior")
    assert EX + "x0" not in {own.individual for own in plugin.suspects(min_confidence=0.1)}


def test_a_refusal_to_remove_names_the_cause():
    with pytest.raises(InputError, match=r"follows from .*:a :leads :b"):
        run(":leads rdfs:domain :Boss . :a a :Boss ; :leads :b .").remove(":a", ":Boss")
