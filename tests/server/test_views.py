"""Each view of the review page does its job, for everybody and whatever the labels."""

import re

import pytest
from scipy.stats import beta

from tests.support.browsing import DUCKS, HOSTILE, act, expect, held, on_stores, sent, settled, shown, tabs
from tests.support.graphs import EX, exported, verdicts

on_both_stores = on_stores("endpoint", "folder")
NARROW_AND_DARK = ["color-contrast", "link-in-text-block", "scrollable-region-focusable", "target-size"]
VIEWS = {
    "groups": "#members",
    f"predictions?class={EX}C2": "#card dl",
    f"predictions?class={EX}t0": "#values",
    "gaps": "#members",
    "suspects?min=0.01": "#card dl",
    "audit": "#precision",
    "history": "h2",
    "sparql": "#query",
    "search?q=bold": "#found a",
    f"individual?iri={EX}odd": "#types",
}


@pytest.mark.slow
@on_stores("endpoint")
def test_every_view_passes_axe_fits_and_keeps_labels_as_text(browser, server):
    axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe()
    with tabs(browser, server) as tab:
        page = tab()
        page.evaluate(axe.axe_script)
        for place, part in VIEWS.items():
            page.goto(f"{server.base_url}#/{place}")
            expect(page).to_have_title(re.compile(place.partition("?")[0].replace("individual", "bold"), re.I))
            page.wait_for_selector(part)
            if place == "gaps":
                page.keyboard.press("c")
                page.wait_for_selector("#classes li")
            for width, scheme, rules in ((1280, "light", {}), (400, "dark", {"runOnly": NARROW_AND_DARK})):
                page.set_viewport_size({"width": width, "height": 760})
                page.emulate_media(color_scheme=scheme)
                assert not page.evaluate("rules => axe.run(rules).then(found => found.violations)", rules), place
                overflowing = "parts => parts.filter(part => part.scrollWidth > part.clientWidth).length"
                assert not page.locator("html, main, #card, h2, dd").evaluate_all(overflowing), place
            expect(page.locator("img, bdi b")).to_have_count(0)
        expect(page.locator("h2")).to_have_text(HOSTILE)


@on_both_stores
def test_a_record_has_one_card_with_its_property_and_values_to_tick(tab, server):
    page = tab(f"predictions?item={EX}doc0 {EX}topic {EX}t0")
    expect(page.locator("#card[aria-busy=false] h2")).to_have_text("What topic does doc0 have?")
    expect(page.locator("#items li", has_text="doc0")).to_have_text([re.compile("topic (t0, tag 0|tag 0, t0)")])
    expect(page.locator("#items li", has_text="type Duck \u2039 Bird \u2039 Animal").first).to_be_attached()
    expect(page.locator("#values li:has(:checked) strong")).to_have_count(2)
    expect(page.locator("#values li", has_text="t0 \u2039 nature")).to_contain_text("source0 (15 of 15)")
    page.get_by_label("Include t0").uncheck()
    page.wait_for_timeout(1000)  # the page takes no verdict on a card that nobody can have read yet
    page.keyboard.press("a")
    sent(page)
    assert verdicts(server.plugin) == {'accepted :doc0 :topic "tag 0"@en'}
    page.goto(f"{server.base_url}#/individual?iri={EX}doc0")
    page.get_by_role("button", name="Take back: tag 0").press("Enter")
    page.get_by_role("button", name="Reject: t0").press("Enter")
    sent(page)
    assert verdicts(server.plugin) == {"rejected :doc0 :topic :t0"}
    assert f"# Rejected: <{EX}doc0> <{EX}topic> <{EX}t0>" in exported(server.plugin, "patch")


@on_both_stores
def test_things_go_by_their_names_and_classes_count_those_below(tab, server):
    page = tab("search?q=kim")
    expect(page.locator("#found a")).to_have_text(["Kim Lee (id1)", "Kim Lee (id2)"])
    page.keyboard.type("/topferin\n")
    expect(page.locator("#found li")).to_have_text([re.compile(r"Kim Lee \(id2\) Töpferin")])
    page.locator("#found a").click()
    page.get_by_role("button", name="Add type").click()
    page.keyboard.type("animal")
    animals = server.plugin.query("SELECT DISTINCT ?x { VALUES ?class { :C0 :C1 } ?x a ?class }")
    expect(page.locator("#classes li")).to_have_text([re.compile(f"^Animal.*\\D{len(animals)} members")])


@on_both_stores
def test_a_cut_a_frozen_server_and_a_wrong_token_are_told_apart(tab, server):
    page = tab("history")
    settled(page)
    page.clock.install()
    page.reload()
    page.route("**/api/predictions*", lambda route: route.abort(), times=1)
    page.get_by_role("link", name="Predictions").click()
    with held(page, "state"):
        page.clock.run_for(6500)
        expect(page.locator("#state")).to_contain_text("has not answered for 5 seconds")
        expect(page.locator("#total")).not_to_contain_text("Working")
    page.clock.run_for(700)
    expect(page.locator("#total")).to_contain_text("to review")
    page.route("**/api/state*", lambda route: route.fulfill(status=401))
    page.clock.run_for(700)
    expect(page.locator("#state")).to_contain_text("refuses the token")


