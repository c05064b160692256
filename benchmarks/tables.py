"""`fill`, a table in a store, and `ask`: by command, method and route, at two sizes."""

import csv
import random
from collections.abc import Callable
from pathlib import Path

import polars as pl

from benchmarks.measuring import QUICK, heading, kpreason, row, timed
from kpreason import Plugin, fill
from tests.support.processes import serving

_BASE = "http://example.org/stock/"


def _stock(path: Path, rows: int) -> Path:
    """Synthetic: 40 categories, each with its own words, maker and price, and much noise. A fifth are blank."""
    rng = random.Random(rows)
    words = ["".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=6)) for _ in range(2000)]
    with path.open("w", newline="", encoding="utf-8") as file:
        (writer := csv.writer(file)).writerow(["id", "title", "maker", "price", "category"])
        for number in range(rows):
            kind = rng.randrange(40)
            title = " ".join(rng.sample(words[20 * kind : 20 * kind + 40], 2) + rng.choices(words, k=4))
            maker, price = words[kind + rng.randrange(8)], f"{rng.lognormvariate(kind / 10, 0.5):.2f}"
            writer.writerow([f"{number:07}", title, maker, price, f"shelf {words[-1 - kind]}" * (number % 5 > 0)])
    return path


def _costs(scratch: Path, rows: int) -> dict[str, object]:
    table, store = _stock(scratch / f"{rows}.csv", rows), scratch / f"{rows}.store"
    (frame := pl.read_csv(table, infer_schema=False)).write_excel(workbook := table.with_suffix(".xlsx"))

    def seconds(work: Callable[[], object]) -> str:
        return f"{timed(work)[0]:.2f} s"

    def filled(file: Path) -> object:
        return kpreason("fill", file, "--column", "category", "-o", file.with_stem(f"filled-{rows}"))

    found = {
        "`fill`, CSV": filled(table),
        "`fill`, .xlsx": filled(workbook),
        "`fill()`, a frame": seconds(lambda: fill(frame, "category")),
        "`load`": kpreason("load", scratch / f"{rows}.loaded", table, "--base", _BASE),
        "`materialize`": kpreason("materialize", store, table, "--base", _BASE, "--property", f"{_BASE}category"),
        "`ask`": kpreason("ask", store),
        "`ask()`": seconds(Plugin(store).ask),
    }
    with serving(store) as client:
        client.get("health?wait=true")
        return found | {"`/api/questions`": seconds(lambda: client.get("api/questions").raise_for_status())}


def run(scratch: Path) -> None:
    fill(pl.read_csv(_stock(scratch / "first.csv", 200), infer_schema=False), "category")  # the imports
    sizes = (1000, 10_000) if QUICK else (10_000, 100_000)
    heading("Tables (synthetic)", "work", *(f"{size:,} rows" for size in sizes))
    small, large = (_costs(scratch, size) for size in sizes)
    for work, cost in small.items():
        row(work, cost, large[work])
