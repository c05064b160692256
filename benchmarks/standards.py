"""The W3C's suites for SHACL and JSON-LD, and validation beside pySHACL's. It needs three more folders of public data:

w3c/shacl/      data-shapes-test-suite/tests of w3c/data-shapes
w3c/json-ld/    tests of w3c/json-ld-api
brick/          Brick.ttl of release 1.4 of BrickSchema/Brick
"""

import gzip
import json
import logging
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pyoxigraph as ox
import rdflib

from benchmarks.measuring import DATA, QUICK, heading, kpreason, python, row
from kpreason import KpreasonError, Plugin
from kpreason.model.terms import Terms
from kpreason.store.formats.jsonld import read_jsonld
from kpreason.store.formats.source import Source
from kpreason.store.nquads import quads
from tests.shapes.generated import SHACL, generated
from tests.support.files import same_graph
from tests.support.graphs import HEADER

_TEST = rdflib.Namespace("http://www.w3.org/ns/shacl-test#")
_MANIFEST = rdflib.Namespace("http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#")
_PYSHACL = """import sys, json, pyshacl, rdflib
rdflib.NORMALIZE_LITERALS = False
for file in sys.argv[1:]:
    report = pyshacl.validate(rdflib.Graph().parse(file))[1]
    print(json.dumps([str(report.value(r, rdflib.SH.focusNode)) for r in report.objects(None, rdflib.SH.result)]))
"""


def _named(nodes: Iterator[object]) -> tuple[Counter[str], int]:
    """The IRIs among the focus nodes, and the number of all."""
    texts = list(map(str, nodes))
    return Counter(text for text in texts if text.startswith(("http", "urn")) and " " not in text), len(texts)


def _focus_nodes(plugin: Plugin, *files: Path, **options: str) -> tuple[Counter[str], int] | None:
    found = [finding.terms for finding in plugin.check(*files, **options).findings if finding.kind == "shape-violation"]
    return _named(terms[0] for terms in found) if all(found) else None


def _shacl_cases() -> Iterator[tuple[str, bool]]:
    for file in sorted((DATA / "w3c/shacl").glob("*/*/*.ttl")):
        graph = rdflib.Graph().parse(file)
        for case in graph.subjects(rdflib.RDF.type, _TEST.Validate):
            given = (
                graph.value(graph.value(case, _MANIFEST.action), role) for role in (_TEST.dataGraph, _TEST.shapesGraph)
            )
            report = graph.value(case, _MANIFEST.result)
            expected = _named(graph.value(one, rdflib.SH.focusNode) for one in graph.objects(report, rdflib.SH.result))
            found = _focus_nodes(Plugin(), *(Path(unquote(urlsplit(iri).path)) for iri in given), reasoner="none")
            yield file.stem, found == (None if report == _TEST.Failure else expected)


def _jsonld_cases(read: Callable[[Path, str], list[ox.Quad]]) -> Iterator[tuple[str, bool]]:
    folder = DATA / "w3c/json-ld"
    manifest = json.loads((folder / "toRdf-manifest.jsonld").read_text("utf-8"))
    for case in manifest["sequence"]:
        options = case.get("option", {})
        if options.get("specVersion") != "json-ld-1.0":
            try:
                found = read(folder / case["input"], options.get("base", manifest["baseIri"] + case["input"]))
                expected = (
                    ox.parse(path=folder / case["expect"], format=ox.RdfFormat.N_QUADS) if "expect" in case else found
                )
                yield case["@id"], "expectErrorCode" not in case and same_graph(found, expected)
            except (KpreasonError, SyntaxError):
                yield case["@id"], "expectErrorCode" in case


def _ours(*, skip_bad: bool) -> Callable[[Path, str], list[ox.Quad]]:
    def read(file: Path, base: str) -> list[ox.Quad]:
        def beside(name: str) -> bytes | None:
            return (file.parent / name).read_bytes() if (file.parent / name).is_file() else None

        with file.open("rb") as stream:
            table, _ = read_jsonld(
                Source(file.name, base, "jsonld", stream, skipped := [] if skip_bad else None, beside)
            )
        if any("gives no IRI" not in message and "is not valid in" not in message for message in skipped or ()):
            raise SyntaxError
        return list(quads(table.coded(terms := Terms()).columns(), terms))

    return read


def run(scratch: Path) -> None:
    if not all((DATA / name).exists() for name in ("w3c/shacl", "w3c/json-ld", "brick/Brick.ttl")):
        print(f"\nSkipped: {__doc__}")
        return
    logging.disable(logging.WARNING)
    heading("SHACL and JSON-LD", "suite", "by", "pass", "of")
    for suite, name, cases in (
        ("SHACL Core and SPARQL", "`check`", _shacl_cases()),
        (
            "JSON-LD to RDF",
            "pyoxigraph",
            _jsonld_cases(lambda f, base: list(ox.parse(path=f, format=ox.RdfFormat.JSON_LD, base_iri=base))),
        ),
        ("JSON-LD to RDF", "`load`", _jsonld_cases(_ours(skip_bad=False))),
        ("JSON-LD to RDF", "`load --skip-bad`, where JSON-LD drops data", _jsonld_cases(_ours(skip_bad=True))),
    ):
        passed = [ok for _, ok in cases]
        row(suite, name, sum(passed), len(passed))

    heading("Validation beside pySHACL", "graph", "results", "agree", "`check`", "pySHACL, given the deductions")
    files, ours = [scratch / f"{seed}.nt" for seed in range(30 if QUICK else 300)], []
    for seed, file in enumerate(files):
        (scratch / "generated.ttl").write_text(HEADER + SHACL + generated(seed))
        ours.append(_closed(file, scratch / "generated.ttl"))
    theirs = [_named(json.loads(line)) for line in python("-c", _PYSHACL, *files).output.splitlines()]
    agreeing = sum(mine == other for mine, other in zip(ours, theirs, strict=True))
    row(f"{len(files)} synthetic graphs", f"{sum(size for _, size in theirs):,}", f"{agreeing} graphs", "", "")

    lines = gzip.decompress((DATA / "tasks/brick-soda/graph.nt.gz").read_bytes()).decode().splitlines(keepends=True)
    building = "".join(line for line in lines if line.startswith("<https://brickschema.org/schema/1.1/building"))
    (scratch / "soda.nt").write_text(building.replace("schema/1.1/Brick#", "schema/Brick#"), "utf-8")
    given = DATA / "brick/Brick.ttl", scratch / "soda.nt"
    found, peer = _closed(scratch / "closed.nt", *given), python("-c", _PYSHACL, scratch / "closed.nt")
    expected = _named(json.loads(peer.output))
    row(
        "Soda Hall with Brick 1.4",
        f"{expected[1]:,}",
        "all" if found == expected else "no",
        kpreason("check", *given, refused=True),
        peer,
    )


def _closed(output: Path, *files: Path) -> tuple[Counter[str], int] | None:
    """Write the files with their deductions, and check them."""
    (plugin := Plugin()).load(*files)
    plugin.reason()
    plugin.export(output, parts=["asserted", "inferred"])
    return _focus_nodes(plugin)
