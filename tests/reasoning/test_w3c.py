"""The W3C suites, run from their manifests.

Entailment is checked on the whole closure, since `kp:inferred` leaves trivia out.
"""

import pytest
import rdflib

from kpreason import Plugin
from kpreason.model import vocabulary as v
from kpreason.model.dataset import Dataset
from kpreason.model.settings import Reasoning
from kpreason.reasoning.reasoner import Reasoner
from kpreason.store.nquads import in_memory
from tests.reasoning.w3c_skips import SKIPS
from tests.support.files import HEAD, saved
from tests.support.graphs import public_data

OWL_CASES = """PREFIX t: <http://www.w3.org/2007/OWL/testOntology#>
SELECT * { ?case t:profile t:RL ; t:identifier ?name ; a ?kind
  FILTER(?kind IN (t:ConsistencyTest, t:InconsistencyTest, t:PositiveEntailmentTest, t:NegativeEntailmentTest))
  OPTIONAL { ?case t:rdfXmlPremiseOntology ?premise }
  OPTIONAL { ?case t:rdfXmlConclusionOntology|t:rdfXmlNonConclusionOntology ?conclusion }
  OPTIONAL { ?case t:fsPremiseOntology ?premise }
  OPTIONAL { ?case t:fsConclusionOntology|t:fsNonConclusionOntology ?conclusion }
  OPTIONAL { ?case t:importedOntology/t:rdfXmlInputOntology ?imported }
  BIND(EXISTS { ?case t:semantics t:RDF-BASED } AS ?applies)
} ORDER BY ?name ?kind"""
RDF_CASES = """PREFIX mf: <http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#>
SELECT * { ?manifest mf:entries/rdf:rest*/rdf:first ?case .
  ?case a ?kind ; mf:name ?name ; mf:entailmentRegime ?regime ; mf:action ?premise ; mf:result ?conclusion
} ORDER BY ?name"""

# No RL rule concludes an axiom about properties. But such an axiom follows exactly if it holds of new individuals.
BY_INSTANCE = {
    "Disjoint_Props_via_Disjoint_Domains": (":x :sonOf :y ; :daughterOf :y .", ":x a owl:Nothing ."),
    "Disjoint_Props_via_Disjoint_Ranges": (":x :hasSon :y ; :hasDaughter :y .", ":x a owl:Nothing ."),
    "New-Feature-ObjectPropertyChain-BJP-002": (":x :p :y . :y :p :z .", ":x :p :z ."),
}


def cases(manifest, query):
    try:
        plugin = Plugin()
        file = public_data(manifest)
        if file.suffix == ".ttl":  # it names its cases' files by relative IRIs, which must tell where those are
            plugin.load(rdflib.Graph().parse(file))
        else:
            plugin.load(file)
    except pytest.skip.Exception as absent:
        return [pytest.param(None, marks=pytest.mark.skip(reason=absent.msg))]
    rows = [
        {name: term.value.partition("#")[2] if name == "kind" else term.value for name, term in row.items()}
        for row in plugin.query(query)
    ]
    return [pytest.param(row, id=f"{row['name']}-{row['kind']}") for row in rows]


def closed(files, reasoner):
    plugin = Plugin()
    plugin.load(*files)
    with plugin.connection.session() as connection:
        return Reasoner(Reasoning(reasoner), connection.terms).close(connection.dataset.asserted)


def entails(closure, file):
    """Blank nodes of the conclusion are variables. Its ontology header claims nothing."""
    if closure.violations:
        return True
    plugin, terms = Plugin(), closure.terms
    plugin.load(file)
    rows = [tuple(str(row[name]) for name in "spo") for row in plugin.query("SELECT * { ?s ?p ?o }")]
    wanted = [triple for triple in rows if triple[2] != f"<{v.OWL}Ontology>"]
    facts = closure.aliases.expanded(closure.facts, terms)
    s, p, o = facts.columns()
    valid = (terms.kinds[s] <= 2) & (terms.kinds[p] <= 1)
    store = in_memory(Dataset.of(s[valid], p[valid], o[valid], 0 * s[valid]), terms)
    return bool(store.query("ASK { " + " . ".join(map(" ".join, wanted)) + " }"))


def skip_if_listed(case):
    if reason := SKIPS.get(f"{case['name']}-{case['kind']}"):
        pytest.skip(reason)


@pytest.mark.parametrize("case", cases("w3c/owl2-test-cases.rdf", OWL_CASES))
def test_owl_2_rl(case, tmp_path):
    if case["applies"] == "false":
        pytest.skip("holds under the direct semantics only, and the rules follow the RDF-based one")
    skip_if_listed(case)
    files = {part: tmp_path / f"{part}.owl" for part in ("premise", "imported", "conclusion") if part in case}
    for part, file in files.items():
        file.write_text(case[part].strip(), encoding="utf-8")
    if case["kind"] == "PositiveEntailmentTest" and case["name"] in BY_INSTANCE:
        for part, text in zip(("instance", "conclusion"), BY_INSTANCE[case["name"]], strict=True):
            files[part] = saved(tmp_path, f"{part}.ttl", HEAD + text)
    closure = closed([file for part, file in files.items() if part != "conclusion"], "owl2rl")
    if "Entailment" in case["kind"]:
        assert entails(closure, files["conclusion"]) == case["kind"].startswith("Positive")
    else:
        assert bool(closure.violations) == (case["kind"] == "InconsistencyTest")


@pytest.mark.parametrize("case", cases("w3c/rdf-mt/manifest.ttl", RDF_CASES))
def test_rdf_semantics(case):
    skip_if_listed(case)
    premise, conclusion = (case[part].removeprefix("file://") for part in ("premise", "conclusion"))
    closure = closed([premise], "none" if case["regime"] == "simple" else "rdfs")
    holds = bool(closure.violations) if conclusion == "false" else entails(closure, conclusion)
    assert holds == case["kind"].startswith("Positive")
