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

_CHANGES, _PATIENCE = 7, 10
_UNDERGRADUATE = "http://www.lehigh.edu/~zhp2/2004/0401/univ-bench.owl#UndergraduateStudent"


def _copy_of(plugin: Plugin, individual: str, new: str) -> str:
    """An update that gives a new individual thirty of the asserted links of an old one, but not its types."""
    links = plugin.query(f"""SELECT * {{
        {{ <{individual}> ?p ?o MINUS {{ GRAPH kp:inferred {{ <{individual}> ?p ?o }} }} }} UNION
        {{ ?s ?p <{individual}> MINUS {{ GRAPH kp:inferred {{ ?s ?p <{individual}> }} }} }}
        FILTER(?p != rdf:type) }} LIMIT 30""")
    triples = (f"{link.get('s', new)} {link['p']} {link.get('o', new)} ." for link in links)
    return f"INSERT DATA {{ {' '.join(triples)} }}"


def _medians(
    updates: dict[str, str], update: Callable[[str], object], ask: Callable[[str], bool], wait: Callable[[], object]
) -> list[float]:
    times = []
    for new, text in updates.items():
        wait(), time.sleep(0.5)
        began = time.perf_counter()
        update(text)
        while (
            not ask(f"ASK {{ GRAPH kp:predicted {{ {new} ?p ?class }} }}") and time.perf_counter() < began + _PATIENCE
        ):
            time.sleep(0.01)
        first = time.perf_counter() - began
        times += [(first, first + timed(wait)[0])] * (first < _PATIENCE)  # or else no class reached the threshold
    return [statistics.median(column) for column in zip(*times, strict=True)]


def _follow(name: str, store: Path, arguments: list[object]) -> None:
    kpreason("materialize", store, *arguments)
    plugin = Plugin(store)
    surest = list(dict.fromkeys(p.individual for p in plugin.predictions(limit=100)))[:_CHANGES]
    typed = plugin.query(f"SELECT ?x {{ ?x a <{_UNDERGRADUATE}> }} ORDER BY ?x LIMIT {_CHANGES}")
    surest = surest or [found["x"].value for found in typed]  # in LUBM nobody lacks a type

    def updates(batch: str) -> dict[str, str]:
        return {(new := f"<urn:{batch}:{n}>"): _copy_of(plugin, x, new) for n, x in enumerate(surest)}

    here, there = updates("program"), updates("http")
    with plugin.watch() as watcher:
        row(
            name,
            "in a program",
            *_medians(here, plugin.update, lambda text: bool(plugin.query(text)), watcher.wait),
            "",
        )
    with serving(store) as client:
        times = _medians(
            there,
            lambda text: client.post("sparql", data={"update": text}),
            lambda text: client.post("sparql", data={"query": text}).json()["boolean"],
            lambda: client.get("health?wait=true"),
        )
        time.sleep(4)
        row(name, "over HTTP", *times, f"{psutil.Process(client.process.pid).cpu_percent(3 if QUICK else 10):.1f}%")


def run(scratch: Path) -> None:
    heading("A new individual under watch", "graph", "written", "first answer, s", "current, s", "idle")
    _follow("aifb-groups", scratch / "aifb", Task.public("aifb-groups").arguments)
    size = 1 if QUICK else 10
    _follow(f"LUBM-{size}", scratch / "lubm", [DATA / f"lubm/lubm{size}.nt.gz"])
