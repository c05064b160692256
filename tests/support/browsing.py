"""The review page in a browser, as a curator uses it."""

import os
import shutil
from contextlib import contextmanager

import pytest

from kpreason import Plugin
from tests.support.graphs import EX, communities
from tests.support.processes import serving

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=20_000)

DUCKS = f"predictions?class={EX}C1"
LIKE_A_BAT = 'ex:seenAt ex:oakwood, ex:barn ; ex:eats ex:moths ; ex:note "at dusk, brown fur" ; ex:grams 20'
LIKE_A_DUCK = 'ex:seenAt ex:mere, ex:reedbed ; ex:eats ex:pondweed ; ex:note "dabbling, flat bill" ; ex:grams 950'
HOSTILE = "<img src=x><b>bold</b> " + "長い名前のついた個体" * 12
_ANIMALS, TRUTH = communities(150, typed=0.5, loyalty=1)
PARK = f"""@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
{_ANIMALS}
:C0 rdfs:subClassOf :Mammal ; rdfs:label "Otter" . :C1 rdfs:subClassOf :Bird ; rdfs:label "Duck" .
:C2 rdfs:label "<img src=y>{"W" * 90}" .
:Mammal rdfs:subClassOf :Animal . :Bird rdfs:subClassOf :Animal .
:Stone rdfs:subClassOf owl:Nothing . :Oyster a owl:Class ; rdfs:label "カキ" .
:odd a :C1 ; rdfs:label "{HOSTILE}" ; :in :club0x0, :club0x1, :club0x2, :club0x3 .
:id1 a :Keeper ; :name "Kim Lee" . :id2 a :Keeper ; :name "Kim Lee" ; skos:altLabel "Töpferin"@de .
:t0 skos:broader :nature .
""" + "".join(
    [f":v{n} :mooredAt :harbour ; :hull :wood ." for n in range(12)]
    + [f":doc{n} a :Doc ; :cites :source{n % 3} ; :shelf :shelf{n % 3} ." for n in range(48)]
    + [f':doc{n} :topic :t{n % 3}, "tag {n % 3}"@en .' for n in range(3, 48)]
)
_UNUSED = "SpareRendererForSitePerProcess,WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI,InitialWebUI"
_THRIFT = ["--disable-gpu", "--disable-software-rasterizer", f"--disable-features={_UNUSED}"]


def on_stores(usual, *others):
    """Each kind of store needs a server of its own, so the others are left to `-m slow`."""
    kinds = [usual, *(pytest.param(kind, marks=pytest.mark.slow) for kind in others)]
    return pytest.mark.parametrize("server", kinds, indirect=True)


@contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("needs chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=["--disable-quic", *_THRIFT])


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


@contextmanager
def reviewing(browser, folder, *files, **options):
    """A server of its own for these files, whose `plugin` is a second writer; and the function that opens tabs."""
    plugin = Plugin(folder / "store")
    plugin.materialize(*files, method="svm")
    if options:
        plugin.predict(**options)
    with serving(folder / "store") as client, tabs(browser, client) as tab:
        client.plugin = plugin
        yield client, tab


def describe_anew(client, name, facts):
    """It keeps its label alone."""
    forget = f"DELETE {{ ex:{name} ?p ?o }} WHERE {{ ex:{name} ?p ?o FILTER(?p != rdfs:label) }}"
    client.post("sparql", data={"update": f"{forget} ; INSERT DATA {{ ex:{name} {facts} }}"}).raise_for_status()


def shown(page):
    """The name of the individual in question, once its evidence is there."""
    expect(page.locator("#card[aria-busy=false] h2")).to_be_visible()
    return page.locator("#card h2 a").inner_text()


def settled(page):
    expect(page.locator("#state")).to_have_text("Up to date")


def sent(page):
    """Once the server has answered all that was done so far."""
    page.wait_for_selector("#state:not(:has-text('Sending')):not(:has-text('kept'))")


def act(client, verdict, individual, cls):
    """As a colleague does in another tab."""
    action = {"key": os.urandom(8).hex(), "author": "colleague", "seen": 1 << 30, "verdict": verdict}
    (answer,) = client.post("api/actions", json=[action | {"individuals": [individual], "classes": [cls]}]).json()
    assert "error" not in answer, answer


@contextmanager
def held(page, path):
    """These requests reach the server only afterwards."""
    routes = []
    page.route(f"**/api/{path}*", lambda route: routes.append(route) if routes is not None else route.continue_())
    yield
    waiting, routes = routes, None
    for route in waiting:
        route.continue_()
