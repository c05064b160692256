"""The page and the user's own words: finding and making values, scripts that run leftwards, and two properties."""

import re

import pytest

from tests.support.browsing import expect, reviewing, sent, shown
from tests.support.graphs import EX, HEADER, triples

SKOS = "http://www.w3.org/2004/02/skos/core#"
WORDS = ["ברווז", "بطة", "plain"]
LIBRARY = f"""@prefix skos: <{SKOS}> .
:Kind0 rdfs:label "Otter" . :Kind1 rdfs:label "Duck" . :Kind2 rdfs:label "Bat\u202e" .
:old a skos:Concept ; skos:inScheme :topics ; skos:prefLabel "Wireless"@en ; owl:deprecated true .
:unused a skos:Concept ; skos:inScheme :topics ; skos:prefLabel "Sailing"@en .
""" + "".join(
    [f':t{n} a skos:Concept ; skos:inScheme :topics ; skos:prefLabel "Topic {n}"@en .' for n in range(3)]
    + [f':shelf{n} rdfs:label "{word}" .' for n, word in enumerate(WORDS)]
    + [f":doc{n} :shelf :shelf{n % 3} ." for n in range(60)]
    + [f":doc{n} a :Kind{n % 3} ; :topic :t{n % 3} ." for n in range(6, 60)]
)
LEFT_EDGES = """(element, parts) => parts.map((part) => {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT), range = new Range();
  while (walker.nextNode() && !walker.currentNode.data.includes(part));
  const at = walker.currentNode.data.indexOf(part);
  range.setStart(walker.currentNode, at), range.setEnd(walker.currentNode, at + 1);
  const { top, left } = range.getBoundingClientRect();
  return [Math.round((top - element.getBoundingClientRect().top) / 21), left];
})"""


@pytest.fixture(scope="module")
def library(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    (folder / "library.ttl").write_text(HEADER + LIBRARY, encoding="utf-8")
    with reviewing(browser, folder, folder / "library.ttl", property=EX + "topic") as (server, tab):
        page = tab()

        def card(number, property="http://www.w3.org/1999/02/22-rdf-syntax-ns%23type", value="Kind"):
            page.goto("about:blank")
            page.goto(f"{server.base_url}#/predictions?item={EX}doc{number} {property} {EX}{value}{number % 3}")
            assert shown(page) == f"doc{number}"
            return page

        yield server, card


def reads_in_order(element, *parts):
    edges = element.evaluate(LEFT_EDGES, parts)
    return edges == sorted(edges)


@pytest.mark.parametrize("number", [0, 1])
def test_a_count_stays_apart_from_a_word_that_runs_leftwards(library, number):
    reason = library[1](number).locator("#evidence .rows li", has_text=WORDS[number]).first
    assert reads_in_order(reason, WORDS[number], ":", "18 of", "examples")


def test_a_control_in_a_label_turns_nothing_round(library):
    summary = library[1](2).locator("#evidence p", has_text="is predicted")
    expect(summary).to_contain_text(r"Bat\u202e, with confidence")
    confidence = re.search(r"confidence (\d\.\d+)", summary.inner_text())[1]
    assert reads_in_order(summary, "Bat", "with", confidence, confidence[1:])


def test_with_two_properties_examples_name_theirs_and_an_individual_counts_once(library):
    page = library[1](0, EX + "topic", "t")
    expect(page.locator("#total")).to_have_text("12 predictions to review, for 6 individuals")
    examples = page.locator("section:has(h3:text('Nearest examples')) small")
    expect(examples).to_have_text(["topic Topic 0"] * 5)
    page.locator("#card h2 a").click()
    expect(examples.first).to_have_text(re.compile("^(type Otter; topic Topic 0|topic Topic 0; type Otter)$"))


def test_the_picker_preselects_no_new_class_while_one_matches(library):
    server, card = library
    page = card(0)
    page.keyboard.type("cott")
    expect(page.locator("#classes li")).to_have_text([re.compile("^New class: ott")])
    expect(page.locator("#hint")).to_have_text("Otter is on the card already.")
    page.keyboard.press("Enter")
    expect(page.locator("#hint")).to_contain_text("Nothing is chosen")
    assert not triples(server.plugin, "kp:decisions")


def test_a_new_subject_is_a_concept_of_its_scheme_and_no_name_is_made_twice(library):
    server, card = library
    page = card(0, EX + "topic", "t")
    page.keyboard.press("c")
    for name, choice, chosen in [
        ("wireless", r"Wireless \(deprecated\)", 0),
        ("sailing", "Sailing", 1),
        ("Radio", "New concept: Radio", 1),
    ]:
        page.get_by_role("combobox", name="Name").fill(name)
        expect(page.locator("#classes li")).to_have_text([re.compile(f"^{choice}")])
        expect(page.locator("#classes [aria-selected=true]")).to_have_count(chosen)
    page.keyboard.press("Enter")
    sent(page)
    assert {triple for triple in triples(server.plugin, "kp:decisions") if ":Radio" in triple} == {
        ":doc0 :topic :Radio",
        f":Radio a <{SKOS}Concept>",
        f":Radio <{SKOS}inScheme> :topics",
        f':Radio <{SKOS}prefLabel> "Radio"@en',
    }
    page.keyboard.press("u")
    sent(page)
    assert not triples(server.plugin, "kp:decisions")
    server.get("health?wait=true")
