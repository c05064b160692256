"""The page asks first, says what an answer has changed, and can be got through."""

import pytest

from tests.support.browsing import expect, reviewing, sent, shown
from tests.support.files import saved
from tests.support.graphs import HEADER, scores, shipments, verdicts

BOATS = ":Boat a owl:Class ." + "".join(f":v{i} :hull :oak ; :masts 2 ." for i in range(40))


def test_an_answer_settles_its_crowd_and_one_undo_takes_it_back(browser, tmp_path):
    with reviewing(browser, tmp_path, saved(tmp_path, "a.ttl", HEADER + shipments(late=20) + BOATS)) as (server, tab):
        page, before = tab(), scores(server.plugin)
        expect(page.locator("nav [aria-current]")).to_have_text("Questions")
        expect(page.locator("#card h2")).to_contain_text("What type does v")
        expect(page.locator("#evidence")).to_contain_text("Its answer moves 39 more")
        page.wait_for_timeout(600)
        page.keyboard.press("c")
        page.keyboard.type("Boat\n")
        expect(page.locator("#card h2")).to_contain_text("have type Parcel?")
        expect(page.locator("#remark")).to_contain_text("That settled 39 more.")
        assert len(verdicts(server.plugin)) == 1 and sum(c == ":Boat" for _, c in scores(server.plugin)) == 39
        page.keyboard.press("u")
        expect(page.locator("#remark")).to_contain_text("Undid")
        server.get("health?wait=true")
        assert scores(server.plugin) == before


def test_with_nothing_to_ask_the_groups_come_first_and_a_long_list_can_be_got_through(browser, tmp_path):
    long = f':new0 rdfs:label "{"very long name " * 80}" .'
    with reviewing(browser, tmp_path, saved(tmp_path, "a.ttl", HEADER + shipments(0, 700) + long)) as (_, tab):
        expect(tab().locator("nav [aria-current]")).to_have_text("Groups")
        page = tab("predictions")
        first = shown(page)
        page.locator("#evidence .faint").first.click()
        page.keyboard.press("ArrowDown")
        expect(page.locator("#card h2 a")).not_to_have_text(first)
        page.keyboard.press("End")
        expect(page.locator("#items li").last).to_have_attribute("aria-selected", "true")
        expect(page.locator("#items li")).to_have_count(700)
        page.locator("#items li", has_text="very long").click()
        expect(page.locator("#card h2")).to_contain_text("very long")
        assert page.locator("#evidence").bounding_box()["y"] < 300


@pytest.mark.parametrize(
    ("text", "said"),
    [("INSERT DATA { <urn:a> <urn:b> 1 }", "This is an update"), ("CONSTRUCT WHERE { <urn:a> ?p ?o }", "0 triples")],
)
def test_the_console_says_what_became_of_a_request(tab, text, said):
    page = tab("sparql")
    page.locator("#query").fill(text)
    page.keyboard.press("Control+Enter")
    expect(page.locator("#answer")).to_contain_text(said)


def test_a_suspects_card_gives_reasons(tab):
    page = tab("suspects")
    shown(page)
    sent(page)
    expect(page.locator("#evidence section", has_text="Against").first).to_contain_text("examples with this")
