"""No verdict by accident, and none lost: the review page in headless Chromium."""

import re

import pytest

from kpreason import Plugin
from tests.support.browsing import DUCKS, act, expect, held, on_stores, reviewing, sent, settled, shown, tabs
from tests.support.graphs import EX, RESERVE, triples
from tests.support.processes import free_port, serving

on_both_stores = on_stores("folder", "endpoint")


def verdicts(page, server):
    sent(page)
    return triples(server.plugin, "kp:decisions")


def ducks(*names):
    return {f":{name.removeprefix(EX)} a :C1" for name in names}


@pytest.mark.slow
def test_a_key_decides_what_is_shown_once_even_while_evidence_is_slow(tab, server):
    page = tab(DUCKS)
    names = [shown(page)]
    page.get_by_role("button", name="Accept").dblclick()
    names.append(shown(page))
    for _ in range(4):
        page.keyboard.down("a")
    page.keyboard.up("a")
    with held(page, "card"):
        page.keyboard.type("jjjjj")
        names.append(page.locator("#card h2 a").inner_text())
        assert page.locator("#evidence").inner_text() == "Fetching the evidence…"
        page.keyboard.press("a")
        expect(page.locator("#last")).to_have_text(f"Accepted {names[2]}: type Duck")
    expect(page.locator("#evidence")).to_contain_text(f"{shown(page)} is predicted")
    assert verdicts(page, server) == ducks(*names) and len(set(names)) == 3


@on_both_stores
def test_an_unticked_member_stays_undecided_wherever_the_curator_goes(tab, server):
    page, members = tab(f"groups?class={EX}C1"), server.plugin.groups(classes=["C1"])[0].members
    expect(page.locator("#card h2")).to_have_text(f"Does each of these {len(members)} have type Duck?")
    expect(page.locator("#members li").first).to_contain_text(members[0].removeprefix(EX))
    page.locator("#members input").first.uncheck()
    page.locator("#members a").nth(1).click()
    page.wait_for_selector("#types")
    page.go_back()
    page.wait_for_selector("#members")
    page.keyboard.type("jk")
    page.locator("#items [aria-selected=true]").click()
    page.reload()
    page.wait_for_selector("#members")
    key = page.evaluate("new URLSearchParams(location.hash.split('?')[1]).get('item')")
    act(server, "accept", other := next(x for x in members[1:] if not key.startswith(x)), EX + "C1")
    page.locator("#renew").click()
    ticked = {EX + name for name in unfolded(page).locator("li:has(:checked) a").all_inner_texts()}
    page.keyboard.press("a")
    assert verdicts(page, server) == ducks(other, *ticked) and ticked and not {members[0], other} & ticked
    page.keyboard.press("u")
    assert verdicts(page, server) == ducks(other)


def unfolded(page):
    page.wait_for_selector("#members")
    if page.locator("#unfold").count():
        page.locator("#unfold").click()
    return page.locator("#members")


def correct(page, name):
    page.keyboard.type(f"c{name}")
    page.wait_for_selector(f"#classes [aria-selected=true]:has-text('{name}')")
    page.keyboard.press("Enter")


@on_both_stores
def test_an_undo_takes_back_the_action_that_it_names(tab, server):
    page, names = tab(DUCKS), []
    for _ in range(2):
        names.append(shown(page))
        page.keyboard.press("a")
    refused = f"Corrected {shown(page)}: type Duck → Stone"
    with held(page, "actions"):
        correct(page, "Stone")
        expect(page.locator("#last")).to_have_text(f"Sending: {refused}")
        page.keyboard.type("uu")
        expect(page.locator("#remark")).to_have_text(f"Undoing: Accepted {names[1]}: type Duck…")
    assert verdicts(page, server) == ducks(*names)
    expect(page.locator("#notice")).to_contain_text(f"Not undone: {refused}. It had not been recorded.")
    page.keyboard.press("u")
    expect(page.locator("#remark")).to_contain_text(f"Nothing to undo, as this was not recorded: {refused}.")
    assert verdicts(page, server) == ducks(*names)


