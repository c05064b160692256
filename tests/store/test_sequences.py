"""Random sequences of commands, edits and interruptions, against a model made of plain sets.

The store completes rdf:type and :likes, which share their values. A folder is by turns left alone, watched and served.
"""

import random
from collections import Counter
from contextlib import ExitStack, suppress
from itertools import count

import pyoxigraph as ox
import pytest

from kpreason import InputError, Plugin, StoreError
from kpreason.store.backends import client, folder, journal
from tests.support.graphs import EX, HEADER, NAMES, exported, short, triples, verdicts
from tests.support.processes import serving
from tests.support.triplestores import oxigraph

SCHEMA = ":Cat rdfs:subClassOf :Pet . :x0 :name 0 . :x1 :name 1 . :x2 :name 2 . :x3 :name 3 ." + "".join(
    f":e{i} a {kind} ; :likes {kind} ; :p {place} ; :name {i % 5} ."
    for i, (kind, place) in enumerate([(":Cat", ":y"), (":Dog", ":z")] * 10)
)
SAID = (("a", ":Cat"), (":likes", ":Cat"), (":p", ":y"))
QUADS = [(f":x{i}", *rest, graph) for i in range(3) for rest in SAID for graph in ("", ":g")]
PROPERTIES = {"a": NAMES["rdf"] + "type", ":likes": EX + "likes"}
FILES = ("a.trig", "b.trig")


def written(quads):
    """A blank node is ("_:", file, age) in the model. Two files may have nodes that look the same."""
    lines = [f"[] :age {s[2]} ; :at :y ." for s, *_ in quads if isinstance(s, tuple)]
    lines += [f"GRAPH {g} {{ {s} {p} {o} }}" if g else f"{s} {p} {o} ." for s, p, o, g in quads if isinstance(s, str)]
    return " ".join(sorted(lines))


def looks(x):
    return x if isinstance(x, str) else f"[{x[2]}]"


def predictions(plugin):
    return sorted((p.individual, p.property, p.cls, p.confidence) for p in plugin.predictions(all_classes=True))


def materialized(plugin):
    plugin.materialize(reasoner="rdfs", min_confidence=0.01)
    plugin.predict(property=EX + "likes")
    return plugin


