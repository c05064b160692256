"""Small synthetic graphs, each drawn anew, with the situations that real graphs have too rarely to learn from."""

import random
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.cases import Case
from kpreason.model import vocabulary as v
from kpreason.model.arrays import NONE
from kpreason.model.facts import Facts, Relation
from kpreason.model.membership import NO_HIERARCHY, Target
from kpreason.model.terms import Terms

EX = "http://example.org/"
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in ("a", "e", "i", "o", "u", "an", "er")]
_OF_RDFS = {name: f"<{v.RDFS}{name}>" for name in ("subClassOf", "label")}
Pairs = list[tuple[str, str]]
_CHANNELS = ("value", "value", "value", "values", "values", "word", "words", "property", "number", "links")


@dataclass(frozen=True)
class Kind:
    """A sort of individual. It is drawn like class `model`, but for its `mark`."""

    cls: str
    model: int
    known: int
    hidden: int
    mark: tuple[str, str] = ("", "")


@dataclass(frozen=True)
class Individual:
    name: str
    kind: Kind
    number: int
    """Within its kind."""
    size: int
    """How many values it has, where it has several."""

    @property
    def is_known(self) -> bool:
        return self.number < self.kind.known


class Drawing:
    """The laws of one graph. A value is one of the individual's own class with the probability `loyalty`."""

    def __init__(self, seed: int) -> None:
        self.rng = rng = random.Random(seed)
        self.triples: list[tuple[str, ...]] = []
        self.count = rng.choice((1, 1, 1, 2, 2, 2, 2, 3, 3, 4, 4, 6, 9, 14))
        self.names = [self.word() for _ in range(self.count + 8)]
        self.loyalty = rng.choice((1, 1, 1, 1, 1, 0.9, 0.8, 0.7, 0.6, 0.5, 0.3, 0))
        self.channels = rng.choices(_CHANNELS, k=rng.choice((1, 1, 1, 2, 2, 3)))
        self.width, self.is_regular = rng.choice((1, 1, 2, 3, 4, 4, 12, 30)), rng.random() < 0.4
        self.noise = [rng.choice((1, 2, 3, 4, 5, 10, 20, 10**6)) for _ in range(rng.choice((0, 0, 0, 1, 1, 2, 3, 10)))]
        self.filler = [self.word() for _ in range(rng.choice((3, 12, 12, 200)))]
        self.words = [[self.word() for _ in range(self.width)] for _ in self.names]
        self.naming = rng.choice(("numbers", "numbers", "numbers", "batches", "batches", "kinds", "both"))
        self.stems = [rng.choice((self.word(), self.word()[0])) for _ in range(40)]
        self.says_its_name, self.ending = rng.choice((0, 0, 0, 0, 0.5, 1, 1)), rng.choice(("", "s", "en"))
        self.source = rng.choice(("value", "words", "property")) if self.chance(0.12) else ""
        self.oddity = rng.choice((0, 0, 0, 0.01, 0.1))

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def word(self) -> str:
        return "".join(self.rng.choices(_SYLLABLES, k=self.rng.choice((1, 2, 2, 2, 2, 3, 3)))) + self.rng.choice("ktlm")

    def size(self, least: int, most: int) -> int:
        return round(least * (most / least) ** self.rng.random())

    def add(self, *triple: str) -> None:
        self.triples.append(tuple(term if term[0] in '<"' else _OF_RDFS.get(term, f"<{EX}{term}>") for term in triple))

    def kinds(self) -> list[Kind]:
        """The classes with examples, and then maybe strangers: of their own sort, or a known sort but for one thing."""
        rng, most = self.rng, 1200 // self.count if self.chance(0.3) else 80
        known, hidden, uneven = self.size(2, most), self.size(1, most), rng.choice((0, 0, 0, 1))
        sizes = [(rng.lognormvariate(0, uneven), rng.lognormvariate(0, uneven)) for _ in range(self.count)]
        found = [Kind(self.names[c], c, max(round(known * a), 1), round(hidden * b)) for c, (a, b) in enumerate(sizes)]
        if self.count == 1 and not self.loyalty:  # nothing tells the members apart, and nobody else is one
            return [replace(found[0], hidden=0), Kind(self.names[1], 0, 0, self.size(5, 100))]
        if self.chance(0.15):  # some classes are complete
            found[1:] = [replace(own, hidden=own.hidden * self.chance(0.3)) for own in found[1:]]
        for extra in range(rng.choice((0, 0, 0, 1, 1, 2)) or (self.count == 1 and self.chance(0.9))):
            how = rng.choice(("own", "own", "own", "value", "property", "instead", "word", "name"))
            model = self.count + extra if how == "own" else rng.randrange(self.count)
            size = self.size(5, 5 * max(hidden, 10)) if most < 100 else self.size(5, most)
            found.append(Kind(self.names[self.count + extra], model, 0, size, (how, self.word())))
        return found

    def individuals(self, kinds: list[Kind]) -> list[Individual]:
        """Those with a class may have more facts than the others, as where curators began with what matters most."""
        rng, found = self.rng, []
        numbers = iter(rng.sample(range(10_000, 99_999), 50_000) if self.chance(0.5) else range(50_000))
        sizes = rng.choice(((3, 3), (3, 3), (3, 3), (2, 2), (6, 6), (2, 8), (1, 4), (4, 2)))
        for place, kind in enumerate(kinds):
            for number in range(kind.known + kind.hidden):
                is_known = number < kind.known
                stem = self.stems[{"numbers": 0, "batches": is_known}.get(self.naming, place)]
                stem = "new" * (self.naming == "both" and not is_known) + stem
                stem += kind.mark[1].title() * (kind.mark[0] == "name")
                found.append(Individual(f"{stem}{next(numbers)}", kind, number, sizes[is_known]))
        return found

    def describe(self, x: Individual, by_model: dict[int, list[str]]) -> None:
        rng, text, (how, mark) = self.rng, [], x.kind.mark

        def pick(size: int) -> int:
            return x.number % size if self.is_regular and x.size == 3 else rng.randrange(size)

        for place, channel in enumerate(self.channels):
            p = mark if (how, place) == ("instead", 0) else f"p{place}"
            for _ in range(x.size if channel.endswith("s") else 1):
                c = x.kind.model if self.chance(self.loyalty) else rng.randrange(self.count + (self.count == 1))
                if channel.startswith("word"):
                    text.append(mark if (how, place) == ("instead", 0) else rng.choice(self.words[c]))
                elif channel == "number":
                    self.add(x.name, p, f'"{c + rng.gauss(0, 0.25):.2f}"^^<{v.XSD}decimal>')
                elif channel == "links":
                    self.add(x.name, p, rng.choice(by_model.get(c) or by_model[0]))
                elif channel == "property":
                    self.add(x.name, f"{p}x{c}", f"v{place}x{pick(self.width)}")
                else:
                    self.add(
                        x.name,
                        p,
                        f"v{place}x{c}x{pick(self.width) if channel == 'value' else rng.randrange(self.width)}",
                    )
        for place, size in enumerate(self.noise):
            # Where each example has a value of its own, the others may well come in batches.
            value = f"w{place}x{pick(size) if size < 99 else pick(5) if self.is_regular and not x.is_known else x.name}"
            self.add(x.name, f"q{place}", mark if (how, place) == ("value", 0) else value)
        if how == "property" or (how == "value" and not self.noise):
            self.add(x.name, mark, f"u{pick(3)}")
        if self.chance(self.oddity) or (self.oddity and x.number == x.kind.known):  # a rare fact makes no stranger
            self.add(x.name, rng.choice(("remark", self.word())), self.word())
        site = "north" if x.is_known else "south"
        if self.source:
            self.add(x.name, "site", site)
            if self.source == "property" and not x.is_known:
                self.add(x.name, "meter", f"m{x.name}")
        if how == "word":
            text = [*text[: max(len(text) - 1, 1)], mark]
        text += [site, site[0] * (x.kind.model + 2)] * (self.source == "words")
        if text:
            self.add(x.name, "note", '"' + " ".join([*text, *rng.choices(self.filler, k=len(self.filler) % 7)]) + '"')
        if self.says_its_name:
            name = x.kind.cls + self.ending if self.chance(self.says_its_name) else self.word()
            self.add(x.name, "label", f'"{self.filler[0]} {name} {x.number}"')

    def vocabulary(self, kinds: list[Kind]) -> None:
        """With classes that nobody has, and whose names may be like those of others."""
        rng = self.rng
        declared = [kind.cls for kind in kinds if kind.known or self.chance(0.6)]
        for _ in range(rng.choice((0, 0, 1, 2, 6))):
            declared.append(rng.choice(("", "", rng.choice(kinds).cls, self.filler[0])) + self.word().title())
        for cls in declared:
            self.add(cls, "subClassOf", "Top")


