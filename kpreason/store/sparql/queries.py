"""Running a query over the right default graph, and writing its answer."""

import codecs
import csv
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import IO, TYPE_CHECKING, Any, TypeAlias

import pyoxigraph as ox

from kpreason.model.errors import FormatError
from kpreason.model.frames import Tabular
from kpreason.model.tables import Table, table
from kpreason.model.terms import abbreviate
from kpreason.model.vocabulary import XSD
from kpreason.store.formats.objects import rdflib_graph
from kpreason.store.formats.table import WRITERS, for_format
from kpreason.store.sparql.guards import sparql_errors
from kpreason.store.sparql.scope import Scope
from kpreason.store.sparql.syntax import Traits, parse_query

if TYPE_CHECKING:
    import rdflib

Term: TypeAlias = ox.NamedNode | ox.BlankNode | ox.Literal | ox.Triple

_WITH_VALUE = (ox.NamedNode, ox.Literal)
_TRIPLE = ("subject", "predicate", "object")
_PYTHON_VALUES: list[tuple[tuple[str, ...], Callable[[str], Any]]] = [
    (("integer",), int),
    (("integer", "decimal", "float", "double"), float),
    (("boolean",), {"true": True, "false": False}.__getitem__),
]
_TABULAR = {
    "tsv": ox.QueryResultsFormat.TSV,
    "csv": ox.QueryResultsFormat.CSV,
    "json": ox.QueryResultsFormat.JSON,
    "xml": ox.QueryResultsFormat.XML,
}


@dataclass(frozen=True)
class Answer(Tabular):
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

    def _columns(self) -> dict[str, list[Any]]:
        return {name: _plain([row.get(name) for row in self.rows]) for name in self.variables}

    def _parts(self) -> Sequence[str | Table]:
        return super()._parts() if self.boolean is None else [str(self.boolean).lower()]

    def to_rdflib(self) -> "rdflib.Graph":
        """Of a CONSTRUCT or a DESCRIBE."""
        if self.variables != _TRIPLE or any(len(row) < 3 for row in self.rows):
            raise FormatError("Only the answer to CONSTRUCT or DESCRIBE is a graph. Use to_polars or to_pandas.")
        return rdflib_graph((ox.Triple(*row.values()) for row in self.rows), {})  # type: ignore[arg-type]


def _plain(column: list[Term | None]) -> list[Any]:
    """Numbers or booleans if the whole column is, and otherwise text: an IRI or the form of a literal."""
    texts = [term.value if isinstance(term, _WITH_VALUE) else None if term is None else str(term) for term in column]
    kinds = {term.datatype.value if isinstance(term, ox.Literal) else "" for term in column if term is not None}
    for datatypes, convert in _PYTHON_VALUES:
        if kinds <= {XSD + name for name in datatypes}:
            with suppress(ValueError, KeyError):  # an ill-formed literal
                return [None if text is None else convert(text) for text in texts]
    return texts


@dataclass(frozen=True)
class Query:
    text: str
    prefixes: Mapping[str, str]
    scope: Scope
    """Used unless the text says FROM. One that lists its named graphs, as the protocol does, outranks FROM."""

    def answer(self, store: ox.Store) -> Answer:
        with sparql_errors("query"):
            return collect(self.run(store))

    def run(self, store: ox.Store) -> Any:
        clause, scope = parse_query(self.text, self.prefixes), self.scope
        if scope.named is None and clause.parts("dataset"):
            scope = Scope(*clause.dataset() or ((), ()))
        return scope.query(store, self.text, self.prefixes, Traits.of(clause.tree))

    def write(self, store: ox.Store, output: IO[bytes], formats: Sequence[str]) -> str:
        with sparql_errors("query"):
            return write(self.run(store), output, formats, self.prefixes)


def write(result: Any, output: IO[bytes], formats: Sequence[str], prefixes: Mapping[str, str]) -> str:
    """Write Oxigraph's result in the first of `formats` that fits the kind of query, and return that one."""
    is_graph = isinstance(result, ox.QueryTriples)
    fitting = [*(WRITERS if is_graph else _TABULAR), "table"]
    chosen = next((name for name in formats if name in fitting), None)
    if chosen is None:
        kind = "CONSTRUCT or DESCRIBE" if is_graph else "SELECT or ASK"
        raise FormatError(f"The answer to {kind} cannot be written in that format. Use: {', '.join(fitting)}.")
    output = for_format(output, chosen)
    if chosen == "table":
        output.write(_table(collect(result), prefixes).encode())
    elif is_graph:
        ox.serialize(result, output, WRITERS[chosen], prefixes=dict(prefixes))
    elif chosen == "csv" and isinstance(result, ox.QuerySolutions):
        _write_csv(result, output)
    else:
        result.serialize(output, _TABULAR[chosen])
    return chosen


def _table(answer: Answer, prefixes: Mapping[str, str]) -> str:
    def cell(term: Term | None) -> str:
        if isinstance(term, ox.Literal) and term.datatype.value.startswith(XSD):
            return term.value
        return "" if term is None else abbreviate(str(term), prefixes)

    if answer.boolean is not None:
        return f"{str(answer.boolean).lower()}\n"
    return table(answer.variables, [[cell(row.get(v)) for v in answer.variables] for row in answer]) + "\n"


def _write_csv(solutions: ox.QuerySolutions, output: IO[bytes]) -> None:
    """Oxigraph's own writer leaves an IRI with a comma unquoted, which shifts the columns."""
    writer = csv.writer(codecs.getwriter("utf-8")(output))
    writer.writerow(variable.value for variable in solutions.variables)
    writer.writerows([term.value if isinstance(term, _WITH_VALUE) else term for term in row] for row in solutions)


def collect(result: Any) -> Answer:
    if isinstance(result, ox.QueryBoolean):
        return Answer(boolean=bool(result))
    is_graph = isinstance(result, ox.QueryTriples)
    variables = _TRIPLE if is_graph else tuple(v.value for v in result.variables)
    rows = [{v: term for v, term in zip(variables, row, strict=True) if term is not None} for row in result]
    return Answer(variables, rows)
