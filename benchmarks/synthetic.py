"""A synthetic graph of any size, with hubs, long tails and text.

python -m benchmarks.synthetic 1000000 graph.nt
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

from kpreason.model.vocabulary import OWL, RDF, RDFS, XSD

EX = "http://example.org/synthetic/"
CLASSES, GROUPS, PROPERTIES = 60, 6, 30
_LINKS, _TYPED = 7, 0.8


def _zipf(rng: np.random.Generator, size: int, below: int | np.ndarray) -> np.ndarray:
    """Rank r is drawn in proportion to 1 / r."""
    return ((below + 1.0) ** rng.random(size)).astype(np.int64) - 1


def _schema() -> str:
    triples = [(f"Class{c}", RDFS + "subClassOf", f"Group{c % GROUPS}") for c in range(CLASSES)]
    triples += [(f"Group{g}", OWL + "disjointWith", f"Group{g + 1}") for g in range(GROUPS - 1)]
    triples += [("p1", RDFS + "subPropertyOf", "related"), ("p2", OWL + "inverseOf", "p2back")]
    return "".join(f"<{EX}{s}> <{p}> <{EX}{o}> .\n" for s, p, o in triples)


def generate(triples: int, path: Path, seed: int = 0) -> pl.DataFrame:
    """Write about so many triples, and return the types that were left out."""
    rng, size = np.random.default_rng(seed), int(triples / (_LINKS + _TYPED + 2))
    classes = _zipf(rng, size, CLASSES)
    members, counts = np.argsort(classes, kind="stable"), np.bincount(classes, minlength=CLASSES)
    names = pl.select(pl.format(f"<{EX}n{{}}>", pl.Series(rng.permutation(size)))).to_series()

    def own_or_any(share: float) -> np.ndarray:
        return np.where(rng.random(size) < share, classes, classes[rng.integers(0, size, size)])

    with path.open("w", encoding="utf-8") as file:

        def write(pattern: str, *columns: pl.Series | np.ndarray, rows: np.ndarray | None = None) -> None:
            frame = pl.DataFrame({str(i): column for i, column in enumerate((names, *columns))})
            frame = frame if rows is None else frame.filter(rows)
            file.write(frame.select(pl.format(f"{{}} {pattern} .\n", *frame.columns).str.join("")).item())

        file.write(_schema())
        for _ in range(_LINKS):
            kind = own_or_any(0.4)
            targets = members[(np.cumsum(counts) - counts)[kind] + _zipf(rng, size, counts[kind])]
            write(f"<{EX}p{{}}> {{}}", (7 * own_or_any(0.5) + _zipf(rng, size, 4)) % PROPERTIES, names.gather(targets))
        words = [101 * own_or_any(0.3) + _zipf(rng, size, 20_000) for _ in range(3)]
        letters = list("0123456789"), list("aeioubdkmr")
        write(
            f'<{RDFS}label> "{{}} {{}} {{}}"', *(pl.Series(w).cast(pl.String).str.replace_many(*letters) for w in words)
        )
        write(f'<{EX}size> "{{}}"^^<{XSD}integer>', (10 * classes + 1000 * rng.random(size)).astype(np.int64))
        typed = rng.random(size) < _TYPED
        write(f"<{RDF}type> <{EX}Class{{}}>", classes, rows=typed)
    return pl.DataFrame({"individual": names, "class": classes}).filter(~typed)


if __name__ == "__main__":
    generate(int(sys.argv[1]), Path(sys.argv[2]))
