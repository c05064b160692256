"""How much a hundred actions settle, how soon a verdict is acknowledged, and how many writes the server takes."""

import time
from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from typing import Any

import httpx
import numpy as np

from benchmarks.measuring import heading, row, timed
from benchmarks.tasks import TYPE, Task
from kpreason import Plugin
from kpreason.curation.groups import SHOWN
from tests.support.processes import serving

_ACTIONS, _SECONDS = 100, 30
_keys = count()


def run(scratch: Path) -> None:
    settling(scratch)
    acknowledging(scratch)
    writing(scratch)


def _store(scratch: Path, name: str, graph: Path) -> Path:
    Plugin(scratch / name).materialize(graph)
    return scratch / name


def _act(client: httpx.Client, verdict: str, individuals: list[str], cls: str, **more: Any) -> None:
    action = {"key": f"k{next(_keys)}", "author": "benchmark", "seen": 0, "verdict": verdict, **more}
    triples = {"individuals": individuals, "property": TYPE, "classes": [cls]}
    (answer,) = client.post("api/actions", json=[action | triples]).json()
    assert "error" not in answer, answer


def _curate(client: httpx.Client, truth: Mapping[str, str], views: list[str]) -> int:
    """The curator takes the largest item, knows the truth of the members on show, and gives them all the commonest.

    Each verdict is an action, and so is unticking a member, and passing over an item of unknown truth.
    """
    actions, passed = 0, set[str]()
    while actions < _ACTIONS:
        if views != ["predictions"]:
            client.get("health?wait=true")
        cards = []
        for view in views:
            items = client.get(f"api/{view}", params={"limit": _ACTIONS}).json()["items"]
            for key in [item["key"] for item in items if item["key"] not in passed][:1]:
                cards.append((view, key, client.get("api/card", params={"view": view, "item": key}).json()))
        if not cards:
            break
        view, key, card = max(cards, key=lambda own: len(own[2].get("members", ())))
        passed.add(key)
        if not (members := [member["iri"] for member in card.get("members", ())]):  # the model has moved on
            continue
        ((right, _),) = Counter(truth.get(x) for x in members[:SHOWN]).most_common(1)
        unticked = {x for x in members[:SHOWN] if right and truth.get(x) != right}
        if actions + 1 + len(unticked) > _ACTIONS:
            break
        actions, members = actions + 1 + len(unticked), [x for x in members if x not in unticked]
        if not right:
            continue
        found, shown = client.get("api/classes", params={"q": right}).json()["classes"][0], card["values"][0]["iri"]
        define = [right, found["name"], shown * (view == "gaps")] if found.get("is_new") else None
        if view == "gaps" or shown == right:
            _act(client, "accept", members, right, define=define)
        else:
            _act(client, "correct", members, shown, to=right, define=define)
    return actions


def settling(scratch: Path) -> None:
    heading("At most 100 actions on brick-soda, unseen", "seed", "review", "actions", "settled right", "settled wrong")
    for seed in range(3):
        task = Task.public("brick-soda").varied("unseen", seed, scratch)
        known = {t.subject.value: t.object.value for t in task.triples() if t.predicate.value == TYPE}
        truth = {x: min(classes) for x, classes in task.truth.items()}
        for name, views in {"groups and gaps": ["groups", "gaps"], "row by row": ["predictions"]}.items():
            store = _store(scratch, f"{views[0]}-{seed}", task.graph)
            with serving(store) as client:
                actions = _curate(client, known | truth, views)
            accepted = Plugin(store).query("SELECT * { GRAPH kp:decisions { ?x a ?c } }")
            found = [(r["x"].value, r["c"].value) for r in accepted if r["x"].value in truth]
            wrong = {x for x, cls in found if cls not in task.truth[x]}
            right = len({x for x, _ in found} - wrong)
            row(seed, name, actions, f"{right} of {len(truth):,} ({right / len(truth):.1%})", len(wrong))


def acknowledging(scratch: Path) -> None:
    heading(
        "Ten verdicts a second on dbpedia", "from", "verdicts", "median, ms", "90%", "99%", "worst", "refits", "lost"
    )
    store = _store(scratch, "dbpedia", Task.public("dbpedia").graph)
    pairs = iter(Plugin(store).predictions(limit=20 * _SECONDS))

    def by_page(x: str, cls: str) -> None:
        _act(client, "accept", [x], cls)

    def by_sparql(x: str, cls: str) -> None:
        update = f"INSERT DATA {{ GRAPH kp:decisions {{ <{x}> a <{cls}> }} }}"
        client.post("sparql", data={"update": update}).raise_for_status()

    for name, give in {"the page": by_page, "SPARQL": by_sparql}.items():
        before, times = Plugin(store).status().accepted, []
        with serving(store) as client:
            client.get("health?wait=true")
            client.get("api/predictions")
            began, logged = time.monotonic(), client.log.read_text().count("Current")
            for turn, p in zip(range(10 * _SECONDS), pairs, strict=False):
                time.sleep(max(began + turn / 10 - time.monotonic(), 0))
                times.append(1000 * timed(lambda p=p, give=give: give(p.individual, p.cls))[0])
            client.process.kill()
            refits = client.log.read_text().count("Current") - logged
        lost = before + len(times) - Plugin(store).status().accepted
        row(name, len(times), *(f"{ms:.0f}" for ms in np.percentile(times, [50, 90, 99, 100])), refits, lost)


def writing(scratch: Path) -> None:
    heading("Two writers on aifb-groups", "readers", "wait", "writes a second", "reads a second", "errors", "lost")
    store = _store(scratch, "aifb", Task.public("aifb-groups").graph)
    written = list[int]()

    def write() -> bool:
        n = next(_keys)
        update = f"INSERT DATA {{ <urn:w{n}> <urn:left> {n} ; <urn:right> {n} }}"
        return client.post("sparql", data={"update": update}).is_success and not written.append(n)

    def read() -> bool:
        """Of the last acknowledged write: all of it or, without waiting, maybe none of it."""
        query = f"SELECT * {{ <urn:w{written[-1]}> ?p ?n }}"
        rows = client.post("sparql", data={"query": query, "wait": wait}).json()["results"]["bindings"]
        return len(rows) == 2 or (not rows and wait == "false")

    def for_a_while(action: Callable[[], bool]) -> list[bool]:
        end = time.monotonic() + _SECONDS
        return [action() for _ in iter(lambda: time.monotonic() < end, False)]

    for readers, wait in ((0, "true"), (8, "true"), (8, "false")):
        with serving(store) as client, ThreadPoolExecutor(10) as pool:
            client.get("health?wait=true")
            list(pool.map(lambda _: read(), range(100 if readers else 0)))  # starts the workers
            outcomes = list(pool.map(for_a_while, [write] * 2 + [read] * readers))
            client.process.kill()
        writes, reads = ([ok for some in part for ok in some] for part in (outcomes[:2], outcomes[2:]))
        lost = len(written) - len(Plugin(store).query("SELECT * { ?x <urn:left> ?n }"))
        row(readers, wait, len(writes) // _SECONDS, len(reads) // _SECONDS, (reads + writes).count(False), lost)
