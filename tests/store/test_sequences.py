"""Random sequences of commands, edits and interruptions, against a model made of plain sets."""

import random
from contextlib import suppress
from itertools import count

import pyoxigraph as ox
import pytest

from kpreason import InputError, Plugin, StoreError
from kpreason.store.backends import client, folder, journal
from tests.support.graphs import EX, HEADER, short, triples
from tests.support.triplestores import oxigraph

SCHEMA = ":Cat rdfs:subClassOf :Pet . :x0 :name 0 . :x1 :name 1 . :x2 :name 2 ."
QUADS = [(f":x{i}", *rest, graph) for i in range(3) for rest in (("a", ":Cat"), (":p", ":y")) for graph in ("", ":g")]


def written(quads):
    return " ".join(f"GRAPH {g} {{ {s} {p} {o} }}" if g else f"{s} {p} {o} ." for s, p, o, g in sorted(quads))


class Machine:
    """The model: the store's `quads`, what each file has `brought`, what was `inserted` otherwise, and the verdicts."""

    def __init__(self, make, place, rng, patch):
        self.make, self.place, self.rng, self.patch = make, place, rng, patch
        self.quads, self.inserted, self.verdicts = set(), set(), {}
        self.files, self.brought = {}, {name: set() for name in ("a.trig", "b.trig")}
        (place / "schema.ttl").write_text(HEADER + SCHEMA)
        self.plugin = make()
        self.plugin.load(place / "schema.ttl")
        self.plugin.reason(reasoner="rdfs")

    def some(self, most):
        return set(self.rng.sample(QUADS, self.rng.randint(1, most)))

    def load(self):
        name, replace = self.rng.choice(sorted(self.brought)), self.rng.random() < 0.6
        if name not in self.files or self.rng.random() < 0.8:
            self.files[name] = self.some(7)
            (self.place / name).write_text(HEADER + written(self.files[name]))
        yield lambda: self.plugin.load(self.place / name, replace=replace)
        earlier = self.brought[name]
        self.brought[name] = self.files[name] | (set() if replace else earlier)
        self.quads = (self.quads | self.files[name]) - (earlier - self.inserted.union(*self.brought.values()))

    def update(self):
        removed, added = self.some(3), self.some(2)
        yield lambda: self.plugin.update(f"DELETE DATA {{ {written(removed)} }} ; INSERT DATA {{ {written(added)} }}")
        self.quads, self.inserted = (self.quads - removed) | added, (self.inserted - removed) | added

    def clean_up(self):
        yield lambda: self.plugin.update("DELETE { ?x :p :y } WHERE { ?x :p :y FILTER NOT EXISTS { ?x a :Pet } }")
        removed = {(f":x{i}", ":p", ":y", "") for i in range(3) if f":x{i}" not in self.cats()}
        self.quads, self.inserted = self.quads - removed, self.inserted - removed

    def decide(self):
        x, accept = f":x{self.rng.randrange(3)}", self.rng.random() < 0.5
        if not accept and any(quad[:2] == (x, "a") for quad in self.quads):
            with pytest.raises(InputError, match="asserted or deduced"):
                self.plugin.reject(x, ":Cat")
            return
        yield lambda: (self.plugin.accept if accept else self.plugin.reject)(x, ":Cat")
        self.verdicts[x] = "a" if accept else "kp:notA"

    def export_and_reload(self):
        self.plugin.export(self.place / "all.trig")
        self.check(Plugin(), self.place / "all.trig")
        yield lambda: self.plugin.load(self.place / "all.trig", replace=True)
        self.brought["export"] = set(self.quads)
        self.check(self.plugin)
        (self.place / "all.trig").write_text("")
        self.plugin.load(self.place / "all.trig", replace=True)
        del self.brought["export"]

    def cats(self):
        return {s for s, p, _, _ in self.quads if p == "a"} | {x for x, p in self.verdicts.items() if p == "a"}

    def stored(self, plugin):
        plugin.export(self.place / "seen.nq", parts=["asserted"])
        found = {tuple(map(short, quad)) for quad in ox.parse(path=self.place / "seen.nq")}
        quads = {(s, p.replace("rdf:type", "a"), o, g.replace("DEFAULT", "")) for s, p, o, g in found}
        assert len(quads - set(QUADS)) == 4, "the schema"
        return quads & set(QUADS), triples(plugin, "kp:decisions")

    def check(self, plugin, *files):
        if files:
            plugin.load(*files)
        assert self.stored(plugin) == (self.quads, {f"{x} {p} :Cat" for x, p in self.verdicts.items()})
        pets = plugin.query(f"SELECT ?x {{ ?x a <{EX}Pet> }}")
        assert sorted(short(row["x"]) for row in pets) == sorted(self.cats())

    def interrupt(self, command):
        """Every write fails from some point on. True if the command got through all the same."""
        turn, allowed = count(), self.rng.randrange(4)

        def failing(write, error):
            def attempt(*arguments):
                if next(turn) >= allowed:
                    raise error("interrupted")
                return write(*arguments)

            return attempt

        with self.patch.context() as patch, suppress(StoreError):
            patch.setattr(folder, "LARGE_CHANGE", 0)
            patch.setattr(journal, "transact", failing(journal.transact, OSError))
            patch.setattr(client.Client, "update", failing(client.Client.update, StoreError))
            command()
            return True
        return False

    def step(self):
        actions = [self.load] * 4 + [self.update] * 2 + [self.clean_up, self.decide, self.export_and_reload]
        action, before = self.rng.choice(actions)(), self.stored(self.plugin)
        for command in action:
            if self.rng.random() > 0.3:
                command()
            elif not self.interrupt(command):
                if not self.plugin.connection.backend.is_remote:
                    assert self.stored(self.plugin) == before, "a refusal is final"
                    return
                between = self.stored(self.plugin)
                command()
                assert between in (before, self.stored(self.plugin)), "all of it or none"
        self.plugin = self.make() if self.rng.random() < 0.5 else self.plugin
        self.check(self.plugin)


def run(make, place, seed, patch, steps):
    machine = Machine(make, place, random.Random(seed), patch)
    for _ in range(steps):
        machine.step()


SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 8))]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_folder(seed, tmp_path, monkeypatch):
    run(lambda: Plugin(tmp_path / "store"), tmp_path, seed, monkeypatch, 30)


@pytest.mark.parametrize("seed", SEEDS)
def test_an_endpoint(seed, tmp_path, monkeypatch):
    with oxigraph(tmp_path / "server") as (query, update):
        run(lambda: Plugin(query, update_url=update), tmp_path, seed, monkeypatch, 20)
