"""The closure beside `reasonable`'s, and on long chains."""

import gzip
from pathlib import Path

from benchmarks.measuring import DATA, QUICK, heading, kpreason, python, row, timed
from kpreason import Plugin
from kpreason.model.settings import Reasoning
from kpreason.model.vocabulary import OWL, RDF, RDFS
from kpreason.reasoning.reasoner import Reasoner

_GRAPHS = {
    "LUBM-10": "lubm/lubm10.nt.gz",
    "Brick": "tasks/brick-soda/graph.nt.gz",
    "AIFB": "tasks/aifb-groups/graph.nt.gz",
}


def _closure(plugin: Plugin) -> tuple[float, int]:
    with plugin.connection.session() as connection:
        reasoner = Reasoner(Reasoning(), connection.terms)
        return timed(lambda: len(reasoner.close(connection.dataset.asserted).inferred))


def run(scratch: Path) -> None:
    heading("Deduction", "graph", "closure, s", "`reason()`, s", "`kpreason reason`", "`reasonable`, with loading")
    for name, file in list(_GRAPHS.items())[QUICK:]:
        (plain := scratch / f"{name}.ttl").write_bytes(gzip.decompress((DATA / file).read_bytes()))
        peer = python("-m", "benchmarks.peers", "reasonable", plain)
        loading, reasoning = map(float, peer.output.split()[-2:])
        kpreason("load", scratch / name, DATA / file)
        command = kpreason("reason", scratch / name)
        row(
            name,
            _closure(Plugin(scratch / name))[0],
            reasoning,
            command,
            f"{loading + reasoning:.2f} s, {peer.megabytes:,.0f} MB",
        )

    heading("Chains", "chain", "links", "deduced", "µs a triple")
    for name, predicate in (("subclasses", f"<{RDFS}subClassOf>"), ("transitive path", "<urn:p>")):
        for length in (500, 2000):
            links = "".join(f"<urn:n{i}> {predicate} <urn:n{i + 1}> .\n" for i in range(length))
            (scratch / "chain.nt").write_text(f"<urn:p> <{RDF}type> <{OWL}TransitiveProperty> .\n{links}")
            (plugin := Plugin()).load(scratch / "chain.nt")
            seconds, deduced = _closure(plugin)
            row(name, length, f"{deduced:,}", 1e6 * seconds / deduced)
