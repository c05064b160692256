"""No verdict by accident, and none lost: the review page in headless Chromium."""

import re

import pytest

from kpreason import Plugin
from tests.support.browsing import expect, settled, shown, tabs
from tests.support.graphs import EX, communities, loaded, triples
from tests.support.processes import eventually, free_port, serving

GRAPH, TRUTH = communities(300, typed=0.5, loyalty=1)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page") / "store"
    loaded(GRAPH, folder).materialize()
    with serving(folder) as client:
        client.plugin = Plugin(folder)
        yield client


@pytest.fixture
def tab(browser, server):
    with tabs(browser, server) as tab:
        yield tab
    server.post("sparql", data={"update": "DROP SILENT GRAPH kp:decisions"}).raise_for_status()
    server.get("health?wait=true")


def verdicts(server):
    return triples(server.plugin, "kp:decisions")


def accepted(*names):
    return {f":{name} a {TRUTH[f':{name}']}" for name in names}


def test_a_key_decides_what_is_shown_even_while_evidence_is_slow(tab, server):
    page, held = tab("predictions"), []
    first = shown(page)
    page.route("**/api/card*", lambda route: held.append(route))
    for _ in range(5):
        page.keyboard.press("j")
    name = page.locator("#card h2 a").inner_text()
    assert name != first and page.locator("#evidence").inner_text() == "Fetching the evidence…"
    page.keyboard.press("a")
    expect(page.locator("#last")).to_contain_text(name)
    for route in held:
        route.continue_()
    page.unroute("**/api/card*")
    following = shown(page)
    expect(page.locator("#evidence")).to_contain_text(f"{following} is predicted")
    assert eventually(lambda: verdicts(server)) == accepted(name)


def test_a_double_click_and_a_held_key_decide_one_row_each(tab, server):
    page = tab("predictions")
    names = [shown(page)]
    page.get_by_role("button", name="Accept").dblclick()
    names.append(shown(page))
    for _ in range(4):
        page.keyboard.down("a")
    settled(page)
    assert verdicts(server) == accepted(*names)


def test_typing_decides_nothing(tab, server):
    page = tab("predictions")
    shown(page)
    for field in (page.get_by_role("searchbox"), page.get_by_label("Order")):
        field.focus()
        page.keyboard.type("ar1n")
    page.get_by_role("link", name="SPARQL").click()
    page.keyboard.type("ar1nu")
    page.locator("#query").fill('SELECT ?o { VALUES ?o { "Ente"@de 2 } } # a r')
    page.keyboard.press("Control+Enter")
    expect(page.locator("#answer td")).to_have_text(['"Ente"@de', '"2"^^xsd:integer'])
    page.locator("#query").fill("SELECT a")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#answer")).to_contain_text("not valid at line 1")
    assert not verdicts(server)


def test_quick_verdicts_and_undo_outlast_a_reload_and_a_change_of_class(tab, server):
    page = tab("predictions")
    shown(page)
    page.route("**/api/actions*", lambda route: route.abort(), times=3)
    names = []
    for _ in range(8):
        names.append(page.locator("#card h2 a").inner_text())
        page.keyboard.press("a")
    page.reload()
    settled(page)
    assert verdicts(server) == accepted(*names) and len(set(names)) == 8
    page.get_by_label("Class").select_option(EX + "C1")
    for _ in range(2):
        page.keyboard.press("u")
    expect(page.locator("#last")).to_contain_text(names[5])
    expect(page.locator("#card h2")).to_contain_text(names[6])
    assert verdicts(server) == accepted(*names[:6])


def test_a_tab_cannot_overwrite_a_verdict_that_it_has_not_seen(tab, server):
    one, two, three = (tab("predictions") for _ in range(3))
    name = shown(one)
    assert name == shown(two) == shown(three)
    two.route(re.compile("api/(predictions|card)"), lambda route: route.abort())
    one.keyboard.press("a")
    eventually(lambda: verdicts(server))
    two.keyboard.press("r")
    expect(two.locator("#notice")).to_contain_text(f"decided elsewhere: Accepted {name}")
    expect(three.locator(".closed")).to_contain_text("accepted")
    three.keyboard.press("r")
    three.keyboard.press("u")
    expect(three.locator("#notice")).to_contain_text("nothing to undo")
    assert verdicts(server) == accepted(name)


def test_paging_skips_no_row_once_some_are_decided(tab, server):
    page = tab("predictions")
    shown(page)
    for key in "aaaaa":
        page.keyboard.press(key)
    settled(page)
    everything = [p.individual.removeprefix(EX) for p in server.plugin.predictions()]
    for size in (100, 150):
        page.locator("#more").click()
        expect(page.locator("#items li")).to_have_count(size)
    assert page.locator("#items span > bdi").all_inner_texts() == everything[:150]


def test_the_list_follows_the_data_and_its_filters_outlast_a_reload(tab, server):
    page = tab("predictions")
    page.get_by_label("Class").select_option(EX + "C2")
    page.get_by_label("Confidence").select_option("0.6")
    before = server.plugin.predictions(classes=["C2"], min_confidence=0.6)
    expect(page.locator("#total")).to_have_text(f"{len(before)} predictions to review")
    server.plugin.accept(before[3].individual, "C2")
    expect(page.locator("#total")).to_have_text(f"{len(before) - 1} predictions to review")
    page.reload()
    expect(page.locator("option:checked").first).to_contain_text(f"C2 ({len(before) - 1},")
    expect(page.get_by_label("Confidence")).to_have_value("0.6")


def test_a_group_has_one_verdict_and_one_undo(tab, server):
    page, group = tab("groups"), server.plugin.groups()[0]
    expect(page.locator("#card h2")).to_contain_text(f"these {len(group.members)}")
    expect(page.locator("#members li").first).to_contain_text(group.members[0].removeprefix(EX))
    page.locator("#members input").first.uncheck()
    page.keyboard.press("a")
    assert eventually(lambda: verdicts(server)) == accepted(*(x.removeprefix(EX) for x in group.members[1:]))
    page.keyboard.press("u")
    eventually(lambda: not verdicts(server))


def test_corrections_by_keyboard(tab, server):
    page, names = tab("predictions"), []
    for keys in ("1", "n", "cWater bird"):
        names.append(shown(page))
        page.keyboard.type(keys)
    expect(page.locator("#classes li")).to_have_text([re.compile("New class: Water bird")])
    page.keyboard.press("Enter")
    settled(page)
    kinds = [sorted(t.split()[1] for t in verdicts(server) if t.startswith(f":{name} ")) for name in names]
    assert kinds[0] == kinds[2] == ["a", "kp:notA"] and set(kinds[1]) == {"kp:notA"} and len(kinds[1]) > 1
    assert {f":{names[2]} a :WaterBird", ':WaterBird rdfs:label "Water bird"'} <= verdicts(server)


def test_it_outlasts_a_killed_server(browser, store):
    port = free_port()
    with serving(store, "--port", port) as client, tabs(browser, client) as tab:
        page = tab("predictions")
        shown(page)
        with page.expect_response("**/api/actions*"):
            page.keyboard.press("a")
        client.process.kill()
        page.keyboard.press("r")
        expect(page.locator("#state")).to_contain_text("1 verdict kept in this browser")
        with serving(store, "--port", port):
            settled(page)
            assert sorted(triple.split()[1] for triple in triples(Plugin(store), "kp:decisions")) == ["a", "kp:notA"]
            assert shown(page)
            page.keyboard.type("uu")
            eventually(lambda: page.wait_for_timeout(20) or not triples(Plugin(store), "kp:decisions"))