@on_both_stores
def test_an_undo_waits_for_a_server_that_is_away(tab, server):
    page, names = tab(DUCKS), []
    for _ in range(2):
        names.append(shown(page))
        page.keyboard.press("a")
    sent(page)
    page.context.set_offline(True)
    page.keyboard.press("u")
    expect(page.locator("#state")).to_contain_text("1 action kept")
    expect(page.locator("#remark")).to_have_text(f"Undoing: Accepted {names[1]}: type Duck…")
    expect(page.locator("#last")).to_have_text(f"Accepted {names[0]}: type Duck")
    page.keyboard.press("r")  # straight after the undo, on the card that it brought back
    page.context.set_offline(False)
    expect(page.locator("#remark")).to_have_text(f"Undid: Accepted {names[1]}: type Duck")
    assert verdicts(page, server) == {*ducks(names[0]), f":{names[1]} kp:notA :C1"}


@pytest.mark.slow
@on_both_stores
def test_the_picker_records_only_what_was_chosen_and_a_refusal_outlasts_a_reload(tab, server):
    page = tab(DUCKS)
    name = shown(page)
    page.keyboard.press("c")
    page.wait_for_selector("#classes li")
    page.keyboard.press("Enter")
    expect(page.locator("#hint")).to_contain_text("Nothing is chosen")
    page.keyboard.type("duck\n")
    expect(page.locator("#hint")).to_contain_text(re.compile("on the card already|Nothing is chosen"))
    assert not verdicts(page, server)
    with held(page, "classes"):
        page.get_by_role("combobox", name="Name").fill("otter")
        page.keyboard.press("Enter")
    page.wait_for_selector("dialog", state="detached")
    corrected = {f":{name} a :C0", f":{name} kp:notA :C1"}
    assert verdicts(page, server) == corrected

    name = shown(page)
    page.route("**/api/actions*", lambda route: route.abort())
    correct(page, "Stone")
    page.reload()
    page.unroute("**/api/actions*")
    expect(page.locator("#notice")).to_contain_text(f"Not recorded: Corrected {name}: type Duck → Stone. Cannot accept")
    assert verdicts(page, server) == corrected


@on_both_stores
def test_a_least_confidence_holds_for_each_member_and_the_keys_stay_the_cards(tab, server):
    confidences = {p.individual: p.confidence for p in server.plugin.predictions(classes=["C1"])}
    sizable = (group for group in server.plugin.groups(classes=["C1"]) if len(group.members) > 1)
    least = next(max(own) for group in sizable if len(own := {confidences[x] for x in group.members}) > 1)
    sure, page = {x for x, confidence in confidences.items() if confidence >= least}, tab(f"groups?min={least}")
    page.get_by_label("Class").focus()
    page.get_by_label("Class").select_option(EX + "C1")
    expect(page.locator("#total")).to_contain_text(re.compile(f"^{len(sure)} predictions? to review"))
    expect(page.locator("option:checked").first).to_contain_text(f"Duck ({len(sure)},")
    decided = page.locator("#items li").count()
    for _ in range(decided):
        page.wait_for_selector("#card[aria-busy=false]")
        page.keyboard.press("a")
    assert verdicts(page, server) == ducks(*sure)
    expect(page.get_by_label("Class")).to_have_value(EX + "C1")


@on_both_stores
def test_marks_spell_the_name_of_a_new_class(tab, server):
    page = tab("gaps")
    expect(page.locator("#card h2")).to_have_text("What type do these 12 have?")
    page.keyboard.press("c")
    for name, choice in {"カキ": "カキ", "カギ": "New class: カギ", "मेंढक": "New class: मेंढक"}.items():
        page.get_by_role("combobox", name="Name").fill(name)
        expect(page.locator("#classes li")).to_have_text([re.compile(f"^{choice}")])
    page.keyboard.press("Enter")
    defined = {":मेंढक a owl:Class", ':मेंढक rdfs:label "मेंढक"'}
    assert verdicts(page, server) == {f":v{n} a :मेंढक" for n in range(12)} | defined
    page.keyboard.press("u")
    assert not verdicts(page, server)
    expect(page.locator("#items")).to_contain_text("12 individuals")


