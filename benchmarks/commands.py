"""Each command in a fresh process, its method in a running program, and its route; and a cold run to a folder."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import httpx
import psutil

from benchmarks.measuring import DATA, QUICK, heading, kpreason, python, row
from benchmarks.scale import in_cpu_time
from benchmarks.tasks import TYPE, Task
from kpreason import Plugin
from tests.support.processes import serving

_GRAPHS = ("genes", "nomisma")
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


def _command(*arguments: object) -> float:
    return in_cpu_time(kpreason, *arguments).seconds


def _used(work: Callable[[], object], clock: Callable[[], float] = time.process_time) -> float:
    before = clock()
    work()
    return clock() - before


def _times(name: str, scratch: Path) -> dict[str, list[object]]:
    """Each interface has a copy of the store to itself."""
    graph, store, times = Task.public(name).graph, scratch / "commands", {}
    for command, folder in (("load", scratch / "loaded"), ("materialize", store)):
        method = getattr(plugin := Plugin(scratch / f"{command}-program"), command)
        times[command] = [_command(command, folder, graph), _used(partial(method, graph)), ""]
    with ExitStack() as held:
        times["watch"] = ["", _used(lambda: held.enter_context(Plugin(store).watch()).wait()), ""]
    with serving(shutil.copytree(store, scratch / "served")) as client:

        def clock() -> float:
            server = psutil.Process(client.process.pid)
            return sum(sum(process.cpu_times()[:2]) for process in (server, *server.children()))

        client.get("health?wait=true")
        times["serve"] = [clock(), "", ""]
        for command, arguments, method, route in _calls(plugin, client, scratch):
            times[command] = [_command(command, store, *arguments), _used(method), _used(route, clock) if route else ""]
            client.get("health?wait=true")
    return times


def run(scratch: Path) -> None:
    graphs, columns = _GRAPHS[: 1 if QUICK else 2], []
    for name in graphs:
        (scratch / name).mkdir()
        columns.append(_times(name, scratch / name))
    heading("Commands", "CPU s", *(f"{name}: {way}" for name in graphs for way in ("command", "Python", "HTTP")))
    row("`--help`", min(_command("--help") for _ in range(5)), *[""] * (3 * len(graphs) - 1))
    for command in max(columns, key=len):
        row(f"`{command}`", *(cell for column in columns for cell in column.get(command, [""] * 3)))
    cold(scratch)


def cold(scratch: Path) -> None:
    size = 1 if QUICK else 10
    heading(f"LUBM-{size} to a new folder", "time", "`materialize`", "pyoxigraph alone", "ratio")
    file, derived = DATA / f"lubm/lubm{size}.nt.gz", scratch / "derived.nq"
    for kind, measure in {"CPU": in_cpu_time, "wall": lambda work, *arguments: work(*arguments)}.items():
        ours = measure(kpreason, "materialize", store := scratch / f"ours-{kind}", file)
        if not derived.exists():
            kpreason("export", store, "--part", "inferred", "--part", "predicted", "-o", derived)
        bare = measure(python, "-m", "benchmarks.peers", scratch / f"bare-{kind}", file, derived)
        row(kind, ours, bare, f"{ours.seconds / bare.seconds:.2f}")
    row("CPU, with nothing changed", in_cpu_time(kpreason, "materialize", store, file), "", "")