class Machine:
    """The model: the store's `quads`, what each file has `brought`, what was `inserted` otherwise, and the verdicts."""

    def __init__(self, make, place, rng, patch):
        self.make, self.place, self.rng, self.patch = make, place, rng, patch
        self.quads, self.inserted, self.verdicts = set(), set(), {}
        self.files, self.brought = {}, {name: set() for name in FILES}
        self.running, self.watcher, self.server, self.numbers = ExitStack(), None, None, count()
        self.compared = set()  # the properties whose predictions have been
        (place / "data").mkdir()
        (place / "schema.ttl").write_text(HEADER + SCHEMA)
        self.plugin = make()
        self.plugin.load(place / "schema.ttl")
        materialized(self.plugin)

    def some(self, most):
        return set(self.rng.sample(QUADS, self.rng.randint(1, most)))

    def edit(self, name):
        blanks = {(("_:", name, age), ":at", ":y", "") for age in self.rng.sample(range(3), self.rng.randrange(3))}
        self.files[name] = self.some(9) | blanks
        (self.place / "draft").write_text(HEADER + written(self.files[name]))
        (self.place / "draft").replace(self.place / "data" / name)

    def taken(self, name, *, replace, is_followed=False):
        earlier, now = self.brought[name], self.files.get(name, set())
        self.brought[name] = now | (set() if replace else earlier)
        self.quads |= now - earlier if is_followed else now
        self.quads -= earlier - self.inserted.union(*self.brought.values())
        nodes = {quad[0] for quad in self.quads}
        self.verdicts = {key: v for key, v in self.verdicts.items() if isinstance(key[0], str) or key[0] in nodes}

    def load(self):
        name, replace = self.rng.choice(FILES), self.rng.random() < 0.6
        if self.watcher or self.server:
            if name in self.files and self.rng.random() < 0.2:
                (self.place / "data" / name).unlink()
                del self.files[name]
            else:
                self.edit(name)
            self.taken(name, replace=True, is_followed=True)
            return
        if name not in self.files or self.rng.random() < 0.8:
            self.edit(name)
        yield lambda: self.plugin.load(self.place / "data" / name, replace=replace)
        self.taken(name, replace=replace)

    def send(self, update):
        if self.server:
            self.server.post("sparql", data={"update": update}).raise_for_status()
        else:
            self.plugin.update(update)

    def update(self):
        removed, added = self.some(4), self.some(2)
        yield lambda: self.send(f"DELETE DATA {{ {written(removed)} }} ; INSERT DATA {{ {written(added)} }}")
        self.quads, self.inserted = (self.quads - removed) | added, (self.inserted - removed) | added

    def clean_up(self):
        where = "VALUES ?x { :x0 :x1 :x2 } ?x :p :y FILTER NOT EXISTS { ?x a :Pet }"
        yield lambda: self.send(f"DELETE {{ ?x :p :y }} WHERE {{ {where} }}")
        removed = {(f":x{i}", ":p", ":y", "") for i in range(3) if f":x{i}" not in self.having("a")}
        self.quads, self.inserted = self.quads - removed, self.inserted - removed

    def give(self, verdict, x, p):
        if not self.server:
            getattr(self.plugin, verdict)(x, ":Cat", property=PROPERTIES[p])
            return
        action = {"key": f"k{next(self.numbers)}", "author": "me", "seen": 10**6, "verdict": verdict}
        triple = {"individuals": [x.replace(":x", EX + "x")], "property": PROPERTIES[p], "classes": [EX + "Cat"]}
        (answer,) = self.server.post("api/actions", json=[action | triple]).json()
        if "error" in answer:
            raise InputError(answer["error"])

    def decide(self):
        nodes = sorted(quad[0] for quad in self.quads if isinstance(quad[0], tuple))
        alone = [node for node in nodes if Counter(map(looks, nodes))[looks(node)] == 1]
        x, p = self.rng.choice([":x0", ":x1", ":x2", *alone]), self.rng.choice(sorted(PROPERTIES))
        name = x if isinstance(x, str) else str(self.plugin.query(f"SELECT ?x {{ ?x :age {x[2]} }}").rows[0]["x"])
        verdict, is_stated = self.rng.choice(["accept", "reject", "remove"]), any(q[:2] == (x, p) for q in self.quads)
        was_removed = self.verdicts.get((x, p)) == "removed"
        if (verdict, is_stated) == ("remove", False) or (verdict == "reject" and is_stated and not was_removed):
            with pytest.raises(InputError, match=r"asserted or deduced|not asserted"):
                self.give(verdict, name, p)
            return
        yield lambda: self.give(verdict, name, p)
        standing = {"accept": "accepted", "reject": "removed" if was_removed else "rejected", "remove": "removed"}
        self.verdicts[x, p] = standing[verdict]

    def export_and_reload(self):
        self.plugin.export(self.place / "all.trig")
        self.check(Plugin(), self.place / "all.trig")
        yield lambda: self.plugin.load(self.place / "all.trig", replace=True)
        self.check(self.plugin)
        (self.place / "all.trig").write_text("")
        self.plugin.load(self.place / "all.trig", replace=True)

    def back_up(self):
        self.plugin.backup(copy := self.place / f"backup{next(self.numbers)}")
        self.check(Plugin(copy))
        assert Plugin(copy).history() == self.plugin.history()
        yield from ()

    def predict(self):
        yield lambda: self.plugin.materialize()
        self.check_predictions()

    def restart(self, mode=None):
        if self.server:
            self.server.process.kill()
        self.running.close()
        self.watcher = self.server = None
        if mode == "watch":
            self.watcher = self.running.enter_context(self.plugin.watch(self.place / "data"))
        elif mode == "serve":
            self.server = self.running.enter_context(serving(self.place / "store", self.place / "data"))
        for name in FILES if mode else ():
            self.taken(name, replace=True, is_followed=True)

    def wait(self):
        if self.watcher or self.server:
            assert self.watcher.wait() if self.watcher else self.server.get("health?wait=true").is_success
            self.check_predictions()

    def having(self, p):
        stated = {s for s, q, _, _ in self.quads if q == p and self.verdicts.get((s, p)) != "removed"}
        return stated | {x for (x, q), verdict in self.verdicts.items() if (q, verdict) == (p, "accepted")}

    def stored(self, plugin):
        whole = (tuple(map(short, quad)) for quad in ox.parse(exported(plugin, "nquads"), ox.RdfFormat.N_QUADS))
        found = {quad for quad in whole if not quad[3].startswith("kp:")}
        ages = {s: f"[{o[1]}]" for s, p, o, _ in found if p == ":age"}
        quads = [(ages.get(s, s), p.replace("rdf:type", "a"), o, g.replace("DEFAULT", "")) for s, p, o, g in found]
        assert sum(p == ":name" or s.startswith((":e", ":Cat")) for s, p, _, _ in quads) == 85, "the schema"
        decided = (verdict.split() for verdict in verdicts(plugin))
        return (
            Counter(quad for quad in quads if quad in QUADS or quad[1] == ":at"),
            Counter((verdict, ages.get(x, x), p, o) for verdict, x, p, o in decided),
        )

    def check(self, plugin, *files):
        if files:
            plugin.load(*files)
        quads, decided = self.stored(plugin)
        assert quads == Counter((looks(s), *rest) for s, *rest in self.quads)
        assert decided == Counter((verdict, looks(x), p, ":Cat") for (x, p), verdict in self.verdicts.items())
        for p, pattern in (("a", f"a <{EX}Pet>"), (":likes", f"<{EX}likes> <{EX}Cat>")):
            found = [short(row["x"]) for row in plugin.query(f"SELECT ?x {{ ?x {pattern} }}")]
            assert sorted(x[:2] if x[0] == "_" else x for x in found if x[1] != "e") == sorted(
                x if isinstance(x, str) else "_:" for x in self.having(p)
            )

    def check_predictions(self):
        """Exactly a rebuild's, from the asserted triples and the verdicts alone."""
        assert not self.plugin.status().stale
        derived = tuple(f"<{NAMES['kp']}{graph}> ." for graph in ("inferred", "predicted", "meta"))
        lines = exported(self.plugin, "nquads").splitlines()
        (self.place / "plain.nq").write_text("\n".join(line for line in reversed(lines) if not line.endswith(derived)))
        (rebuilt := Plugin()).load(self.place / "plain.nq")
        assert predictions(self.plugin) == predictions(materialized(rebuilt))
        assert triples(self.plugin, "kp:inferred") == triples(rebuilt, "kp:inferred")
        self.compared |= {p for _, p, _, _ in predictions(rebuilt)}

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
        actions = [self.load] * 4 + [self.update] * 2 + [self.decide] * 4 + [self.clean_up, self.back_up]
        is_alone = not (self.watcher or self.server)
        actions += [self.export_and_reload, self.predict] * is_alone
        action, before = self.rng.choice(actions)(), self.stored(self.plugin)
        print(action.__name__)  # shown if the test fails
        for command in action:
            if not is_alone or self.rng.random() > 0.3:
                command()
            elif not self.interrupt(command):
                if not self.plugin.connection.snapshot.place.is_remote:
                    assert self.stored(self.plugin) == before, "a refusal is final"
                    return
                between = self.stored(self.plugin)
                command()
                assert between in (before, self.stored(self.plugin)), "all of it or none"
        if self.server and self.rng.random() < 0.2:  # before it has had the time to write
            self.restart("serve")
        self.wait()
        self.plugin = self.make() if is_alone and self.rng.random() < 0.5 else self.plugin
        self.check(self.plugin)


def run(make, place, seed, patch, modes):
    machine = Machine(make, place, random.Random(seed), patch)
    with machine.running:
        for mode, steps in modes:
            machine.restart(mode)
            machine.wait()
            for _ in range(steps):
                machine.step()
    assert machine.compared == set(PROPERTIES.values())


SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 8))]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_folder(seed, tmp_path, monkeypatch):
    modes = [(None, 16), ("watch", 6), ("serve", 8), (None, 4)]
    run(lambda: Plugin(tmp_path / "store"), tmp_path, seed, monkeypatch, modes)


@pytest.mark.parametrize("seed", SEEDS)
def test_an_endpoint(seed, tmp_path, monkeypatch):
    with oxigraph(tmp_path / "server") as (query, update):
        run(lambda: Plugin(query, update_url=update), tmp_path, seed, monkeypatch, [(None, 14), ("watch", 3)])
