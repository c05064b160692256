"""Small graphs, and ways to look at a store that do not go through kpreason."""

import io
import os
import random
import tempfile
from pathlib import Path

import pyoxigraph as ox
import pytest

from kpreason import Plugin
from kpreason.model.vocabulary import KP, PREFIXES, RDF

ROOT = Path(__file__).parents[2]
RESERVE = ROOT / "examples/ontology.ttl", ROOT / "examples/animals.ttl"
EX = "http://example.org/reserve/"
NAMES = {"": EX, **PREFIXES}
HEADER = "".join(f"@prefix {prefix}: <{iri}> .\n" for prefix, iri in NAMES.items())
SCORES = f"""PREFIX rdf: <{RDF}> PREFIX kp: <{KP}>
SELECT ?x ?class ?p {{ GRAPH kp:predicted {{ ?s kp:confidence ?p ; rdf:subject ?x ; rdf:object ?class }} }}"""


def public_data(name):
    path = Path(os.environ.get("KPREASON_DATA", ROOT.parent / "shared/data"), name)
    if not path.exists():
        pytest.skip("the public test data is absent; set KPREASON_DATA")
    return path


def loaded(turtle, store=None):
    plugin = Plugin(store)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "data.ttl").write_text(HEADER + turtle, encoding="utf-8")
        plugin.load(Path(folder, "data.ttl"))
    return plugin


def reasoned(turtle, **options):
    plugin = loaded(turtle)
    plugin.reason(**options)
    return plugin


def short(term):
    text = str(term)
    for prefix, iri in NAMES.items():
        if text.startswith(f"<{iri}"):
            return f"{prefix}:{text[len(iri) + 1 : -1]}"
    return text


def run(turtle, **options):
    plugin = loaded(turtle)
    plugin.materialize(**{"min_confidence": 0.01, **options})
    return plugin


def triples(plugin, graph):
    rows = plugin.query(f"SELECT * {{ GRAPH {graph} {{ ?s ?p ?o }} }}")
    return {" ".join(short(row[name]) for name in "spo").replace("rdf:type ", "a ") for row in rows}


def verdicts(plugin):
    """Each as "accepted :x :p :value", and so on, read as docs/graphs.md tells a user to."""
    rows = plugin.query("""SELECT ?verdict ?x ?p ?value { GRAPH kp:decisions {
        { ?s kp:verdict ?verdict ; rdf:subject ?x ; rdf:predicate ?p ; rdf:object ?value }
        UNION { ?x kp:notA ?value VALUES (?verdict ?p) { (kp:rejected rdf:type) } }
        UNION { ?x kp:removedFrom ?value VALUES (?verdict ?p) { (kp:removed rdf:type) } }
        UNION { ?x ?p ?value FILTER(?p NOT IN (kp:notA, kp:removedFrom)) FILTER NOT EXISTS { ?x kp:verdict ?any }
                BIND(kp:accepted AS ?verdict) } } }""")
    return {" ".join(short(row[name]) for name in rows.variables)[3:].replace("rdf:type ", "a ") for row in rows}


def exported(plugin, format, **options):
    plugin.export(output := io.BytesIO(), format, **options)
    return output.getvalue().decode()


def scores(plugin):
    return {(short(row["x"]), short(row["class"])): float(row["p"].value) for row in plugin.query(SCORES)}


def quads(folder, *, meta=True):
    return {str(quad) for quad in ox.Store(folder) if meta or str(quad.graph_name) != f"<{KP}meta>"}


def communities(size=120, classes=3, typed=0.7, seed=0, loyalty=0.9):
    """Individual i is of class i % classes, and mostly goes to that class's clubs. Names say nothing."""
    rng, lines, truth = random.Random(seed), [], {}
    for i, number in enumerate(rng.sample(range(10_000, 99_999), size)):
        name, cls = f":n{number}", i % classes
        for _ in range(3):
            lines.append(
                f"{name} :in :club{cls if rng.random() < loyalty else rng.randrange(classes)}x{rng.randrange(4)} ."
            )
        if rng.random() < typed:
            lines.append(f"{name} a :C{cls} .")
        else:
            truth[name] = f":C{cls}"
    return "\n".join(lines) + "\n", truth


def lives(folder):
    """A store that completes :bornIn and :diedIn with cities. :p60 to :p65 lack the second, and :new lacks both."""
    text = ":new :speaks :lang0 ; :club :club0 ."
    for i in range(66):
        text += f":p{i} a :Person ; :speaks :lang{i % 3} ; :club :club{i % 3} ; :bornIn :city{i % 3} ."
        text += f":p{i} :diedIn :city{i % 3} ." * (i < 60)
    plugin = loaded(text, folder)
    plugin.materialize(property=":bornIn")
    plugin.predict(property=":diedIn")
    return folder


def accuracy(plugin, truth):
    found = scores(plugin)
    classes = sorted(set(truth.values()))
    best = {x: max(classes, key=lambda c, x=x: found.get((x, c), 0)) for x in truth}
    return sum(best[x] == c and (x, c) in found for x, c in truth.items()) / len(truth)


def with_faults():
    """Communities, with :odd of :C0 asserted to be a :C1, and twelve boats that have no class."""
    odd = ":odd a :C1 ; :in :club0x0, :club0x1, :club0x2 .\n"
    boats = "".join(f":v{n} :mooredAt :harbour ; :hull :wood .\n" for n in range(12))
    return communities(200, loyalty=1)[0] + odd + boats


def shipments(late=50, new=8):
    """The `late` ones are like the parcels, but were never weighed. Nothing says whether they are parcels."""
    text = "".join(
        f":p{i} a :Parcel ; :sentBy :a{i} ; :weighs :w{i} . :d{i} a :Depot ; :gates {i} ." for i in range(30)
    )
    text += "".join(f":new{i} :sentBy :b{i} ; :weighs :u{i} ." for i in range(new))
    return text + "".join(f":late{i} :sentBy :c{i} ." for i in range(late))
