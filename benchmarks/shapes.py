"""Synthetic graphs in shapes that are hard to be fast on, each at two sizes."""

import random
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from benchmarks.measuring import QUICK, heading, kpreason, row
from kpreason.model.vocabulary import OWL, RDF, RDFS

_TYPE, _SUBCLASS = f"<{RDF}type>", f"<{RDFS}subClassOf>"
Statements = Iterator[tuple[str, ...]]


def _write(path: Path, statements: Iterable[tuple[str, ...]]) -> Path:
    path.write_text(
        "".join(" ".join(t if t[0] == "<" else f"<urn:x:{t}>" for t in terms) + " .\n" for terms in statements)
    )
    return path


def _flat_classes(size: int) -> Statements:
    for n in range(12 * size):
        yield f"n{n}", "sort", f"s{n // 12}"
        yield from [(f"n{n}", _TYPE, f"C{n // 12}")] * (n % 12 < 10)


def _rare_properties(size: int) -> Statements:
    rng = random.Random(0)
    yield from ((f"n{n}", "sort", f"s{n % 2}") for n in range(2000))
    yield from ((f"n{n}", _TYPE, f"C{n % 2}") for n in range(1600))
    yield from ((f"n{rng.randrange(2000)}", f"p{n // 5}", f"v{rng.randrange(2)}") for n in range(5 * size))


def _named_graphs(size: int) -> Statements:
    for n in range(10 * size):
        yield f"n{n}", "next", f"n{(n + 10) % (10 * size)}", f"g{n // 10}"
        yield f"n{n}", "tag", f"t{n}", f"g{n // 10}"


def _hub(size: int) -> Statements:
    yield "within", _TYPE, f"<{OWL}TransitiveProperty>"
    yield from (link for n in range(size) for link in ((f"a{n}", "within", "hub"), ("hub", "within", f"b{n}")))


def run(scratch: Path) -> None:
    store, scale = scratch / "store", 10 if QUICK else 1
    heading("Shapes", "work", "size", "cost", "at ten times the size")

    def costs(shape: object, size: int, *command: str) -> Iterator[object]:
        for own in (size, 10 * size):
            shutil.rmtree(store, ignore_errors=True)
            kpreason("load", store, _write(scratch / "shape.nq", shape(own)))
            yield kpreason(command[0], store, *command[1:], refused=shape is _hub)

    join = "SELECT (COUNT(*) AS ?n) { ?x <urn:x:next> ?y . ?y <urn:x:tag> ?t }"
    for name, shape, size, command in (
        ("`materialize`, flat classes", _flat_classes, 500 // scale, ["materialize"]),
        ("`materialize`, rare properties", _rare_properties, 3000 // scale, ["materialize"]),
        ("a join, named graphs", _named_graphs, 200 // scale, ["query", join]),
        ("`reason` refused, spokes of a transitive hub", _hub, 10_000, ["reason"]),
    ):
        row(name, f"{size:,}", *costs(shape, size, *command))
