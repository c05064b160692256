"""How soon a change shows, and what waiting costs."""

import statistics
import time
from collections.abc import Callable
from pathlib import Path

import psutil

from benchmarks.measuring import DATA, QUICK, heading, kpreason, row, timed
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
        time.sleep(2)
        row(
            name,
            full,
            in_program,
            by_http,
            f"{psutil.Process(client.process.pid).cpu_percent(3 if QUICK else 10):.1f}%",
        )


def run(scratch: Path) -> None:
    heading("Following a change of ten triples", "graph", "full run, s", "in a program, s", "over HTTP, s", "idle")
    aifb = Task.public("aifb-groups")
    _follow("aifb-groups", scratch / "aifb", aifb.arguments, _changes(f"{_SWRC}publication", _TOPIC))
    size = 1 if QUICK else 10
    _follow(f"LUBM-{size}", scratch / "lubm", [DATA / f"lubm/lubm{size}.nt.gz"], _changes(f"{_UB}takesCourse", _COURSE))
