"""Small synthetic graphs, each drawn anew, with the situations that real graphs have too rarely to learn from."""

import random
from dataclasses import dataclass

import numpy as np

from benchmarks.cases import Case
from kpreason.model import vocabulary as v
from kpreason.model.facts import Facts, Relation
from kpreason.model.membership import NO_HIERARCHY, Target
from kpreason.model.terms import Terms

EX = "http://example.org/"
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_SUBCLASS, _TYPE, _LABEL = f"<{v.RDFS}subClassOf>", f"<{v.RDF}type>", f"<{v.RDFS}label>"


@dataclass(frozen=True)
class Kind:
    """A sort of individual. It is drawn like class `model`, but for its `mark`."""

    cls: str | None
    model: int
    known: int
    hidden: int
    mark: tuple[str, str] | None = None


class Drawing:
    def __init__(self, seed: int) -> None:
        self.rng = rng = random.Random(seed)
        self.triples: list[tuple[str, str, str]] = []
        self.count = rng.choice((1, 1, 2, 2, 2, 3, 3, 4, 6, 9, 14))
        self.names = [self.word() for _ in range(self.count + 8)]
        self.loyalty = rng.choice((1, 1, 1, 1, 1, 0.9, 0.8, 0.6, 0.4, 0))
        self.channels = rng.choices(
            ("value", "value", "values", "word", "words", "property", "number"), k=rng.choice((1, 1, 2, 3))
        )
        self.width, self.is_regular = rng.choice((1, 1, 2, 3, 4, 12)), rng.random() < 0.4
        self.noise = [rng.choice((1, 2, 3, 4, 5, 10, 20, 10**6)) for _ in range(rng.choice((0, 0, 1, 1, 2, 3, 10)))]
        self.filler = [self.word() for _ in range(rng.choice((3, 12, 200)))]
        self.words = [[self.word() for _ in range(self.width)] for _ in self.names]
        self.naming = rng.choice(("numbers", "numbers", "batches", "kinds", "both"))
        self.stems = [rng.choice((self.word(), self.word()[0])) for _ in range(40)]
        self.says_its_name = rng.choice((0, 0, 0, 0, 0.5, 1, 1))

    def word(self) -> str:
        return "".join(self.rng.choices(_SYLLABLES, k=self.rng.choice((2, 2, 3, 4))))

    def size(self, least: int, most: int) -> int:
        return round(least * (most / least) ** self.rng.random())

    def kinds(self) -> list[Kind]:
        """The classes with examples, and then maybe strangers: of their own sort, or a known sort but for one thing."""
        rng, known, hidden = self.rng, self.size(2, 200), self.size(1, 100)
        uneven = rng.choice((0, 0, 1))
        found = [
            Kind(
                name,
                c,
                max(round(known * rng.lognormvariate(0, uneven)), 1),
                round(hidden * rng.lognormvariate(0, uneven)),
            )
            for c, name in enumerate(self.names[: self.count])
        ]
        if self.count == 1 and not self.loyalty:  # nothing tells the members apart, and nobody else is one
            return [Kind(found[0].cls, 0, found[0].known, 0), Kind(None, 0, 0, self.size(5, 100))]
        if rng.random() < 0.1:  # some classes are complete
            found = [Kind(own.cls, own.model, own.known, own.hidden * (rng.random() < 0.4)) for own in found]
        for extra in range(rng.choice((0, 0, 1, 1, 2)) or (self.count == 1 and rng.random() < 0.8)):
            how, model = rng.choice(("own", "own", "value", "property", "word", "name")), rng.randrange(self.count)
            model = self.count + extra if how == "own" else model
            mark = None if how == "own" else (how, self.word())
            found.append(Kind(self.names[self.count + extra], model, 0, self.size(3, 4 * max(hidden, 10)), mark))
        return found

    def describe(self, x: str, kind: Kind, number: int) -> None:
        rng, text, (how, mark) = self.rng, [], kind.mark or ("", "")

        def pick(size: int) -> int:
            return number % size if self.is_regular else rng.randrange(size)

        for place, channel in enumerate(self.channels):
            for _ in range(3 if channel.endswith("s") else 1):
                c = kind.model if rng.random() < self.loyalty else rng.randrange(self.count + (self.count == 1))
                if channel.startswith("word"):
                    text.append(rng.choice(self.words[c]))
                elif channel == "number":
                    self.add(x, f"p{place}", f'"{c + rng.gauss(0, 0.25):.2f}"^^<{v.XSD}decimal>')
                else:
                    own = f"{c}" * (channel == "property")
                    self.add(x, f"p{place}x{own}", f"v{place}x{c * (not own)}x{pick(self.width)}")
        for place, size in enumerate(self.noise):
            self.add(
                x, f"q{place}", mark if (how, place) == ("value", 0) else f"w{place}x{pick(size) if size < 99 else x}"
            )
        if how == "property" or (how == "value" and not self.noise):
            self.add(x, mark, f"u{pick(3)}")
        if text or how == "word":
            text = text[: -1 if how == "word" and len(text) > 1 else None] + [mark] * (how == "word")
            self.add(x, "note", '"' + " ".join([*text, *rng.choices(self.filler, k=len(self.filler) % 7)]) + '"')
        if self.says_its_name:
            name = kind.cls if kind.cls and rng.random() < self.says_its_name else self.word()
            self.add(x, _LABEL, f'"{self.filler[0]} {name}{self.filler[1][:1]} {number}"')

    def add(self, *triple: str) -> None:
        s, p, o = (term if term[0] in '<"' else f"<{EX}{term}>" for term in triple)
        self.triples.append((s, p, o))

    def name(self, kind: Kind, place: int, is_known: bool, number: int) -> str:
        stems = {
            "numbers": self.stems[0],
            "batches": self.stems[is_known],
            "kinds": self.stems[place],
            "both": self.stems[place] if is_known else "new" + self.stems[place],
        }
        mark = kind.mark[1].title() if kind.mark and kind.mark[0] == "name" else ""
        return f"{stems[self.naming]}{mark}{number}"