def synthetic(seed: int) -> Case:
    drawing = Drawing(seed)
    rng, kinds, add, chance = drawing.rng, drawing.kinds(), drawing.add, drawing.chance
    is_subject, has_parent = chance(0.25), chance(0.65)
    is_broad, several = has_parent and chance(0.7), rng.choice((0, 0, 0, 0, 0, 0, 0, 0, 1, 2))
    error, missing = rng.choice((0, 0, 0, 0, 0, 0.03, 0.1)), rng.choice((0, 0.02, 0.1))
    # A broad subject is the final answer for strangers, or stands where a narrower one is missing, or both.
    broad_for = rng.choice(((True,), (True,), (False,), (True, False))) if is_subject else (True, False)
    if has_parent:
        drawing.vocabulary(kinds)
    if is_subject and is_broad and True in broad_for and drawing.width > 1 and chance(0.5):
        model = drawing.count + 3
        drawing.words[model] = [drawing.word() for _ in range(drawing.size(5, 40))]
        kinds.append(Kind(drawing.names[model], model, 0, drawing.size(20, 100)))
    individuals, truth, known = drawing.individuals(kinds), [], []
    by_model = {kind.model: [x.name for x in individuals if x.kind.model == kind.model] for kind in kinds}
    for x in individuals:
        drawing.describe(x, by_model)
        own = [x.kind.cls + "ABC"[:n] for n in range(several + 1)]
        truth += [(x.name, cls) for cls in own + ["Top"] * has_parent]
        if x.is_known:
            label = rng.choice(drawing.names[: drawing.count]) if chance(error) else own[0]
            known += [(x.name, cls) for cls in (label, *own[1:]) if not several or not chance(missing)]
        elif is_broad and (not x.kind.known) in broad_for and (not is_subject or x.kind.known or x.number % 8):
            known.append((x.name, "Top"))
    for place in range(rng.choice((0, 0, 0, 1, 2))):  # other kinds of thing: typed, or only linked to
        other = Kind(f"Other{place}", drawing.count + 4 + place, 100, 0)
        for number in range(drawing.size(1, 100)):
            name = f"{rng.choice(drawing.names)}_{number}"
            if place or is_subject:
                add(rng.choice(individuals).name, "seeAlso", name)
                add(name, "seeAlso", rng.choice(individuals).name) if number == 0 else None
            else:
                drawing.describe(Individual(name, other, number, 3), by_model)
                known.append((name, other.cls))
                truth.append((name, other.cls))
    return case_of(drawing, truth, known, is_subject=is_subject, has_parent=has_parent)


def pairs_of(names: Pairs, terms: Terms) -> Relation:
    if not names:
        return Relation(NONE)
    return Relation.of(*terms.of_values(EX + name for pair in names for name in pair).reshape(-1, 2).T)


def case_of(drawing: Drawing, truth: Pairs, known: Pairs, *, is_subject: bool, has_parent: bool) -> Case:
    drawing.add("x", "about", "x")
    terms = Terms()
    ids = terms.encode(term for triple in drawing.triples for term in triple).reshape(-1, 3)
    target = Target(int(ids[-1, 1]), v.SUBCLASS_OF if has_parent else NO_HIERARCHY, False) if is_subject else Target()
    facts, true = Facts.of(*ids[:-1].T), pairs_of(truth, terms)
    classes = np.unique(true.columns[1])
    return Case("synthetic", terms, facts, target, classes, true, pairs_of(known, terms), situation="synthetic")
