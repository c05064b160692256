"""Each command in a fresh process, its method in a running program, and its route."""

import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import httpx

from benchmarks.measuring import QUICK, heading, kpreason, row, timed
from benchmarks.tasks import TYPE, Task
from kpreason import Plugin
from tests.support.processes import KPREASON, running, serving

_GRAPHS = ("imdb", "nomisma")
_QUERY, _UPDATE = "SELECT ?c (COUNT(*) AS ?n) { ?x a ?c } GROUP BY ?c", "INSERT DATA { <urn:a> <urn:b> <urn:c> }"
Work = Callable[[], object] | None


def _calls(plugin: Plugin, client: httpx.Client, scratch: Path) -> Iterator[tuple[str, list[object], Work, Work]]:
    """A command, its arguments, its method and its route. Those that leave the model current come first."""

    def get(path: str, **given: str) -> Work:
        return lambda: client.get(path, params=given).raise_for_status()

    def post(path: str, **given: str) -> Work:
        return lambda: client.post(path, data=given).raise_for_status()

    def act(verdict: str, x: str, cls: str, **more: object) -> Work:
        action = {"key": verdict, "author": "benchmark", "seen": 0, "verdict": verdict, "property": TYPE, **more}
        action |= {"individuals": [x], "classes": [cls]}
        return lambda: client.post("api/actions", json=[action]).json()[0]["number"]

    first, second, third = ((p.individual, p.cls) for p in plugin.predictions(limit=90)[::30])
    stated = plugin.query(f"SELECT ?x {{ ?x a <{first[1]}> MINUS {{ GRAPH kp:inferred {{ ?x a <{first[1]}> }} }} }}")
    typed, other = (stated.rows[0]["x"].value, first[1]), plugin.alternatives(*third)[0]
    word = plugin.names([first[0]])[0]
    yield "status", [], plugin.status, get("status")
    yield "query", [_QUERY], partial(plugin.query, _QUERY), post("sparql", query=_QUERY)
    yield "predictions", ["--limit", 50], partial(plugin.predictions, limit=50), get("api/predictions")
    yield "explain", [*first], partial(plugin.explain, *first), get("api/reason", iri=first[0], **{"class": first[1]})
    yield "show", [first[0]], partial(plugin.describe, first[0]), get("api/individual", iri=first[0])
    yield "find", [word], partial(plugin.find, word), get("api/search", q=word)
    yield "suggest", ["--text", word], partial(plugin.suggest, text=word), post("suggest", text=word)
    yield "ask", [], plugin.ask, get("api/questions")
    for name in ("groups", "suspects", "gaps", "history"):
        yield name, [], getattr(plugin, name), get(f"api/{name}")
    yield "check", [], plugin.check, None
    yield "evaluate", ["--folds", 2], partial(plugin.evaluate, folds=2), None
    yield "export", ["-o", scratch / "one.nq"], partial(plugin.export, scratch / "other.nq"), None
    yield "backup", [scratch / "one"], partial(plugin.backup, scratch / "other"), None
    yield "audit", ["--draw", 20], partial(plugin.draw, 20), post("api/draw")
    for gap in plugin.gaps()[:1]:
        yield "name-gap", [gap.members[0], "New"], partial(plugin.name_gap, gap.members[0], "New"), None
    for name, pair in (("accept", first), ("reject", second), ("remove", typed)):
        yield name, [*pair], partial(getattr(plugin, name), *pair), act(name, *pair)
    yield "correct", [*third, "--to", other], partial(plugin.correct, *third, other), act("correct", *third, to=other)
    yield "undo", [], plugin.undo_action, None
    yield "update", [_UPDATE], partial(plugin.update, _UPDATE), post("sparql", update=_UPDATE)
    for name in ("optimize", "clear", "reason", "predict"):
        yield name, [], getattr(plugin, name), None


def _seconds(work: Work) -> object:
    return "" if work is None else timed(work)[0]


def _times(name: str, scratch: Path) -> dict[str, list[object]]:
    """Each interface has a copy of the store to itself."""
    graph, store, times = Task.public(name).graph, scratch / "commands", {}
    for command, folder in (("load", scratch / "loaded"), ("materialize", store)):
        method = getattr(plugin := Plugin(scratch / f"{command}-program"), command)
        times[command] = [kpreason(command, folder, graph).seconds, _seconds(partial(method, graph)), ""]
    with ExitStack() as held:
        times["watch"] = [_watching(store), _seconds(lambda: held.enter_context(Plugin(store).watch()).wait()), ""]
    served, began = shutil.copytree(store, scratch / "served"), time.perf_counter()
    with serving(served) as client:
        client.get("health?wait=true")
        times["serve"] = [time.perf_counter() - began, "", ""]
        for command, arguments, method, route in _calls(plugin, client, scratch):
            cost = kpreason(command, store, *arguments, refused=None if command == "check" else False)
            times[command] = [cost.seconds, _seconds(method), _seconds(route)]
            client.get("health?wait=true")
    return times


def _watching(store: Path) -> float:
    """Until it says that it is watching."""
    began = time.perf_counter()
    with running([*KPREASON, "watch", store], stderr=subprocess.PIPE) as process:
        next(line for line in process.stderr if b"Watching" in line)
        return time.perf_counter() - began


def run(scratch: Path) -> None:
    graphs, columns = _GRAPHS[: 1 if QUICK else 2], []
    for name in graphs:
        (scratch / name).mkdir()
        columns.append(_times(name, scratch / name))
    heading("Commands", "seconds", *(f"{name}: {way}" for name in graphs for way in ("command", "Python", "HTTP")))
    row("`--help`", min(kpreason("--help").seconds for _ in range(5)), *[""] * (3 * len(graphs) - 1))
    for command in max(columns, key=len):
        row(f"`{command}`", *(cell for column in columns for cell in column.get(command, [""] * 3)))
