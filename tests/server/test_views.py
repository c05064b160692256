"""Each view of the review page does its job, for everybody and whatever the labels."""

import re

import pytest

from kpreason import Plugin
from tests.support.browsing import expect, settled, shown, tabs
from tests.support.graphs import EX, lives, loaded, triples, verdicts, with_faults
from tests.support.processes import serving

HOSTILE = "<img src=x><b>bold</b> " + "長い名前のついた個体" * 12
VIEWS = {
    "groups": "#members",
    "predictions": "#card dl",
    "gaps": "#members",
    "suspects": "#card dl",
    "audit": "#precision",
    "history": "h2",
    "sparql": "#query",
    "search?q=bold": "#found a",
    f"individual?iri={EX}odd": "#types",
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("views") / "store"
    labels = f':odd rdfs:label "{HOSTILE}" . :C2 rdfs:label "<img src=y>{"W" * 90}" . :club0x0 rdfs:label "{HOSTILE}" .'
    loaded(with_faults() + labels, folder).materialize()
    with serving(folder) as client:
        client.plugin = Plugin(folder)
        yield client


@pytest.fixture
def tab(browser, server):
    with tabs(browser, server) as tab:
        yield tab


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (400, "dark")])
def test_every_view_passes_axe_fits_and_keeps_labels_as_text(browser, server, width, scheme):
    axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe()
    with tabs(browser, server, viewport={"width": width, "height": 760}, color_scheme=scheme) as tab:
        page = tab()
        for place, part in VIEWS.items():
            page.goto(f"{server.base_url}#/{place}")
            expect(page).to_have_title(re.compile(place.partition("?")[0].replace("individual", "bold"), re.I))
            expect(page.locator(part).first).to_be_visible()
            if place == "gaps":
                page.keyboard.press("c")
                expect(page.locator("#classes li").first).to_be_visible()
            found = axe.run(page)
            assert not found.violations_count, (place, found.generate_report())
            overflowing = "parts => parts.filter(part => part.scrollWidth > part.clientWidth).length"
            assert not page.locator("html, main, #card, h2, dd").evaluate_all(overflowing), place
            expect(page.locator("img, bdi b")).to_have_count(0)
        expect(page.locator("h2")).to_have_text(HOSTILE)


def test_a_suspect_is_replaced_and_its_page_says_so(tab, server):
    page = tab("suspects")
    assert shown(page) == HOSTILE
    page.keyboard.press("1")
    expect(page.locator("#empty")).to_be_visible()
    page.keyboard.type("/bold 名前\n")
    page.locator("#found a[href$=odd]").press("Enter")
    expect(page.locator("#types .tag")).to_have_text(["accepted", "removed"])
    assert server.plugin.query("ASK { :odd a :C0 FILTER NOT EXISTS { :odd a :C1 } }")
    page.get_by_role("link", name="History").click()
    page.get_by_role("button", name="Undo: Corrected").press("Enter")
    expect(page.locator("#history .undone")).to_be_visible()
    assert not triples(server.plugin, "kp:decisions")


def test_a_gap_is_named(tab, server):
    page = tab("gaps")
    expect(page.locator("#card h2")).to_have_text("What are these 12?")
    page.keyboard.type("cBoat")
    expect(page.locator("#classes li")).to_have_text([re.compile("New class: Boat")])
    page.keyboard.press("Enter")
    settled(page)
    assert len(server.plugin.query("SELECT * { ?x a :Boat }")) == 12
    page.keyboard.press("u")
    expect(page.locator("#items")).to_contain_text("12 individuals")


def test_an_audit_narrows(tab, server):
    page, lows = tab("audit"), []
    page.get_by_role("button", name="Draw 20").press("Enter")
    expect(page.locator("#items li")).to_have_count(20)
    page.wait_for_timeout(600)  # a card that nobody asked for takes no verdict at once
    for decided in (3, 6):
        page.keyboard.type("aaa")
        expect(page.locator("#precision")).to_contain_text(f"100% are right, by {decided} verdicts")
        lows.append(int(re.search(r"is (\d+)% to", page.locator("#precision").inner_text())[1]))
    assert lows[0] < lows[1] == round(100 * server.plugin.audit().low)


def test_a_verdict_that_logic_forbids_is_reported_and_class_counts_are_those_of_the_cli(browser, store):
    with serving(store) as client, tabs(browser, client) as tab:
        page = tab(f"individual?iri={EX}splash")
        page.locator("#types li", has_text="Otter").first.locator("summary").click()
        expect(page.locator("#types details[open]")).to_contain_text("hasHolt")
        page.get_by_role("button", name="Add a type").click()
        page.keyboard.type("duck")
        expect(page.locator("#classes li").first).to_contain_text("Duck")
        page.keyboard.press("Enter")
        expect(page.locator("#notice")).to_contain_text("Cannot accept")
        assert not triples(Plugin(store), "kp:decisions")
        for cls in client.get("api/predictions").json()["classes"]:
            assert cls["predictions"] == len(Plugin(store).predictions(classes=[cls["iri"]]))


def test_the_page_shows_and_decides_the_whole_triple(browser, tmp_path):
    with serving(lives(tmp_path / "store")) as client, tabs(browser, client) as tab:
        page = tab(f"predictions?item={EX}new {EX}diedIn {EX}city0")
        expect(page.locator("#card[aria-busy=false] h2")).to_have_text("Does new have diedIn city0?")
        page.keyboard.press("r")
        settled(page)
        literal = {"individuals": [EX + "new"], "property": EX + "club", "classes": ['"Rowing club"@en']}
        client.post("api/actions", json=[{"key": "k", "author": "a", "seen": 9, "verdict": "accept", **literal}])
        plugin = Plugin(tmp_path / "store")
        assert verdicts(plugin) == {"rejected :new :diedIn :city0", 'accepted :new :club "Rowing club"@en'}
        page = tab(f"individual?iri={EX}new")
        page.locator("#types li", has_text="club Rowing club").get_by_role("button").click()
        settled(page)
        assert verdicts(plugin) == {"rejected :new :diedIn :city0"}


def test_with_an_empty_store(browser, tmp_path):
    with serving(tmp_path / "new") as client, tabs(browser, client) as tab:
        page = tab()
        for view, words in {"Groups": "nothing to review", "Gaps": "No gaps", "Suspects": "disputes no"}.items():
            page.get_by_role("link", name=view).click()
            expect(page.locator("#empty")).to_contain_text(words)
