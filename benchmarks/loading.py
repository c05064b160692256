"""From a file to integer facts and their closure, in a running program, beside sparq-rdf and pyoxigraph."""

import gzip
import json
import time
from collections.abc import Callable
from pathlib import Path

import pyoxigraph as ox
import sparq

from benchmarks.measuring import DATA, QUICK, heading, row
from kpreason import Plugin
from kpreason.model.dataset import Dataset
from kpreason.model.settings import Reasoning
from kpreason.model.terms import Terms
from kpreason.reasoning.reasoner import Reasoner
from kpreason.store.formats.parsing import parse_file

_GRAPHS = {"LUBM-10": ("lubm/lubm10.nt.gz", 3), "Brick": ("tasks/brick-soda/graph.nt.gz", 30)}


def _least(repeats: int, *works: Callable[[], object]) -> list[float]:
    """The least CPU time of each, taking turns."""
    best = [float("inf")] * len(works)
    for _ in range(repeats):
        for place, work in enumerate(works):
            began = time.process_time()
            work()
            best[place] = min(best[place], time.process_time() - began)
    return best


def _coded(file: Path, terms: Terms) -> Dataset:
    return parse_file(file).table.coded(terms)


def _closed(file: Path) -> int:
    asserted = _coded(file, terms := Terms()).asserted
    return len(Reasoner(Reasoning(), terms).close(asserted).inferred)


def _product(number: int) -> dict[str, object]:
    offer = {"@type": "Offer", "price": number / 4, "priceCurrency": "EUR"}
    said = {"name": f"Lamp {number}", "brand": {"@type": "Brand", "name": f"Brand {number % 30}"}, "offers": offer}
    return {"@context": {"@vocab": "http://schema.org/"}, "@id": f"urn:lamp:{number}", "@type": "Product", **said}


def run(scratch: Path) -> None:
    heading("From file to closure, CPU s", "graph", "to facts", "to closure", "sparq, to closure", "ratio")
    for name, (packed, repeats) in list(_GRAPHS.items())[QUICK:]:
        (file := scratch / "graph.nt").write_bytes(gzip.decompress((DATA / packed).read_bytes()))
        facts, closure, peer = _least(
            repeats,
            lambda file=file: _coded(file, Terms()),
            lambda file=file: _closed(file),
            lambda file=file: sparq.Graph.load(str(file)).reason("owl"),
        )
        row(name, facts, closure, peer, f"{closure / peer:.2f}")

    heading("Small JSON-LD files (synthetic), CPU s", "files", "pyoxigraph's parser", "our reader", "`load()`")
    (folder := scratch / "products").mkdir()
    files = [folder / f"{number}.jsonld" for number in range(500 if QUICK else 5000)]
    for number, file in enumerate(files):
        file.write_text(json.dumps(_product(number)))
    times = _least(
        1,
        lambda: [list(ox.parse(path=file, format=ox.RdfFormat.JSON_LD)) for file in files],
        lambda: list(map(parse_file, files)),
        lambda: Plugin().load(folder),
    )
    row(f"{len(files):,}", *times)
