"""Whatever happens to a watched store, it ends as a rebuild would."""

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule

from tests.support.graphs import communities, loaded, run, scores, triples
from tests.support.ontologies import DATA, PLAIN_AXIOMS, statement

RESTRICTIONS = """
:R0 owl:onProperty :p0 ; owl:someValuesFrom :C0 . :R1 owl:onProperty :p1 ; owl:hasValue :x0 .
:R2 owl:onProperty :p2 ; owl:allValuesFrom :C3 . :R3 owl:intersectionOf (:C3 :C4) .
:p2 owl:propertyChainAxiom (:p0 :p1) .
"""
TEMPLATES = [*DATA, *DATA, *PLAIN_AXIOMS, ":R0 rdfs:subClassOf {C}", "{C} owl:equivalentClass :R1", "{x} a :R2"]
BASE, HIDDEN = communities(240)


class Watched(RuleBasedStateMachine):
    fixed, start, method = RESTRICTIONS, (), "svm"

    def __init__(self):
        super().__init__()
        self.lines = set(self.start)
        self.plugin = loaded(self.fixed + "\n".join(self.lines))
        self.plugin.materialize(min_confidence=0.01, method=self.method)
        self.watcher = self.plugin.watch()

    def insert(self, lines):
        self.lines |= set(lines)
        self.plugin.update(f"INSERT DATA {{ {' '.join(lines)} }}")
        self.watcher.wait()

    @precondition(lambda self: self.lines)
    @rule(place=st.integers(0, 10_000))
    def delete(self, place):
        self.lines.remove(line := sorted(self.lines)[place % len(self.lines)])
        self.plugin.update(f"DELETE DATA {{ {line} }}")
        self.watcher.wait()

    def teardown(self):
        self.watcher.stop()
        rebuilt = loaded(self.fixed + "\n".join(self.lines))
        rebuilt.materialize(min_confidence=0.01, method=self.method)
        ours, theirs = ({t for t in triples(p, "kp:inferred") if "_:" not in t} for p in (self.plugin, rebuilt))
        assert ours == theirs
        assert scores(self.plugin) == scores(rebuilt)


class Deductions(Watched):
    @rule(lines=st.lists(statement(TEMPLATES), min_size=1, max_size=5))
    def add(self, lines):
        self.insert(lines)


class Predictions(Watched):
    fixed, start, method = "", BASE.splitlines(), "auto"
    individuals, three = st.sampled_from([*sorted(HIDDEN), ":new1", ":new2"]), st.integers(0, 2)

    @rule(x=individuals, cls=three, club=three)
    def link(self, x, cls, club):
        self.insert([f"{x} :in :club{cls}x{club} ."])

    @rule(x=st.sampled_from(sorted(HIDDEN)))
    def label(self, x):
        self.insert([f"{x} a {HIDDEN[x]} ."])

    @rule(x=individuals, cls=three, of_schema=st.booleans())
    def axiom(self, x, cls, of_schema):
        self.insert([f":C{cls} rdfs:subClassOf :Top ." if of_schema else f"{x} owl:sameAs {x}alias ."])


TestDeductions, TestPredictions = Deductions.TestCase, Predictions.TestCase
TestDeductions.settings = settings(max_examples=20, stateful_step_count=12)
TestPredictions.settings = settings(max_examples=8, stateful_step_count=8, phases=[Phase.generate])


def test_a_change_three_links_away_gives_what_a_rebuild_gives():
    chains = [f":a{i} :owner :b{i * 7 % 120} . :b{i * 7 % 120} :in :c{i * 11 % 120} ." for i in range(120)]
    regions = [f":c{i * 11 % 120} :region :r{i % 2} ." for i in range(120)]
    text = " ".join([*chains, *(f":a{i} a :C{i % 2} ." for i in range(90))])
    plugin, moved = loaded(text + " ".join(regions)), regions[100].replace(":r0", ":r1")
    plugin.materialize(min_confidence=0.01)
    before = scores(plugin)
    with plugin.watch() as watcher:
        for update in (
            "INSERT DATA { :far :near :away }",
            f"DELETE DATA {{ {regions[100]} }} ; INSERT DATA {{ {moved} }}",
        ):
            plugin.update(update)
            watcher.wait()
    assert (
        before
        != scores(plugin)
        == scores(run(f"{text} {' '.join(regions).replace(regions[100], moved)} :far :near :away ."))
    )


def test_a_new_label_reaches_those_who_share_a_link_with_it():
    plugin = loaded(BASE + " ".join(f":m{i} :in :newclub ." for i in range(12)))
    plugin.materialize(min_confidence=0.01)
    before = scores(plugin)
    with plugin.watch() as watcher:
        plugin.update(f"INSERT DATA {{ {' '.join(f':m{i} a :C1 .' for i in range(8))} }}")
        watcher.wait()
    assert before.get((":m11", ":C1"), 0) < 0.5 < scores(plugin)[":m11", ":C1"]
