"""How soon a change shows, what waiting costs, and the server under load."""

import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import psutil

from benchmarks.measuring import DATA, heading, kpreason, row, timed
from benchmarks.tasks import Task
from kpreason import Plugin
from tests.support.processes import serving

_UB, _SWRC = "http://www.lehigh.edu/~zhp2/2004/0401/univ-bench.owl#", "http://swrc.ontoware.org/ontology#"
_COURSE, _TOPIC = "http://www.Department0.University0.edu/GraduateCourse", "urn:example:topic"


def _changes(predicate: str, target: str) -> list[str]:
    triples = [" ".join(f"<urn:new:{n}:{i % 2}> <{predicate}> <{target}{i}> ." for i in range(10)) for n in range(5)]
    return [f"{verb} DATA {{ {data} }}" for verb in ("INSERT", "DELETE") for data in triples]


def _median(apply: Callable[[str], object], updates: list[str]) -> float:
    return statistics.median(timed(lambda update=update: apply(update))[0] for update in updates)


def _follow(name: str, store: Path, arguments: list[object], updates: list[str]) -> None:
    full, plugin = kpreason("materialize", store, *arguments).seconds, Plugin(store)
    with plugin.watch() as watcher:
        watcher.wait()
        in_program = _median(lambda update: (plugin.update(update), watcher.wait()), updates)
    with serving(store) as client:
        client.get("health?wait=true")
        by_http = _median(
            lambda text: (client.post("sparql", data={"update": text}), client.get("health?wait=true")), updates
        )
        time.sleep(5)
        row(name, full, in_program, by_http, f"{psutil.Process(client.process.pid).cpu_percent(20):.1f}%")


def run(scratch: Path) -> None:
    heading("Following a change of ten triples", "graph", "full run, s", "in a program, s", "over HTTP, s", "idle")
    aifb = Task.public("aifb-groups")
    _follow("aifb-groups", scratch / "aifb", aifb.arguments, _changes(f"{_SWRC}publication", _TOPIC))
    _follow("LUBM-10", scratch / "lubm", [DATA / "lubm/lubm10.nt.gz"], _changes(f"{_UB}takesCourse", _COURSE))
    _load(scratch / "aifb")


def _load(store: Path) -> None:
    numbers, mixed = count(), "ASK { ?x <urn:left> ?n FILTER NOT EXISTS { ?x <urn:right> ?n } }"

    def write() -> bool:
        n = next(numbers)
        return client.post(
            "sparql", data={"update": f"INSERT DATA {{ <urn:w{n}> <urn:left> {n} ; <urn:right> {n} }}"}
        ).is_success

    def read() -> bool:
        return client.post("sparql", data={"query": mixed}).text.endswith("false}")

    def for_a_minute(action: Callable[[], bool]) -> list[bool]:
        end = time.monotonic() + 60
        return [action() for _ in iter(lambda: time.monotonic() < end, False)]

    with serving(store) as client, ThreadPoolExecutor(10) as pool:
        outcomes = list(pool.map(for_a_minute, [read] * 8 + [write] * 2))
        reads, writes = ([ok for some in part for ok in some] for part in (outcomes[:8], outcomes[8:]))
        memory = []
        for n in range(1001):
            verb = "DELETE" if n % 2 else "INSERT"
            client.post("sparql", data={"update": f"{verb} DATA {{ <urn:m{n // 2}> <{_SWRC}publication> <{_TOPIC}> }}"})
            memory.append(psutil.Process(client.process.pid).memory_info().rss >> 20)
        client.process.kill()
    lost = sum(writes) - len(Plugin(store).query("SELECT * { ?x <urn:left> ?n }"))
    heading("Eight readers and two writers for a minute", "reads", "writes", "errors", "lost", "MB, over 1,000 updates")
    row(len(reads), len(writes), (reads + writes).count(False), lost, f"{max(memory[:200])} to {max(memory[-200:])}")
