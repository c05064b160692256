"""A row, its card and what a key stores are one thing, and success is shown only once the server has said so."""

import re

import pytest

from tests.support.browsing import (
    DUCKS,
    LIKE_A_BAT,
    act,
    describe_anew,
    expect,
    reviewing,
    sent,
    settled,
    shown,
)
from tests.support.graphs import EX, RESERVE, verdicts

CHOSEN = "#items [aria-selected=true]"
READING = 600
"""Milliseconds. The page takes no verdict on a card that nobody can have read yet."""


def caught_up(page, server):
    sent(page)
    server.get("health?wait=true")
    revision = server.get("api/state").json()["revision"]
    while page.wait_for_event("response", lambda got: "api/state" in got.url).json()["revision"] != revision:
        revision = server.get("api/state").json()["revision"]
    page.wait_for_timeout(READING)
    settled(page)


def test_after_an_update_the_row_says_what_the_card_says_and_a_key_stores_that(browser, tmp_path):
    with reviewing(browser, tmp_path, *RESERVE) as (server, tab):
        page = tab("predictions")
        page.locator("#items li", has_text="Puddle").click()
        assert shown(page) == "Puddle"
        describe_anew(server, "puddle", LIKE_A_BAT)
        caught_up(page, server)
        expect(page.locator("#newer")).to_contain_text("This card is the earlier one")
        expect(page.locator(CHOSEN)).to_contain_text("type Duck")
        expect(page.locator("#card h2")).to_have_text("Does Puddle have type Duck?")
        page.locator("#renew").click()
        expect(page.locator(CHOSEN)).to_contain_text("type Bat")
        expect(page.locator("#card h2")).to_have_text("Does Puddle have type Bat?")
        expect(page.locator("#card :checked")).to_have_count(0)
        page.keyboard.press("a")
        sent(page)
        assert verdicts(server.plugin) == {"accepted :puddle a :Bat"}


def test_a_failed_undo_says_so_and_the_next_takes_back_nothing_else(tab, server):
    page = tab(DUCKS)
    good = shown(page)
    page.keyboard.press("a")
    name = shown(page)
    page.keyboard.press("r")
    sent(page)
    server.plugin.accept(EX + name, EX + "C0")
    stored = {f"accepted :{good} a :C1", f"rejected :{name} a :C1", f"accepted :{name} a :C0"}
    for keys in ("uu", "u"):
        page.keyboard.type(keys)
        sent(page)
        expect(page.locator("#notice")).to_contain_text(f"Not undone: Rejected {name}: type Duck. Undo action")
        expect(page.locator("footer")).not_to_contain_text("Undid")
        assert verdicts(server.plugin) == stored


def test_an_undo_that_another_tab_was_first_with_is_no_success(tab, server):
    page = tab(DUCKS)
    good = shown(page)
    page.keyboard.press("a")
    name = shown(page)
    page.keyboard.press("r")
    sent(page)
    other = tab("history")
    other.get_by_role("button", name=f"Undo: Rejected {name}").first.click()
    expect(other.locator("#remark")).to_have_text(f"Undid: Rejected {name}: type Duck")
    for _ in range(2):
        page.keyboard.press("u")
        sent(page)
        expect(page.locator("#notice")).to_contain_text(f"Not undone: Rejected {name}")
        expect(page.locator("#remark")).to_be_empty()
    assert verdicts(server.plugin) == {f"accepted :{good} a :C1"}


def test_a_group_that_is_undone_after_a_reload_has_its_card_and_takes_keys(tab, server):
    page = tab(f"groups?class={EX}C1")
    page.wait_for_selector("#members")
    question = page.locator("#card h2").inner_text()
    page.keyboard.press("a")
    caught_up(page, server)
    decided = verdicts(server.plugin)
    page.reload()
    settled(page)
    page.keyboard.press("u")
    expect(page.locator(CHOSEN)).to_contain_text(f"{len(decided)}, such as")
    caught_up(page, server)
    expect(page.locator("#card h2")).to_have_text(question)
    page.wait_for_timeout(READING)
    page.keyboard.press("a")
    sent(page)
    assert verdicts(server.plugin) == decided


@pytest.mark.parametrize("is_reloaded", [False, True])
def test_an_undone_rejection_has_the_confidence_of_its_row(tab, server, is_reloaded):
    page = tab(DUCKS)
    name = shown(page)
    page.keyboard.press("r")
    caught_up(page, server)
    if is_reloaded:
        page.reload()
        settled(page)
    page.keyboard.press("u")
    caught_up(page, server)
    expect(page.locator("#evidence")).to_contain_text(f"{name} is predicted to be a Duck")
    confidence = float(re.search(r"with confidence (\d\.\d+)", page.locator("#evidence").inner_text())[1])
    assert confidence > 0.5
    assert int(page.locator(f"{CHOSEN} b").inner_text()[:-1]) == pytest.approx(100 * confidence, abs=1)


def test_a_group_outlasts_the_member_that_names_it(tab, server):
    page = tab(f"groups?class={EX}C1")
    page.wait_for_selector("#members")
    name = re.search(r"such as (\w+)", page.locator(CHOSEN).inner_text())[1]
    page.goto(f"{server.base_url}#/individual?iri={EX}{name}")
    page.get_by_role("button", name="Reject: Duck").click()
    caught_up(page, server)
    page.go_back()
    expect(page.locator("#card[aria-busy=false] h2")).to_contain_text("have type Duck?")
    expect(page.locator(CHOSEN)).to_contain_text("type Duck")
    expect(page.locator("#items")).not_to_contain_text(re.compile(f"…|{name}"))


def test_a_card_from_before_is_not_shown_for_a_row_that_has_changed(tab, server):
    page = tab(f"groups?class={EX}C1")
    page.wait_for_selector("#members")
    name = re.search(r"such as (\w+)", page.locator(CHOSEN).inner_text())[1]
    other = next(own for own in page.locator("#members a").all_inner_texts() if own != name)
    page.keyboard.press("j")
    act(server, "reject", EX + other, EX + "C1")
    caught_up(page, server)
    page.locator("#items li", has_text=name).click()
    expect(page.locator("#card[aria-busy=false] h2")).to_be_visible()
    assert other not in page.locator("#members a").all_inner_texts()