@pytest.mark.slow
@on_both_stores
def test_the_place_outlasts_a_reload_a_colleague_and_an_undo_from_elsewhere(tab, server):
    page = tab(DUCKS)
    shown(page)
    page.keyboard.type("jjjj")
    name, total = shown(page), page.locator("#items li").count()
    page.reload()
    assert shown(page) == name
    act(server, "accept", EX + name, EX + "C1")
    expect(page.locator("#total")).to_have_text(f"{total - 1} predictions to review")
    expect(page.locator("option:checked").first).to_contain_text(f"Duck ({total - 1},")
    expect(page.locator("#items [aria-selected=true]")).to_contain_text(name)
    page.keyboard.press("j")
    other = shown(page)
    page.keyboard.press("r")
    page.get_by_role("link", name="History").click()
    expect(page.locator("#history li").first).to_contain_text(f"Rejected {other}: type Duck")
    page.keyboard.press("u")
    expect(page.locator("#history li").nth(1)).to_contain_text("undone")
    page.goto(f"{server.base_url}#/{DUCKS}&item={EX}{other} http://www.w3.org/1999/02/22-rdf-syntax-ns%23type {EX}C1")
    expect(page.locator("#evidence")).to_contain_text(f"{other} is predicted to be a Duck")
    assert verdicts(server.plugin) == {f"accepted :{name} a :C1"}


@pytest.mark.slow
@on_both_stores
def test_a_suspect_is_replaced_and_then_kept(tab, server):
    page = tab("suspects?min=0.01")
    assert shown(page) == HOSTILE
    expect(page.locator("#evidence")).to_contain_text("It looks like an Otter.")
    page.keyboard.type("1/bold 名前\n")
    page.locator("#found a[href$=odd]").press("Enter")
    expect(page.locator("#types li:has(button) .tag")).to_have_text(["accepted", "removed"])
    assert verdicts(server.plugin) == {"accepted :odd a :C0", "removed :odd a :C1"}
    page.keyboard.press("u")
    expect(page.locator("#types li:has(button) .tag")).to_have_text(["asserted"])
    page.get_by_role("link", name="Suspects").click()
    page.locator("#items li", has_text="bold").click()
    assert shown(page) == HOSTILE
    page.keyboard.press("a")
    sent(page)
    assert re.search(f"# Kept: <{EX}odd> <\\S+type> <{EX}C1>", exported(server.plugin, "patch"))


@pytest.mark.slow
@on_both_stores
def test_the_audit_counts_the_verdicts_on_all_the_rows_drawn(tab, server):
    page = tab("audit")
    page.get_by_role("button", name="Draw 20").press("Enter")
    expect(page.locator("#items li")).to_have_count(20)
    page.wait_for_timeout(500)  # a card that nobody asked for takes no verdict at once
    page.keyboard.type("r" * 8)
    sent(page)
    server.get("health?wait=true")  # the model now doubts the others, too
    page.reload()
    expect(page.locator("#precision")).to_contain_text("0% are right, by 8 verdicts on the 20 drawn")
    expect(page.locator("#items li")).to_have_count(12)
    page.keyboard.type("r" * 6 + "a" * 6)
    low, high = beta.ppf([0.025, 0.975], 6.5, 14.5)
    words = f"30% are right, by 20 verdicts on the 20 drawn. The 95% interval is {low:.0%} to {high:.0%}."
    expect(page.locator("#precision")).to_contain_text(words)
    assert len(verdicts(server.plugin)) == 20


@pytest.mark.slow
@on_stores("endpoint")
def test_paging_skips_no_row_and_the_console_keeps_its_query(tab, server):
    page = tab("predictions")
    shown(page)
    page.keyboard.type("aaaaa")
    sent(page)
    server.get("health?wait=true")
    page.locator("#more").click()
    everything = dict.fromkeys(p.individual.removeprefix(EX) for p in server.plugin.predictions())
    expect(page.locator("#items .title")).to_have_text(list(everything)[:100])
    for cls in server.get("api/predictions").json()["classes"][:3]:
        assert cls["predictions"] == len(server.plugin.predictions(classes=[cls["iri"]]))

    decided = verdicts(server.plugin)
    page.get_by_role("link", name="SPARQL").click()
    page.locator("#query").fill("SELECT")
    page.keyboard.type(" aru")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#answer")).to_contain_text("not valid at line 1")
    page.locator("#query").fill(query := 'SELECT ?o { VALUES ?o { "Ente"@de 2 } }')
    page.keyboard.press("Control+Enter")
    page.get_by_role("link", name="History").click()
    page.go_back()
    expect(page.locator("#answer td")).to_have_text(['"Ente"@de', '"2"^^xsd:integer'])
    page.reload()
    expect(page.locator("#query")).to_have_value(query)
    assert verdicts(server.plugin) == decided