@pytest.mark.slow
def test_typing_decides_nothing_and_the_keys_correct(browser, tmp_path):
    with reviewing(browser, tmp_path, *RESERVE) as (server, tab):
        page, names = tab("predictions?order=ask"), []  # these are in doubt, and so have a runner-up
        shown(page)
        for field in (page.get_by_role("searchbox"), page.get_by_label("Order")):
            field.focus()
            page.keyboard.type("ar1n")
            page.keyboard.press("Escape")
        assert not verdicts(page, server)
        page.get_by_label("Order").blur()
        for key in "1n":
            names.append(shown(page).lower().replace(" ", ""))
            page.keyboard.press(key)
        found = verdicts(page, server)
    kinds = [sorted(t.split()[1] for t in found if t.startswith(f":{name} ")) for name in names]
    assert kinds[0] == ["a", "kp:notA"] and set(kinds[1]) == {"kp:notA"} and len(kinds[1]) > 1


@pytest.mark.slow
def test_quick_verdicts_and_undo_outlast_a_reload_and_a_change_of_class(tab, server):
    page, names = tab(DUCKS), []
    shown(page)
    page.route("**/api/actions*", lambda route: route.abort(), times=2)
    for _ in range(8):
        names.append(page.locator("#card h2 a").inner_text())
        page.keyboard.press("a")
    page.reload()
    assert verdicts(page, server) == ducks(*names) and len(set(names)) == 8
    page.get_by_label("Class").select_option(EX + "C0")
    page.keyboard.type("uu")
    expect(page.locator("#last")).to_contain_text(names[5])
    expect(page.locator("#card h2")).to_contain_text(names[6])
    assert verdicts(page, server) == ducks(*names[:6])


@pytest.mark.slow
def test_a_tab_cannot_overwrite_a_verdict_that_it_has_not_seen(tab, server):
    one, two = tab(DUCKS), tab(DUCKS)
    name = shown(one)
    assert name == shown(two)
    one.route(re.compile("api/(predictions|card)"), lambda route: route.abort())
    act(server, "accept", EX + name, EX + "C1")
    one.keyboard.press("r")
    expect(one.locator("#notice")).to_contain_text("decided elsewhere")
    expect(two.locator(".closed")).to_contain_text("accepted")
    two.keyboard.press("r")
    expect(two.locator("#remark")).to_contain_text("takes no verdict")
    two.keyboard.press("u")
    expect(two.locator("#remark")).to_contain_text("nothing to undo")
    assert verdicts(two, server) == ducks(name)


@pytest.mark.slow
def test_it_starts_on_an_empty_store_and_outlasts_a_killed_server(browser, tmp_path):
    store, port = tmp_path / "new", free_port()
    with serving(store, "--port", port) as client, tabs(browser, client) as tab:
        page = tab()
        empty = {"Groups": "nothing to review", "Gaps": "No gaps", "Suspects": "disputes no", "Predictions": "nothing"}
        for view, words in empty.items():
            page.get_by_role("link", name=view).click()
            expect(page.locator("#empty")).to_contain_text(words)
        Plugin(store).materialize(*RESERVE)
        shown(page)
        page.wait_for_timeout(500)  # a card that nobody asked for takes no verdict at once
        with page.expect_response("**/api/actions*"):
            page.keyboard.press("a")
        client.process.kill()
        page.keyboard.press("r")
        expect(page.locator("#state")).to_contain_text("1 action kept in this browser")
        with serving(store, "--port", port):
            settled(page)
            assert sorted(triple.split()[1] for triple in triples(Plugin(store), "kp:decisions")) == ["a", "kp:notA"]
            page.keyboard.type("uu")
            sent(page)
            assert not triples(Plugin(store), "kp:decisions")
