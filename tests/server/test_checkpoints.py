"""What query workers see while the store is written to."""

import pyoxigraph as ox
import pytest

from kpreason import Plugin
from kpreason.plugin import service_of
from kpreason.store.sparql import checkpoints
from kpreason.store.sparql.queries import Query
from kpreason.store.sparql.updates import plan
from tests.support.graphs import loaded

GRAPH = ":Duck rdfs:subClassOf :Bird . :ada a :Duck ; :knows [ :name 'x' ] ."
UPDATES = [
    "INSERT DATA { :bob a :Duck ; :says 'a\\nb'@en, 01 ; :has [ :colour :red ] }",
    "DELETE DATA { :ada a :Duck }",
    "INSERT DATA { :ada a :Duck . GRAPH :other { :ada a :Duck, :Pet } }",
    "INSERT DATA { GRAPH :other { :bob a :Pet } }",
    "CREATE GRAPH :empty",
    "DELETE DATA { :bob a :Duck }",
    "DROP GRAPH :empty",
]
QUERIES = "SELECT * { ?s ?p ?o }", "SELECT ?g { GRAPH ?g {} }"


def rows(answer):
    return sorted(sorted((name, str(term)) for name, term in row.items()) for row in answer)


def seen(checkpoint):
    return [rows(Query(text, {}, checkpoint.scope).answer(checkpoint.content.opened())) for text in QUERIES]


@pytest.mark.parametrize("in_folder", [True, False])
def test_each_checkpoint_shows_its_own_moment_in_any_order(tmp_path, monkeypatch, in_folder):
    monkeypatch.setattr(checkpoints, "_FRESH", 600)
    plugin, moments = loaded(GRAPH, tmp_path / "store" if in_folder else None), []
    plugin.reason()
    with service_of(plugin).open() as service:
        service.checkpoint()
        for update in UPDATES:
            service.update(plan(update, service.prefixes), None)
            moments.append((service.checkpoint(), [rows(plugin.query(text)) for text in QUERIES]))
        assert any(own.content.added for own, _ in moments) and any(own.content.removed for own, _ in moments)
        for checkpoint, expected in [*moments, *reversed(moments)]:
            assert seen(checkpoint) == expected


def test_a_checkpoint_has_what_another_program_wrote(tmp_path):
    plugin = loaded(GRAPH, tmp_path / "store")
    with service_of(plugin).open() as service:
        before = seen(service.checkpoint())
        ox.Store(tmp_path / "store").update("INSERT DATA { <urn:a> <urn:b> <urn:c> } ; CREATE GRAPH <urn:g>")
        assert before != seen(service.checkpoint()) == [rows(Plugin(tmp_path / "store").query(q)) for q in QUERIES]
