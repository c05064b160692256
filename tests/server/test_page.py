"""The review page in headless Chromium."""

import shutil
from contextlib import contextmanager

import pytest

from kpreason import Plugin
from tests.support.graphs import communities, loaded, triples
from tests.support.processes import serving

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("needs chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@contextmanager
def opened(browser, store):
    with serving(store) as client, browser.new_page(viewport={"width": 1280, "height": 760}) as page:
        faults, requests = [], []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(str(client.base_url))
        yield page
        assert not faults and all(url.startswith(str(client.base_url)) for url in requests)


def test_reviewing_by_keyboard(browser, store):
    with opened(browser, store) as page:
        page.locator("#classes button", has_text="Duck").click()
        expect(page.locator("#classes [aria-pressed=true]")).to_contain_text("Duck")
        expect(page.locator("#evidence h2")).to_contain_text("is a Duck?")
        expect(page.locator("#evidence svg circle.like, #evidence svg circle.other").first).to_be_visible()
        for key in "ara":
            page.keyboard.press(key)
        expect(page.locator("#rows .accept")).to_have_count(2)
        page.keyboard.press("u")
        expect(page.locator("#rows .accept")).to_have_count(1)
        assert sorted(triple.split()[1] for triple in triples(Plugin(store), "kp:decisions")) == ["a", "kp:notA"]
        page.locator("#least").fill("0.99")
        expect(page.locator("#empty")).to_have_text("No prediction passes these filters.")


def test_markup_in_a_label_stays_text_and_the_sparql_box_answers(browser, store):
    label = "<img src=x><b>bold</b>"
    Plugin(store).update(f"INSERT DATA {{ ex:puddle rdfs:label '{label}' . ex:mere rdfs:label '{label}' }}")
    with opened(browser, store) as page:
        page.locator("#rows li", has_text=label).click()
        expect(page.locator("#evidence h2")).to_contain_text(label)
        page.locator("summary").click()
        for query, words in [
            ("SELECT ?label { ex:mere rdfs:label ?label }", label),
            ("SELECT a", "not valid at line 1"),
        ]:
            page.locator("#query").fill(query)
            page.keyboard.press("Control+Enter")
            expect(page.locator("#answer")).to_contain_text(words)
        expect(page.locator("img")).to_have_count(0)


def test_with_no_predictions(browser, tmp_path):
    with opened(browser, tmp_path / "new") as page:
        expect(page.locator("#empty")).to_contain_text("nothing to review")
        expect(page.locator("#accept")).to_be_disabled()


def test_with_twenty_thousand_predictions(browser, tmp_path):
    total = (
        loaded(communities(23_000, typed=0.1, loyalty=1)[0], tmp_path / "store").materialize().predicting.predictions
    )
    assert total > 20_000
    with opened(browser, tmp_path / "store") as page:
        expect(page.locator("#total")).to_have_text(f"{total:,} to review")
        page.locator("#more").click()
        expect(page.locator("#rows li")).to_have_count(200)