def synthetic(seed: int) -> Case:
    drawing = Drawing(seed)
    rng, kinds, add = drawing.rng, drawing.kinds(), drawing.add
    is_subject, has_parent, has_source = rng.random() < 0.25, rng.random() < 0.6, rng.random() < 0.12
    is_broad, several = has_parent and rng.random() < 0.7, rng.choice((0, 0, 0, 0, 0, 0, 1, 2))
    error, missing, is_final = rng.choice((0, 0, 0, 0, 0.1)), rng.choice((0, 0.02, 0.1)), rng.random() < 0.7
    predicate = "about" if is_subject else _TYPE
    numbers = iter(rng.sample(range(10_000, 99_999), 30_000) if rng.random() < 0.5 else range(30_000))
    truth, known = [], []
    for place, kind in enumerate(kinds):
        if kind.cls and has_parent and (kind.known or rng.random() < 0.7):
            add(kind.cls, _SUBCLASS, "Top")
        for i in range(kind.known + kind.hidden):
            x, is_known = drawing.name(kind, place, i < kind.known, next(numbers)), i < kind.known
            drawing.describe(x, kind, i)
            own = [f"{kind.cls}{'ABC'[:n]}" for n in range(several + 1)] if kind.cls else []
            truth += [(x, cls) for cls in own]
            if has_source and kind.cls:
                add(x, "site", "north" if is_known else "south")
            if is_known:
                label = rng.choice(drawing.names[: drawing.count]) if rng.random() < error else own[0]
                known += [(x, cls) for cls in (label, *own[1:]) if not several or rng.random() >= missing]
            elif is_broad and (not is_subject or (not kind.known) == is_final):
                known.append((x, "Top"))
    for place in range(rng.choice((0, 0, 0, 1, 2))):  # other kinds of thing: typed, or only linked to
        other = Kind(f"Other{place}", drawing.count + 4 + place, 0, 0)
        for i in range(drawing.size(2, 100)):
            x = f"{rng.choice(drawing.names)}_{next(numbers)}"
            if place or is_subject:
                add(rng.choice(truth)[0], "seeAlso", x)
                add(x, "seeAlso", rng.choice(truth)[0]) if i == 0 else None
            else:
                drawing.describe(x, other, i)
                known.append((x, other.cls))
    terms = Terms()

    def pairs(found: list[tuple[str, str]]) -> Relation:
        return Relation.of(*terms.of_values(EX + name for pair in found for name in pair).reshape(-1, 2).T)

    add("x", predicate, "x")
    ids = terms.encode(term for triple in drawing.triples for term in triple).reshape(-1, 3)
    target = Target(int(ids[-1, 1]), v.SUBCLASS_OF if has_parent else NO_HIERARCHY, False) if is_subject else Target()
    stated, true = pairs(known), pairs(truth) | pairs([pair for pair in known if pair[1].startswith(("Top", "Other"))])
    true |= pairs([(x, "Top") for x, _ in truth if has_parent and not is_subject])
    return Case(
        f"synthetic{seed % 5}",
        terms,
        Facts.of(*ids[:-1].T),
        target,
        np.unique(true.columns[1]),
        true,
        stated,
        situation="synthetic",
    )
