"""A store behind a SPARQL endpoint."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property

from platformdirs import user_cache_path, user_state_path

from kpreason.compute.arrays import distinct
from kpreason.model.dataset import Change, Dataset
from kpreason.model.errors import StoreError
from kpreason.model.progress import log, progress
from kpreason.model.tables import count, some
from kpreason.model.terms import Terms
from kpreason.model.vocabulary import DEFAULT_GRAPH, INFERRED, KP, META, OWN_GRAPHS, PREDICTED, VIEW
from kpreason.store.backends.base import Access, Backend, Place
from kpreason.store.backends.client import Client, QueryRefusedError
from kpreason.store.backends.download import download
from kpreason.store.backends.transaction import graph_operations
from kpreason.store.backends.upload import NIL, STAGE, Upload, abandoned, blocks
from kpreason.store.nquads import respelt

LARGEST_STAGED_LOAD = 200_000
"""Servers bound the size of a transaction. A larger change that only adds is safe to repeat, so it goes in pieces."""

_DATA = f"<{KP}data>"
"""Stands for the default graph on a server whose own is the union of the others."""
_VIRTRDF = "http://www.openlinksw.com/schemas/virtrdf#"
_VIRTUOSO_GRAPHS = (
    r"^(http://www[.]openlinksw[.]com/schemas/|http://www[.]w3[.]org/(ns/ldp|2002/07/owl)#$|urn:activitystreams-owl:map$"
    r"|urn:core:services:sparql$|virtrdf-label$|b3sonto$|b3sifp$|facets$"
    r"|https?://(localuriqaserver|localhost:[0-9]+)/(sparql|DAV/?)$)"
)
_FRAGILE = r'(wktLiteral|[dD]uration)>$|^"(-[0-9]{4,}(-|"\^\^<[^>]*Year)|0000|[0-9.+-]{16,}"|[0-9]{5,}-).*>$'
"""Literals that some server stores as other values: shapes, durations, years before 1 or after 9999, long numbers."""
_ABOUT_STORE = f"<{KP}store> ?p ?o"
_WRITING = f'GRAPH <{KP}meta> {{ <{KP}store> <{KP}writing> "yes" }}'


class Endpoint(Backend):
    least_interval = 1.0

    def __init__(self, query_url: str, update_url: str | None) -> None:
        self.client = Client(query_url, update_url)
        key = hashlib.sha256(self.client.address.encode()).hexdigest()[:24]
        super().__init__(Place(self.client.name, None, user_state_path("kpreason") / key, is_remote=True))
        self._cache = user_cache_path("kpreason") / f"{key}.npz"
        self._unnamed = Dataset()  # what is truly in the server's default graph
        self._size = 0  # by the server's count, if nobody else has written

    @contextmanager
    def hold(self, access: Access, *, trust: bool) -> Iterator[None]:
        if not (trust and self.is_watched) or self.has_changed():
            self.known = None
        yield

    @cached_property
    def _has_system_graphs(self) -> bool | None:
        """None for a server that has no named graphs at all, such as Blazegraph in triples mode."""
        try:
            return self.client.exists(f"GRAPH <{_VIRTRDF}> {{ ?s ?p ?o }}")
        except QueryRefusedError:
            self.client.exists("?s ?p ?o")  # which fails too if the fault is another
            return None

    @cached_property
    def _is_virtuoso(self) -> bool:
        """It has no default graph but the union, unlike another server that was filled from its dump."""
        client, system = self.client, f"{{ SELECT * {{ GRAPH <{_VIRTRDF}> {{ ?s ?p ?o }} }} LIMIT 1 }}"
        return bool(
            self._has_system_graphs
            and client.exists(f"{system} ?s ?p ?o")
            and client.count("?s ?p ?o") == client.count("GRAPH ?g { ?s ?p ?o }")
        )

    def _server_graphs(self) -> set[str]:
        with suppress(QueryRefusedError):
            rows = [] if self._is_virtuoso else self.client.select("SELECT DISTINCT ?g { GRAPH ?g { } }")
            return {f"<{row['g']['value']}>" for row in rows if row.get("g", {}).get("type") == "uri"}
        return set()

    def graph_names(self) -> set[str]:
        """Only some servers remember an empty graph."""
        names = self._server_graphs() | {self.terms[graph] for graph in self.read().graphs}
        return {name for name in names - {"", _DATA, NIL} if not name.startswith(f"<{STAGE}")}

    def _pattern(self) -> str:
        """Binds ?s ?p ?o ?g to each quad of the data."""
        if self._has_system_graphs is None:
            return "?s ?p ?o"
        named = f'GRAPH ?g {{ ?s ?p ?o }} FILTER(!STRSTARTS(STR(?g), "{STAGE}") && ?g != {NIL})'
        if self._has_system_graphs:
            named += f' FILTER(!REGEX(STR(?g), "{_VIRTUOSO_GRAPHS}"))'
        if self._is_virtuoso:
            return named
        if self._unnamed_graph():
            return f"{{ {named} }} UNION {{ GRAPH {NIL} {{ ?s ?p ?o }} }}"
        alone = "" if self._default_is_separate() else "FILTER NOT EXISTS { GRAPH ?other { ?s ?p ?o } }"
        return f"{{ {named} }} UNION {{ ?s ?p ?o {alone} }}"

    def _unnamed_graph(self) -> str:
        return NIL if not self._is_virtuoso and self.client.exists(f"GRAPH {NIL} {{ ?s ?p ?o }}") else ""

    def _default_is_separate(self) -> bool:
        """A union of the named graphs would show their triples. `kp:meta` tells for certain, and a sample mostly."""
        if self._is_virtuoso:
            return False
        if self.client.exists(f"GRAPH <{KP}meta> {{ {_ABOUT_STORE} }}"):
            return not self.client.exists(_ABOUT_STORE)
        sample = "{ SELECT ?s ?p ?o { GRAPH ?g { ?s ?p ?o } } LIMIT 1000 }"
        return self.client.exists(f"{sample} FILTER NOT EXISTS {{ ?s ?p ?o }}")

    def is_one_graph(self) -> bool:
        """Whether the server holds its default graph alone, and so answers a query from the dataset that we would."""
        return self._has_system_graphs is None or not self.client.exists("GRAPH ?g { ?s ?p ?o }")

    def has_changed(self) -> bool:
        return self.known is None or self._size != self.client.count(self._pattern())

    def _read(self) -> Dataset:
        table = download(self.client, self._pattern(), self._cache)
        content, self._size = table.coded(self.terms), len(table)
        self._unnamed, self.spelt = content.only([DEFAULT_GRAPH]), self._as_default(table.spelt(self.terms))
        return self._as_default(content)

    def _as_default(self, content: Dataset) -> Dataset:
        (data,) = self.terms.encode([_DATA]).tolist()
        return content.without([data, VIEW]) | Dataset({DEFAULT_GRAPH: content[data]})

    def renew_terms(self) -> None:
        self.terms, self.known = Terms(), None

    def write(self, change: Change, after: Dataset) -> None:
        super().write(change, after)
        added, terms = change.added.own, self.terms
        if terms.decode(distinct(added.columns()[2])).str.contains(_FRAGILE).any():
            self.known = None
            if lost := added - self.read():
                shown = some(sorted(terms.decode(distinct(lost.columns()[2]))))
                changed = f"{self.name} has changed the values of {count(len(lost), 'triple')} as it stored them"
                log.warning("%s: %s. Queries see its values, and `load --replace` cannot remove them.", changed, shown)

    def _write(self, change: Change) -> None:
        """The user's graphs change at once, and the derived ones after them. A mark in `kp:meta` stands from the
        first request to the last, so an interrupted write shows.
        """
        if self._has_system_graphs is None:
            raise StoreError(
                f"{self.name} has no named graphs, which kpreason needs for its own records, so it can only be read. "
                "Use a namespace with quads, or load an export of it into a folder store."
            )
        terms, added, removed = self.terms, change.added.without([VIEW]), change.removed.without([VIEW])
        unnamed = respelt(removed & self._unnamed, self.spelt, terms)
        added, removed = respelt(added, change.spelt | self.spelt, terms), respelt(removed, self.spelt, terms)
        self.client.update(f"INSERT DATA {{ {_WRITING} }}")
        default = "" if self._default_is_separate() else _DATA
        mark = Dataset({META: removed[META].only(terms.encode([f"<{KP}writing>"]).tolist())})
        data = [
            *blocks("DELETE", unnamed if default else Dataset(), terms, self._unnamed_graph() if unnamed else ""),
            *blocks("DELETE", removed.without(OWN_GRAPHS), terms, default),
            *blocks("INSERT", added.without(OWN_GRAPHS), terms, default),
        ]
        with progress(f"Writing to {self.name}", "quads", len(change)) as advance:
            upload = Upload(self.client, advance)
            is_huge_load = len(added.own) > LARGEST_STAGED_LOAD and not removed.own
            (upload.piecemeal if is_huge_load else upload.at_once)(data)
            for graphs, send in (([INFERRED, PREDICTED], upload.piecemeal), ([META], upload.at_once)):
                gone, new = (removed - mark).only(graphs), added.only(graphs)
                send([*blocks("DELETE", gone, terms, ""), *blocks("INSERT", new, terms, "")])
        last = graph_operations(change, terms) + [
            f"DROP SILENT GRAPH {g}" for g in self._server_graphs() if abandoned(g)
        ]
        self.client.update(" ;\n".join([*last, f"DELETE DATA {{ {_WRITING} }}"]))
        self._size += len(added) - len(removed)
        self.spelt = (self.spelt - removed) | (change.spelt & added)
