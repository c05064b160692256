"""Synthetic tasks in which the class is a known function of the graph."""

import random
from collections.abc import Callable
from pathlib import Path

from benchmarks.tasks import TYPE, Task

EX = "http://example.org/generated/"
Facts = list[tuple[str, str, object]]
Maker = Callable[[random.Random, str, Facts], int]
"""Adds the facts of one individual, and returns its class."""


def _clutter(rng: random.Random, x: str, facts: Facts) -> None:
    facts += [(x, f"p{p}", f"v{p}x{rng.randrange(4)}") for p in range(6)]
    facts += [(x, f"n{p}", round(rng.gauss(0, 1), 3)) for p in range(3)]


def conjunction(rng: random.Random, x: str, facts: Facts) -> int:
    a, b, c = (rng.randrange(3) for _ in range(3))
    facts += [(x, "a", f"a{a}"), (x, "b", f"b{b}"), (x, "c", f"c{c}")]
    return 0 if a == b else 1 if (a, c) in ((0, 1), (1, 2), (2, 2)) else 2


def threshold(rng: random.Random, x: str, facts: Facts) -> int:
    facts += [(x, "mass", mass := round(rng.lognormvariate(0, 1), 3)), (x, "year", year := rng.randrange(1900, 2020))]
    return 0 if mass > 1.7 else 1 if year < 1955 else 2


def count(rng: random.Random, x: str, facts: Facts) -> int:
    parts = rng.randint(1, 9)
    facts += [(x, "part", f"{x}part{i}") for i in range(parts)]
    return (parts >= 3) + (parts >= 6)


def two_links(rng: random.Random, x: str, facts: Facts) -> int:
    facts += [(x, "owner", f"{x}owner"), (f"{x}owner", "livesIn", f"town{(town := rng.randrange(12))}")]
    _clutter(rng, f"{x}owner", facts)
    return town % 3


def table(rng: random.Random, x: str, facts: Facts) -> int:
    """A noisy, partly additive rule over a few categories and numbers, as in a small clinical table."""
    kinds, numbers = [rng.randrange(3) for _ in range(3)], [round(rng.gauss(0, 1), 2) for _ in range(3)]
    facts += [(x, f"k{i}", f"k{i}x{k}") for i, k in enumerate(kinds)] + [(x, f"m{i}", m) for i, m in enumerate(numbers)]
    odds = 1.5 * numbers[0] - numbers[1] + (kinds[0] == 1) - 2 * (kinds[1] == 0 and numbers[2] > 0)
    return int(odds + rng.gauss(0, 0.8) > 0)


MAKERS: dict[str, Maker] = {maker.__name__: maker for maker in (conjunction, threshold, count, two_links, table)}


def generated(maker: Maker, known: int, scratch: Path) -> Task:
    rng, facts, truth = random.Random(known), list[tuple[str, str, object]](), {}
    for place, number in enumerate(rng.sample(range(10**5, 10**6), known + 500)):
        cls = f"C{maker(rng, x := f'x{number}', facts)}"
        _clutter(rng, x, facts)
        if place < known:
            facts.append((x, TYPE, cls))
        else:
            truth[EX + x] = {EX + cls}
    decimal = '"{}"^^<http://www.w3.org/2001/XMLSchema#decimal>'
    lines = (
        f"<{EX}{s}> <{p if p == TYPE else EX + p}> {f'<{EX}{o}>' if isinstance(o, str) else decimal.format(o)} .\n"
        for s, p, o in facts
    )
    (graph := scratch / f"{maker.__name__}-{known}.nt").write_text("".join(lines))
    return Task(graph, truth, sorted(set().union(*truth.values())), [])
