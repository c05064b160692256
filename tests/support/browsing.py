"""The review page in a browser, as a curator uses it."""

import shutil
from contextlib import contextmanager

import pytest

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=30_000)


@contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("needs chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=["--disable-quic"])


@contextmanager
def tabs(browser, client, **options):
    """A function that opens a tab at a place. No tab may fail, or ask anybody but the server."""
    faults, requests = [], []

    def tab(place=""):
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(f"{client.base_url}#/{place}")
        return page

    with browser.new_context(**{"viewport": {"width": 1280, "height": 760}, **options}) as context:
        context.on("request", lambda request: requests.append(request.url))
        yield tab
    assert not faults and all(url.startswith(str(client.base_url)) for url in requests)


def shown(page):
    """The name of the individual in question, once its evidence is there."""
    expect(page.locator("#card[aria-busy=false] h2")).to_be_visible()
    return page.locator("#card h2 a").inner_text()


def settled(page):
    expect(page.locator("#state")).to_have_text("Up to date")
