"""Small synthetic graphs with plain evidence and one complication each, where a curator would have no doubt."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from benchmarks.cases import Case
from benchmarks.synthetic_cases import Drawing, case_of, pairs_of


@dataclass
class Thing:
    stem: str
    cls: str
    """"" if it is of no class that the graph names."""
    facts: list[tuple[str, str]]
    stated: list[str] = field(default_factory=list)
    is_rejected: bool = False


class Sketch:
    """Examples and candidates that are alike. Each public method changes one thing about them."""

    def __init__(self, seed: int) -> None:
        self.drawing = drawing = Drawing(seed)
        self.rng, self.chance, self.size = rng, chance, size = drawing.rng, drawing.chance, drawing.size
        self.classes = drawing.names[: rng.choice((1, 2, 2, 2, 2, 3, 3, 4))] if chance(0.9) else drawing.names
        self.widths = [rng.choice((1, 1, 1, 2, 3)) for _ in range(rng.choice((1, 1, 2)))]
        self.noise = [rng.choice((1, 2, 3, 5, 9, 20)) for _ in range(rng.choice((0, 0, 1, 1, 2)))]
        self.is_text, self.is_subject, self.has_parent = chance(0.4), chance(0.12), chance(0.5)
        self.is_broad, self.padding = self.has_parent and chance(0.8), rng.choice((0, 0, 2, 6))
        stems, by_class = drawing.stems, chance(0.3)
        self.new = rng.choice((stems[0], stems[0], stems[1], "new" + stems[0]))
        known, hidden = size(3, 500 // len(self.classes)), rng.choice((1, size(1, 10), size(5, 60), size(10, 200)))
        self.examples, self.candidates, self.strangers = [], [], []
        for c in range(len(self.classes)):
            ending = stems[2 + c] * by_class
            self.examples += [self._thing(stems[0] + ending, c, i, is_known=True) for i in range(known)]
            self.candidates += [self._thing(self.new + ending, c, i) for i in range(hidden)]
        if chance(0.3):  # all that is missing is of one class
            self.candidates = self.candidates[:hidden]
        if len(self.classes) == 1:
            stem = rng.choice((self.new, stems[3]))
            self.strangers += [replace(self._thing(stem, 1, i), cls="") for i in range(size(3, 100))]

    def _thing(self, stem: str, c: int, number: int, *, is_known: bool = False) -> Thing:
        def pick(size: int) -> int:
            return number % size if self.drawing.is_regular else self.rng.randrange(size)

        cls, words = self.drawing.names[c], self.drawing.words[c]
        facts = [(f"p{place}", f"v{place}x{c}x{pick(width)}") for place, width in enumerate(self.widths)]
        if self.is_text:
            told = [words[(pick(self.widths[0]) + i) % len(words)] for i in range(len(self.widths))]
            facts = [("note", f'"{" ".join([*told, *self.rng.choices(self.drawing.filler, k=self.padding)])}"')]
        facts += [(f"q{place}", f"w{place}x{pick(size)}") for place, size in enumerate(self.noise)]
        return Thing(stem, cls, facts, [cls] * is_known)

    def _crowd(self, size: int) -> list[Thing]:
        stem = self.rng.choice((self.new, self.drawing.stems[20], self.drawing.word()))
        self.strangers += (found := [replace(self._thing(stem, 0, i), cls="") for i in range(size)])
        return found

    def nothing(self) -> None:
        """They are as they seem."""

    def fewer_facts(self) -> None:
        width, many, few = self.size(4, 20), self.size(4, 12), self.size(1, 3)
        for thing in self.examples + self.candidates:
            values = (f"{thing.cls}{self.rng.randrange(width)}" for _ in range(many if thing.stated else few))
            thing.facts = [("likes", value) for value in values]

    def another_source(self) -> None:
        has_own_property, in_words = self.chance(0.5), self.chance(0.5)
        for number, thing in enumerate(self.examples + self.candidates + self.strangers):
            site = "north" if thing.stated else "south"
            thing.facts += [("site", site)] + [("meter", f"m{number}")] * (has_own_property and not thing.stated)
            thing.facts += [("note", f'"{site} {site[0]}{thing.cls}"')] * in_words

    def odd_members(self) -> None:
        """One or two have what no example has. That makes no kind."""
        odd = [(self.drawing.word(), self.drawing.word()) for _ in range(self.size(1, 3))]
        for thing in self.candidates[: self.rng.choice((1, 2))]:
            thing.stem = self.drawing.word() if self.chance(0.7) else thing.stem
            thing.facts += [(p, self.rng.choice((value, value, value + "x"))) for p, value in odd]
        if self.chance(0.4):  # and what they link to is typed
            self.strangers += [
                Thing(value + end, "Other", [], ["Other"]) for _, value in odd for end in ("", "x")[self.chance(0.5) :]
            ]

    def a_crowd(self) -> None:
        word, how = self.drawing.word(), self.rng.choice(("property", "property", "fact", "name"))
        for number, thing in enumerate(self._crowd(self.size(4, 150))):
            if how == "name":
                thing.stem = word + self.new.title()
            elif how == "property" or not self.is_text:
                thing.facts += [(word + str(i), f"u{number % len(self.drawing.filler)}") for i in self.widths]
            else:
                thing.facts[0] = ("note", f'"{word} {thing.facts[0][1][1:].partition(" ")[2] or chr(34)}')

    def a_plain_crowd(self) -> None:
        """The members of one class have a mark. Others are the same without it, and their parent is all they are."""
        mark, in_name, others = self.drawing.word(), self.chance(0.6), self.rng.choice(("", self.drawing.word()))
        self.has_parent = self.is_broad = True
        self.is_subject, self.candidates = False, self.candidates[: self.rng.choice((0, 0, 5, 999))]
        for thing in self.examples + self.candidates:
            if thing.cls == self.classes[0]:
                thing.stem = (mark + self.new.title()) if in_name else thing.stem
                thing.facts += [("takenBy", f"{mark}{self.rng.randrange(30)}") for _ in range(3)]
        for thing in self._crowd(self.size(10, 300)):
            thing.stem = self.new
            thing.facts += [("takenBy", f"other{self.rng.randrange(90)}") for _ in range(5 * bool(others))]

    def an_only_child(self) -> None:
        """Likewise, where the marked class has a parent to itself. Its unmarked members may be nothing more."""
        self.rng.choice((self.a_plain_crowd, self.a_plain_crowd, self.nothing_tells))()
        self.has_parent = self.is_broad = self.is_subject = False
        self.drawing.add(self.classes[0], "subClassOf", "Parent")
        for thing in self.candidates + self.strangers:
            thing.stated = ["Parent"] * (thing.cls in ("", self.classes[0]))

    def copies(self) -> None:
        """All that is missing is one batch of one class, with the very same facts as some examples."""
        model, self.strangers = self.examples[0], self.strangers * (len(self.classes) == 1)
        self.candidates = [Thing(self.new, model.cls, list(model.facts)) for _ in range(self.size(10, 400))]
        for thing in self.candidates[:: self.rng.choice((20, 999))]:
            thing.facts.append(("remark", "seen"))

    def another_class(self) -> None:
        self.strangers.append(Thing("other", "Other", [], ["Other"]))
        for thing in self._crowd(self.size(1, 10)):
            thing.cls, thing.stated = "Other", ["Other"]

    def wrong_labels(self) -> None:
        for thing in self.rng.sample(self.examples, int(len(self.examples) * self.rng.uniform(0.03, 0.15))):
            thing.stated = [self.rng.choice(self.classes)]

    def a_bad_batch(self) -> None:
        """Each example has a batch of its own. The strangers share one, and a few of them have been rejected."""
        crowd, batches = self._crowd(self.size(8, 50)), self.rng.choice((4, 999, 999))
        for number, thing in enumerate(self.examples + self.candidates):
            thing.facts.append(("batch", f"own{number}" if thing.stated else f"new{number % batches}"))
        for thing in crowd:
            thing.facts.append(("batch", "bad"))
        for thing in crowd[: self.size(3, 7)]:
            thing.is_rejected = True

    def a_broad_subject(self) -> None:
        """It is the right one for records that no narrower one fits."""
        self.is_subject = self.has_parent = True
        self.is_broad, filler = False, self.drawing.filler[:12]
        topics, rare = [self.drawing.word() for _ in range(self.size(4, 30))], self.size(3, 30)
        self.examples = self.examples[: -max(len(self.examples) // len(self.classes) - rare, 1)]
        self.strangers += [Thing(self.examples[0].stem, "Top", [], ["Top"]) for _ in range(self.size(15, 80))]
        for thing in self.examples + self.candidates + self.strangers:
            word = self.rng.choice(topics) if thing.cls == "Top" else self.rng.choice("abc") + thing.cls
            thing.facts = [("note", f'"{" ".join(self.rng.choices(filler, k=self.padding))} {word}"')]

    def a_vague_subject(self) -> None:
        """It was given to a few records that are just like those of the narrower ones."""
        self.is_subject = self.has_parent = True
        self.candidates = self.rng.sample(self.candidates, min(len(self.candidates), len(self.examples) // 3 + 1))
        for thing in self.candidates:
            thing.stated = ["Top"]

    def a_like_name(self) -> None:
        """Things are named after their classes. One is named like the start of a class without members."""
        self.an_unused_class()
        self.candidates, word = self.candidates[: self.rng.choice((-1, -10, -20))], self.drawing.word()[:5]
        self.drawing.add(word + self.drawing.word(), "subClassOf", "Top")
        self.strangers += [Thing(self.drawing.word(), "", [("label", f'"{word}"')]) for _ in range(self.size(1, 3))]

    def an_unused_class(self) -> None:
        """Things are named after their classes, of which one has no example. Others have no member at all."""
        self.has_parent, self.is_subject, self.classes = True, False, self.drawing.names[: self.size(4, 14)]
        self.classes[-1] = self.classes[-1][: self.rng.choice((3, 4, 9))]
        known, hidden, prefix = self.size(3, 20), self.size(3, 20), self.rng.choice(("", self.drawing.word()))
        self.examples, self.candidates, self.strangers = [], [], []
        for c, cls in enumerate(self.classes):
            for i in range(known + hidden):
                thing = self._thing(self.new, c, i, is_known=i < known and cls != self.classes[-1])
                thing.cls, thing.stated = cls, [cls] * bool(thing.stated)
                thing.facts.append(("label", f'"{prefix} {cls}{self.drawing.ending} {i}"'))
                self.candidates.append(thing)
        for _ in range(self.size(1, 5)):
            self.drawing.add(self.drawing.word().title(), "subClassOf", "Top")

    def nothing_tells(self) -> None:
        """There is one class, and those outside it are like its members."""
        self.classes, self.candidates, self.strangers = self.classes[:1], [], []
        self.examples = [thing for thing in self.examples if thing.cls == self.classes[0]][: self.size(3, 400)]
        for thing in self._crowd(self.size(10, 100)):
            thing.stem = self.examples[0].stem

    def a_drifting_crowd(self) -> None:
        """It has only what examples have too, but some of that more often."""
        tags, part = self.size(12, 40), self.rng.uniform(0.3, 0.5)
        for thing in self._crowd(max(len(self.candidates), 30) * self.size(1, 4)):
            thing.stem = self.new
        for thing in self.examples + self.candidates + self.strangers:
            own = self.rng.sample(range(tags if thing.cls else max(int(tags * part), 5)), 5)
            thing.facts += [("tag", f"t{tag}") for tag in own]

    def two_newcomers(self) -> None:
        """The only candidates, with any names. They may have odd facts, or a class that hardly anybody has."""
        self.candidates = self.candidates[: self.rng.choice((1, 2, 2))]
        for thing in self.candidates:
            thing.stem = self.drawing.word()[: self.rng.choice((1, 4))]
        self.rng.choice((self.odd_members, self.odd_members, self.another_class, self.nothing))()

    def a_lone_stranger(self) -> None:
        """It has nothing that tells a class, unless that is the name of a class without members."""
        self.is_subject, self.is_broad = self.chance(0.5), False
        self.candidates = self.candidates[: self.rng.choice((0, 0, 0, 1, 3))]
        for thing in self._crowd(self.rng.choice((1, 1, 2))):
            word = self.drawing.word() + self.drawing.word()
            told = f'"{self.drawing.word()} {word}{self.drawing.ending}"' if self.is_text else word
            thing.facts = [(p, value if p[0] == "q" else told) for p, value in thing.facts]
            if self.is_text and self.chance(0.5):
                thing.cls, self.has_parent = word, True
                for cls in (word, self.drawing.word()):
                    self.drawing.add(cls, "subClassOf", "Top")

    def weak_evidence(self) -> None:
        """Many examples, and values that only hint at a class. The candidates' classes may have other shares."""
        loyalty, size, is_skewed = self.rng.uniform(0.3, 0.8), self.size(150, 1500), self.chance(0.5)
        self.classes, self.strangers = self.drawing.names[: self.rng.choice((2, 2, 3, 4))], []
        shares = [self.size(1, 8) if is_skewed else 1 for _ in self.classes]
        self.examples = [Thing("n", cls, [], [cls]) for cls in self.rng.choices(self.classes, k=size)]
        self.candidates = [
            Thing("n", cls, []) for cls in self.rng.choices(self.classes, shares, k=self.size(100, 1500))
        ]
        for thing in self.examples + self.candidates:
            hints = (thing.cls if self.chance(loyalty) else self.rng.choice(self.classes) for _ in range(3))
            thing.facts = [("in", f"{cls}{self.rng.randrange(4)}") for cls in hints]


