"""From a file to its closure, in memory, beside sparq-rdf; and long chains."""

import gzip
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import sparq

from benchmarks.measuring import DATA, QUICK, heading, python, row, timed
from kpreason import Plugin
from kpreason.model.settings import Reasoning
from kpreason.model.terms import abbreviate
from kpreason.model.vocabulary import OWL, PREFIXES, RDF, RDFS, RESERVED_NAMESPACES
from kpreason.reasoning.reasoner import Reasoner

_GRAPHS = {"LUBM-10": ("lubm/lubm10.nt.gz", 5), "brick-soda": ("tasks/brick-soda/graph.nt.gz", 30)}
_OURS = "from kpreason import Plugin; plugin = Plugin(); plugin.load({!r}); plugin.reason()"
_SPARQ = "import sparq; sparq.Graph.load({!r}).reason('owl')"


def least(repeats: int, *works: Callable[[], object]) -> list[tuple[float, float]]:
    """The least wall time and the least CPU time of each, taking turns."""
    times: list[list[tuple[float, float]]] = [[] for _ in works]
    for _ in range(repeats):
        for own, work in zip(times, works, strict=True):
            began = time.process_time()
            own.append((timed(work)[0], time.process_time() - began))
    return [(min(wall for wall, _ in own), min(cpu for _, cpu in own)) for own in times]


def _unpacked(name: str, scratch: Path) -> str:
    (file := scratch / "graph.nt").write_bytes(gzip.decompress((DATA / name).read_bytes()))
    return str(file)


def _compare(name: str, file: str) -> None:
    """Blank nodes have no common names, so their triples are left out."""
    (plugin := Plugin()).load(file), plugin.reason()
    (graph := sparq.Graph.load(file)).reason("owl")

    def both(query: str) -> list[list[tuple[str, ...]]]:
        answers = plugin.query(query), graph.query(query).rows
        return [sorted(tuple(found[key].value for key in sorted(found)) for found in rows) for rows in answers]

    def kinds(triples: set[tuple[str, ...]]) -> str:
        def short(iri: str) -> str:
            return abbreviate(f"<{iri}>", PREFIXES) if iri.startswith(RESERVED_NAMESPACES) else "x"

        found = Counter(f"{short(s)} {short(p)} {'itself' if s == o else short(o)}" for s, p, o in triples)
        return ", ".join([f"{len(triples):,} in all", *(f"{n:,} `{kind}`" for kind, n in found.most_common(4))])

    queries = sorted((DATA / "lubm/queries").glob("*.rq")) if name.startswith("LUBM") else []
    same = sum(ours == theirs for ours, theirs in (both(query.read_text()) for query in queries))
    ours, theirs = map(set, both("SELECT * { ?a ?b ?c FILTER(isIRI(?a) && isIRI(?c)) }"))
    row(name, f"{same} of {len(queries)}" if queries else "", kinds(ours - theirs), kinds(theirs - ours))


def _closure(plugin: Plugin) -> tuple[float, int]:
    with plugin.connection.session() as connection:
        reasoner = Reasoner(Reasoning(), connection.terms)
        return timed(lambda: len(reasoner.close(connection.dataset.asserted).inferred))


def run(scratch: Path) -> None:
    heading("The closure beside sparq's", "graph", "queries with the same rows", "only ours", "only sparq's")
    for name, packed in (("LUBM-1", "lubm/lubm1.nt.gz"), ("brick-soda", _GRAPHS["brick-soda"][0])):
        _compare(name, _unpacked(packed, scratch))

    heading("Load and reason, in memory", "graph", "as", "kpreason", "sparq", "ratio")
    for name, (packed, repeats) in list(_GRAPHS.items())[QUICK:]:
        file = _unpacked(packed, scratch)
        programs = _OURS.format(file), _SPARQ.format(file)
        ours, theirs = least(repeats, *(lambda program=program: exec(program, {}) for program in programs))
        row(name, "a call", f"{ours[0]:.3f} s", f"{theirs[0]:.3f} s", f"{ours[0] / theirs[0]:.2f}")
        turns = [[python("-c", program) for program in programs] for _ in range(3)]
        ours, theirs = (min(costs) for costs in zip(*turns, strict=True))
        row(name, "a whole program", ours, theirs, f"{ours.seconds / theirs.seconds:.2f}")

    heading("Chains", "chain", "links", "deduced", "µs a triple")
    for name, predicate in (("subclasses", f"<{RDFS}subClassOf>"), ("transitive path", "<urn:p>")):
        for length in (500, 2000):
            links = "".join(f"<urn:n{i}> {predicate} <urn:n{i + 1}> .\n" for i in range(length))
            (scratch / "chain.nt").write_text(f"<urn:p> <{RDF}type> <{OWL}TransitiveProperty> .\n{links}")
            (plugin := Plugin()).load(scratch / "chain.nt")
            seconds, deduced = _closure(plugin)
            row(name, length, f"{deduced:,}", 1e6 * seconds / deduced)
