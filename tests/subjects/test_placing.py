"""Parents for new terms."""

import pytest

from kpreason import InputError
from tests.subjects.catalogues import indexed, pairs, published, written

WOODS = ("oak", "ash", "elm", "pine", "teak", "birch", "cedar", "maple", "beech", "walnut")


def furniture(up, kind):
    text = f":Furniture a {kind} ; rdfs:label 'furniture' .\n"
    for piece in ("chair", "table", "shelf"):
        text += f":{piece} a {kind} ; rdfs:label '{piece}' ; {up} :Furniture .\n"
        text += "".join(f":{wood}-{piece} a {kind} ; rdfs:label '{wood} {piece}' ; {up} :{piece} .\n" for wood in WOODS)
    return text + f":new a {kind} ; rdfs:label 'wicker chair' .\n"


@pytest.fixture(scope="module", params=[("rdfs:subClassOf", "owl:Class"), ("skos:broader", "skos:Concept")], ids=min)
def placed(request):
    plugin = indexed(furniture(*request.param), property=request.param[0], min_confidence=0.01)
    plugin.up, plugin.kind = request.param
    return plugin


def test_a_new_term_gets_its_parent_alone(placed):
    assert pairs(placed.predictions(min_confidence=0.5, all_classes=True)) == [(":new", ":chair")]


def test_no_guess_closes_a_loop_or_repeats_an_ancestor(placed):
    assert published(placed)
    assert not placed.query(f"ASK {{ ?x {placed.up}+ ?x }}", with_predicted=True)
    assert not placed.query(f"ASK {{ GRAPH kp:predicted {{ ?x {placed.up} ?y }} ?x {placed.up}+ ?y }}")


def test_suggest_places_a_label_or_the_terms_of_a_file(placed, tmp_path):
    assert pairs(placed.suggest(text="glass table", top=1)) == [("_:text", ":table")]
    draft = written(tmp_path, f":draft a {placed.kind} ; rdfs:label 'steel shelf' .")
    assert pairs(placed.suggest(draft, top=1)) == [(":draft", ":shelf")]


def test_suggest_closes_no_loop_through_the_file(placed, tmp_path):
    above = f":draft a {placed.kind} ; rdfs:label 'any shelf' . :shelf {placed.up} :draft ."
    assert (":draft", ":shelf") not in pairs(placed.suggest(written(tmp_path, above)))


def test_gold_counts_the_parent_and_not_its_ancestors(placed, tmp_path):
    figures = placed.evaluate(gold=written(tmp_path, f":new {placed.up} :chair ."))["auto"]
    assert list(figures.classes) == [":chair"] and figures.accuracy == 1


def test_a_thesaurus_with_narrower_alone_gets_broader_terms():
    text = furniture(":up", "skos:Concept")
    lines = [line.partition(" ; :up ") for line in text.splitlines()]
    text = "".join(f"{own} . {up[:-2]} skos:narrower {own.split()[0]} ." if up else own for own, _, up in lines)
    assert published(indexed(text, property="skos:broader")) == {(":new", ":chair")}


def test_a_long_shot_does_not_take_the_place_of_the_parent():
    text = furniture("skos:broader", "skos:Concept") + ":glass a skos:Concept ; rdfs:label 'glass table' ."
    found = published(indexed(text, property="skos:broader", min_confidence=0.001, top=1))
    assert {(":new", ":chair"), (":glass", ":table")} <= found


def test_evaluate_hides_the_last_runs_property_scores_parents_and_heeds_among():
    plugin = indexed(furniture("skos:broader", "skos:Concept"), property="skos:broader")
    evaluation = plugin.evaluate(folds=2, among="SELECT ?x { ?x skos:broader :chair }")
    assert evaluation.individuals == 10 and list(evaluation["auto"].classes) == [":chair"]
    assert evaluation["auto"].accuracy == 1
    with pytest.raises(InputError, match="Nobody whom --among returns"):
        plugin.evaluate(folds=2, among="SELECT ?x { ?x rdfs:label 'wicker chair' }")
