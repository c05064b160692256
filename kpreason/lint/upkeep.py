"""What creeps into a vocabulary over the years: loops in its hierarchies, and deprecated terms still in use."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from kpreason.compute.arrays import concat, groups, ints
from kpreason.lint.report import Finding
from kpreason.model import vocabulary as v
from kpreason.model.facts import Facts
from kpreason.model.naming import deprecated
from kpreason.model.tables import count, some
from kpreason.model.terms import Kind, Terms

_HIERARCHIES = {
    "rdfs:subClassOf": ([f"{v.RDFS}subClassOf"], []),
    "rdfs:subPropertyOf": ([f"{v.RDFS}subPropertyOf"], []),
    "skos:broader": (
        [f"{v.SKOS}broader", f"{v.SKOS}broaderTransitive"],
        [f"{v.SKOS}narrower", f"{v.SKOS}narrowerTransitive"],
    ),
    "wdt:P279": (["http://www.wikidata.org/prop/direct/P279"], []),
}
"""The properties that lead up in each, and those that lead down."""
_SUCCESSORS = (
    "http://purl.obolibrary.org/obo/IAO_0100001",
    "http://purl.org/dc/terms/isReplacedBy",
    "https://brickschema.org/schema/Brick#isReplacedBy",
)


def hierarchy_loops(facts: Facts, terms: Terms, show: Callable[[int], str]) -> Iterator[Finding]:
    """One finding for each set of named terms that are all below each other."""
    for name, ways in _HIERARCHIES.items():
        up, down = (facts.only(terms.of_values(iris).tolist()).columns() for iris in ways)
        narrow, broad = concat([up[0], down[2]]), concat([up[2], down[0]])
        # RDFS makes each class its own subclass, so saying that is no slip.
        kept = (terms.kinds[narrow] < Kind.BLANK) & ((narrow != broad) | (not name.startswith("rdfs")))
        narrow, broad = narrow[kept], broad[kept]
        links = sparse.csr_array((np.ones(len(narrow)), (narrow, broad)), shape=(len(terms), len(terms)))
        _, loop = connected_components(links, connection="strong")
        members = np.unique(narrow[loop[narrow] == loop[broad]])
        loops = [terms.ordered(members[places]) for _, places in groups(ints(loop[members]))]
        for one in sorted(loops, key=lambda one: terms[one[0]]):
            what = "are each below the others" if len(one) > 1 else "is below itself"
            message = f"{some(list(map(show, one.tolist())), 10)} {what}. [{name}]"
            yield Finding("hierarchy-loop", terms.values(one).to_list(), message, name)


def deprecated_terms(facts: Facts, terms: Terms, show: Callable[[int], str]) -> Iterator[Finding]:
    """One finding for each that is a predicate or an object in a triple about something that is not deprecated."""
    kinds = terms.named("owl:DeprecatedClass owl:DeprecatedProperty")
    annotating = terms.named("owl:annotatedSource owl:annotatedProperty owl:annotatedTarget").tolist()
    successors = facts.only(terms.of_values(_SUCCESSORS).tolist())
    is_old = terms.mask(concat([deprecated(facts, terms), facts[v.TYPE].subjects(kinds)]))
    subjects, predicates, objects = facts.without(annotating).mentioning(is_old).columns()
    users, used = concat([subjects, subjects]), concat([predicates, objects])
    users, used = (column[is_old[used] & ~is_old[users]] for column in (users, used))
    for term, places in sorted(groups(used), key=lambda group: terms[group[0]]):
        better = sorted(show(o) for p in successors.predicates for o in successors[p].objects(term).tolist())
        message = f"{show(term)}, used {count(len(places), 'time')}, as by {show(terms.ordered(users[places])[0])}."
        yield Finding("deprecated-term", [terms.value(term)], message + f" Use {' or '.join(better)}." * bool(better))
