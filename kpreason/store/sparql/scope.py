"""The graphs that a query, or an update's WHERE, sees.

Oxigraph repeats a triple that is in two graphs of a default graph, and looks for each pattern in each of them. So it
is only ever given a few graphs that share nothing.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import pyoxigraph as ox

from kpreason.compute.arrays import ints
from kpreason.model import vocabulary as v
from kpreason.model.dataset import Dataset
from kpreason.model.errors import LimitError
from kpreason.model.facts import Facts
from kpreason.model.terms import Terms
from kpreason.store.nquads import graph_name
from kpreason.store.sparql.products import FUNCTIONS, with_fallbacks
from kpreason.store.sparql.syntax import Traits

FEW_GRAPHS = 8
"""A look into one more graph costs a join about a tenth more, so past this many their merge is quicker."""
_VIEW, _PREDICTED = f"<{v.KP}view>", f"<{v.KP}predicted>"


@dataclass(frozen=True)
class Scope:
    """Graphs are N-Triples terms, and the store's own default graph is ""."""

    default: Sequence[str]
    named: Sequence[str] | None = None
    """None is all of them."""
    is_disjoint: bool = False
    """Whether the graphs of `default` are known to share no triple."""
    guesses_are_new: bool = False
    shortfall: str = ""
    """Why some deductions are missing from it, if any are."""

    def with_predicted(self) -> Scope:
        return replace(self, default=[*self.default, _PREDICTED], is_disjoint=self.is_disjoint and self.guesses_are_new)

    def query(self, store: ox.Store, text: str, prefixes: Mapping[str, str], traits: Traits) -> Any:
        """The scope outranks a FROM in the text."""
        if self.shortfall and traits.needs_all:
            raise LimitError(f"{self.shortfall} So nothing can be counted, or said to be absent.")
        default = [graph_name(name) for name in dict.fromkeys(self.default)]
        named: list[Any] | None = None
        if self.named is not None:
            named = [graph_name(name) for name in dict.fromkeys(self.named)]
        elif traits.walks_graphs and store.contains_named_graph(view := graph_name(_VIEW)):
            named = [graph for graph in store.named_graphs() if graph != view]
        is_slow = len(default) > FEW_GRAPHS or (self.named is None and len(named or ()) > FEW_GRAPHS**2)
        if is_slow or not (self.is_disjoint or _share_nothing(store, default)):
            copied = named if named is not None else list(store.named_graphs())
            store = _merged(store, default, copied if "GRAPH" in text.upper() else [])
            default, named = [ox.DefaultGraph()], None if self.named is None else named
        options: dict[str, Any] = {"prefixes": dict(prefixes), "default_graph": default, "named_graphs": named}
        if (rewritten := with_fallbacks(text)) != text:
            with suppress(SyntaxError):  # for the error's true place
                return store.query(rewritten, custom_functions=FUNCTIONS, **options)
        return store.query(text, **options)


def _share_nothing(store: ox.Store, graphs: list[Any]) -> bool:
    shared = "ASK { GRAPH ?g { ?s ?p ?o } FILTER EXISTS { ?s ?p ?o } }"
    ordered = sorted(graphs, key=lambda graph: isinstance(graph, ox.DefaultGraph), reverse=True)
    return not any(store.query(shared, default_graph=a, named_graphs=[b]) for a, b in combinations(ordered, 2))


def _merged(store: ox.Store, default: list[Any], named: list[Any]) -> ox.Store:
    copy = ox.Store()
    for graph in default:
        copy.bulk_extend(ox.Quad(*quad.triple) for quad in store.quads_for_pattern(None, None, None, graph))
    for graph in filter(store.contains_named_graph, named):
        copy.add_graph(graph)
        copy.bulk_extend(store.quads_for_pattern(None, None, None, graph))
    return copy


def whole_store(dataset: Dataset, terms: Terms) -> tuple[Scope, Facts]:
    """The scope whose default graph has each asserted, inferred and accepted triple once, and its `kp:view`.

    The largest graphs are used as they are, if they share nothing and hold no removed triple. The view holds what the
    others add to them.
    """
    wanted = dataset.without({v.META, v.VIEW, v.DECISIONS, v.PREDICTED}).graphs
    sizes = {graph: len(facts) for graph, facts in wanted.items()}
    ordered = sorted(terms.ordered(ints(list(wanted))).tolist(), key=lambda graph: -sizes[graph])
    used, struck = list[int](), dataset.removed - dataset[v.INFERRED]
    for graph in ordered[: FEW_GRAPHS - 2]:  # which leaves room for the view and the predictions
        is_crumb = len(ordered) > FEW_GRAPHS - 2 and sizes[graph] * FEW_GRAPHS**2 < sum(sizes.values())
        if not is_crumb and not wanted[graph] & struck and not any(wanted[graph] & wanted[other] for other in used):
            used.append(graph)
    view = Facts.union([dataset.accepted, *(facts for graph, facts in wanted.items() if graph not in used)])
    for facts in (struck, *(wanted[graph] for graph in used)):
        view -= facts
    are_new = not any(dataset[v.PREDICTED] & facts for facts in (view, *(wanted[graph] for graph in used)))
    return Scope([terms[graph] for graph in used] + [_VIEW] * bool(view), None, True, are_new), view
