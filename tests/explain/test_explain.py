import random
import re

import pytest

from kpreason import Plugin
from kpreason.model.settings import METHODS
from tests.support.graphs import communities, loaded, reasoned, run, scores, short


def test_a_proof_ends_in_asserted_triples():
    turtle = ":p rdfs:subPropertyOf :q . :q rdfs:range :A . :A rdfs:subClassOf :B . :x :p :y . :y owl:sameAs :z ."
    proof = reasoned(turtle).explain(":z", ":B").proof
    leaves = [step for step, after in zip(proof, [*proof[1:], proof[0]], strict=True) if after.depth <= step.depth]
    assert {step.reason for step in leaves} == {"asserted"}
    assert {f"{step.triple} ." for step in leaves} == {f"{part.strip()} ." for part in turtle.split(" .")[:-1]}


@pytest.mark.parametrize(
    ("individual", "cls", "status", "words"),
    [
        ("ex:tag88", "ex:Duck", "asserted", "that is asserted"),
        ("ex:splash", "ex:Mammal", "deduced", "ex:splash ex:hasHolt ex:willowRoots"),
        ("ex:puddle", "ex:Duck", "predicted", '", a ex:Duck'),
        ("puddle", "Bird", "predicted", "its subclass ex:Duck"),
        ("ex:platypus", "ex:Duck", "ruled out", "cls-com"),
        ("ex:puddle", "ex:Bat", "not predicted", "Evidence against"),
    ],
)
def test_every_outcome_has_its_explanation(reserve, individual, cls, status, words):
    explanation = reserve.explain(individual, cls)
    assert explanation.status == status and words in str(explanation)


@pytest.mark.parametrize("method", [method for method in METHODS if method != "sdtype"])
def test_every_method_points_to_members_of_the_class(store, method):
    Plugin(store).predict(method=method)
    assert Plugin(store).explain("ex:puddle", "ex:Duck").examples[0].text.endswith("a ex:Duck")


def test_removing_the_first_clue_hurts_more_than_removing_any_link():
    turtle, truth = communities(150, loyalty=0.7)
    rng = random.Random(0)
    turtle += "".join(
        f"{x} :colour :c{rng.randrange(5)} .\n" for x in sorted({line.split()[0] for line in turtle.splitlines()})
    )
    plugin, lines = loaded(turtle), turtle.splitlines()
    plugin.materialize()
    found = [pair for pair in scores(plugin) if pair[0] in truth][:20]
    clues = {x: clue for x, c in found for clue in plugin.explain(x, c).clues[::-1] if clue.kind == "value"}
    first = {f"{x} {short(f'<{clue.property}>')} {short(f'<{clue.value}>')} ." for x, clue in clues.items()}
    by_chance = {rng.choice([line for line in lines if line.startswith(f"{x} ")]) for x, _ in found}

    def mean_without(removed):
        reduced = loaded("\n".join(line for line in lines if line not in removed))
        reduced.materialize(min_confidence=0.01)
        after = scores(reduced)
        return sum(after.get(pair, 0) for pair in found) / len(found)

    assert first <= set(lines)
    assert mean_without(first) < mean_without(by_chance) - 0.05


@pytest.fixture(scope="module")
def institute():
    """Ten groups of ten write papers together. All are in :town, and have "id" in their IRIs. :id0 has no class."""
    text = "".join(f":id{n} :in :town ; :room :room{n // 10} ." for n in range(100))
    text += "".join(f":id{n} a :Group{n // 10 % 2} ." for n in range(100) if n % 5)
    text += "".join(
        f":paper{n}x{k} :author :id{n}, :id{n // 10 * 10 + (n + k) % 10} ." for n in range(100) for k in (1, 2)
    )
    return run(text)


def test_each_reason_is_a_count_that_a_query_confirms(institute):
    texts = [clue.text for clue in institute.explain(":id0", ":Group0").clues]
    coauthors = institute.query("SELECT DISTINCT ?y { ?paper :author :id0, ?y . ?y a :Group0 }")
    (text,) = [text for text in texts if "author" in text]
    assert re.findall(r"\b\d+\b", text) == [str(len(coauthors))] * 2
    assert ":room :room0: 8 of the 8 examples with this have type :Group0" in texts


def test_what_every_candidate_has_is_no_reason(institute):
    said = [str(institute.explain(":id0", ":Group0")), *(text for group in institute.groups() for text in group.shared)]
    assert "room0" in said[0] and not re.search('town|"id"', " ".join(said))


def test_the_word_that_matched_a_name_is_given():
    kinds = {"Pump": "pump", "Fan": "fan", "Damper": "damper", "Boiler": "boiler"}
    text = "".join(f':x{c}{n} a :{c} ; rdfs:label "{word} {n}" .' for c, word in kinds.items() for n in range(8))
    plugin = run(text + ':new rdfs:label "spare boilers" .')
    clues = plugin.explain(":new", ":Boiler").clues
    assert [clue.text for clue in clues if clue.kind == "namesake"] == ['its word "boilers" matched the name "Boiler"']
