"""Running a query over the right default graph, and writing its answer."""

import codecs
import csv
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import IO, Any, TypeAlias

import pyoxigraph as ox

from kpreason.model.errors import FormatError
from kpreason.model.tables import table
from kpreason.model.terms import abbreviate
from kpreason.model.vocabulary import KP, XSD
from kpreason.store.sparql import names_its_dataset, sparql_errors

Term: TypeAlias = ox.NamedNode | ox.BlankNode | ox.Literal | ox.Triple

_WITH_VALUE = (ox.NamedNode, ox.Literal)
_TABULAR = {
    "tsv": ox.QueryResultsFormat.TSV,
    "csv": ox.QueryResultsFormat.CSV,
    "json": ox.QueryResultsFormat.JSON,
    "xml": ox.QueryResultsFormat.XML,
}
GRAPH_FORMATS = {
    "turtle": ox.RdfFormat.TURTLE,
    "ntriples": ox.RdfFormat.N_TRIPLES,
    "rdfxml": ox.RdfFormat.RDF_XML,
    "jsonld": ox.RdfFormat.JSON_LD,
    "trig": ox.RdfFormat.TRIG,
    "nquads": ox.RdfFormat.N_QUADS,
}


@dataclass(frozen=True)
class Answer:
    """The rows of a SELECT, the triples of a CONSTRUCT as rows, or the truth of an ASK."""

    variables: tuple[str, ...] = ()
    rows: list[dict[str, Term]] = field(default_factory=list)
    """Unbound variables are missing from their row."""
    boolean: bool | None = None

    def __iter__(self) -> Iterator[dict[str, Term]]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __bool__(self) -> bool:
        return bool(self.boolean or self.rows)


@dataclass(frozen=True)
class Query:
    text: str
    prefixes: Mapping[str, str]
    default_graph: Sequence[str]
    """The graphs, as N-Triples terms, that make up the default graph unless the text says FROM."""
    named_graphs: Sequence[str] | None = None
    """Given by the protocol, these and `default_graph` outrank FROM."""

    def answer(self, store: ox.Store) -> Answer:
        with sparql_errors("query"):
            return _collect(self._run(store))

    def write(self, store: ox.Store, output: IO[bytes], formats: Sequence[str]) -> str:
        """Write the answer in the first of `formats` that fits the kind of query, and return that one."""
        with sparql_errors("query"):
            result = self._run(store)
            is_graph = isinstance(result, ox.QueryTriples)
            fitting = [*(GRAPH_FORMATS if is_graph else _TABULAR), "table"]
            chosen = next((name for name in formats if name in fitting), None)
            if chosen is None:
                kind = "CONSTRUCT or DESCRIBE" if is_graph else "SELECT or ASK"
                raise FormatError(f"The answer to {kind} cannot be written in that format. Use: {', '.join(fitting)}.")
            if chosen == "table":
                output.write(self._table(_collect(result)).encode())
            elif is_graph:
                ox.serialize(result, output, GRAPH_FORMATS[chosen], prefixes=dict(self.prefixes))
            elif chosen == "csv" and isinstance(result, ox.QuerySolutions):
                _write_csv(result, output)
            else:
                result.serialize(output, _TABULAR[chosen])
            return chosen

    def _run(self, store: ox.Store) -> Any:
        dataset: dict[str, Any] = {}
        if not names_its_dataset(self.text) or self.named_graphs is not None:
            dataset["default_graph"] = [graph_name(text) for text in self.default_graph]
            if self.named_graphs is not None:
                dataset["named_graphs"] = [graph_name(text) for text in self.named_graphs]
            elif store.contains_named_graph(view := ox.NamedNode(KP + "view")):
                dataset["named_graphs"] = [graph for graph in store.named_graphs() if graph != view]
        return store.query(self.text, prefixes=dict(self.prefixes), **dataset)

    def _table(self, answer: Answer) -> str:
        if answer.boolean is not None:
            return f"{str(answer.boolean).lower()}\n"
        return table(answer.variables, [[self._cell(row.get(v)) for v in answer.variables] for row in answer]) + "\n"

    def _cell(self, term: Term | None) -> str:
        if isinstance(term, ox.Literal) and term.datatype.value.startswith(XSD):
            return term.value
        return "" if term is None else abbreviate(str(term), self.prefixes)


def graph_name(text: str) -> ox.NamedNode | ox.BlankNode | ox.DefaultGraph:
    if not text:
        return ox.DefaultGraph()
    return ox.BlankNode(text[2:]) if text.startswith("_") else ox.NamedNode(text[1:-1])


def _write_csv(solutions: ox.QuerySolutions, output: IO[bytes]) -> None:
    """Oxigraph's own writer leaves an IRI with a comma unquoted, which shifts the columns."""
    writer = csv.writer(codecs.getwriter("utf-8")(output))
    writer.writerow(variable.value for variable in solutions.variables)
    writer.writerows([term.value if isinstance(term, _WITH_VALUE) else term for term in row] for row in solutions)


def _collect(result: Any) -> Answer:
    if isinstance(result, ox.QueryBoolean):
        return Answer(boolean=bool(result))
    is_graph = isinstance(result, ox.QueryTriples)
    variables = ("subject", "predicate", "object") if is_graph else tuple(v.value for v in result.variables)
    rows = [{v: term for v, term in zip(variables, row, strict=True) if term is not None} for row in result]
    return Answer(variables, rows)