_COMPLICATIONS = (
    *(Sketch.nothing, Sketch.another_source, Sketch.odd_members, Sketch.a_crowd, Sketch.a_bad_batch) * 2,
    *(Sketch.a_broad_subject, Sketch.a_like_name, Sketch.two_newcomers, Sketch.a_lone_stranger) * 2,
    *(Sketch.a_vague_subject,) * 2,
    *(Sketch.fewer_facts, Sketch.another_class, Sketch.wrong_labels, Sketch.weak_evidence, Sketch.copies),
    *(Sketch.a_plain_crowd, Sketch.an_only_child, Sketch.a_drifting_crowd),
    *(Sketch.an_unused_class, Sketch.nothing_tells),
)
COMPLICATIONS = {own.__name__ for own in _COMPLICATIONS}


def plain(seed: int) -> Case:
    sketch, complication = Sketch(seed + 10**6), _COMPLICATIONS[seed % len(_COMPLICATIONS)]
    complication(sketch)
    drawing, truth, known, rejected = sketch.drawing, [], [], []
    for cls in sketch.classes * sketch.has_parent:
        drawing.add(cls, "subClassOf", "Top")
    things = sketch.examples + sketch.candidates + sketch.strangers
    numbers = sketch.rng.sample(range(10_000, 99_999), len(things)) if sketch.chance(0.4) else range(len(things))
    for number, thing in zip(numbers, things, strict=True):
        name = f"{thing.stem}{number}" if thing.facts else thing.stem
        for p, value in thing.facts:
            drawing.add(name, p, value)
        is_broad = sketch.is_broad and not sketch.is_subject and thing.facts
        known += [(name, cls) for cls in [*thing.stated, *["Top"] * bool(is_broad)]]
        truth += [(name, cls) for cls in (thing.cls or "Unnamed", *["Top"] * sketch.has_parent)]
        rejected += [(name, sketch.classes[0])] * thing.is_rejected
    case = case_of(drawing, truth, known, is_subject=sketch.is_subject, has_parent=sketch.has_parent)
    return replace(case, situation=complication.__name__, rejected=pairs_of(rejected, case.terms))
