"""Every command on synthetic graphs, each ten times the last."""

import os
import shutil
from pathlib import Path

from benchmarks import synthetic
from benchmarks.measuring import QUICK, Cost, heading, kpreason, row

SIZES = [int(size) for size in os.environ.get("KPREASON_SIZES", "20000" if QUICK else "1000000 10000000").split()]


def _costs(size: int, scratch: Path) -> dict[str, Cost]:
    file, store = scratch / "graph.nt", scratch / "store"
    individual, cls = synthetic.generate(size, file).row(0)
    pair = individual, f"{synthetic.EX}Class{cls}"
    costs = {"materialize": kpreason("materialize", store, file)}
    shutil.rmtree(store)
    commands = {
        "load": [file],
        "reason": [],
        "predict": [],
        "query": [f"SELECT (COUNT(*) AS ?n) {{ ?x a <{synthetic.EX}Group1> }}"],
        "explain": pair,
        "predictions": ["--limit", 100],
        "status": [],
        "check": [],
        "suspects": [],
        "evaluate": ["--folds", 2],
        "accept": pair,
        "update": ["INSERT DATA { <urn:a> <urn:b> <urn:c> }"],
        "export": ["-o", scratch / "export.nq"],
        "backup": [scratch / "backup"],
        "optimize": [],
        "clear": [],
    }
    return costs | {name: kpreason(name, store, *arguments) for name, arguments in commands.items()}


def run(scratch: Path) -> None:
    columns = []
    for size in SIZES:
        (folder := scratch / str(size)).mkdir()
        columns.append(_costs(size, folder))
        shutil.rmtree(folder)
    heading("Scale", "triples", *(f"{size:,}" for size in SIZES), "the last step's factor")
    for name in columns[0]:
        costs = [column[name] for column in columns]
        row(f"`{name}`", *costs, f"{costs[-1].seconds / costs[-2:][0].seconds:.1f}")
    peaks = (column["materialize"].megabytes * 2**20 / size for column, size in zip(columns, SIZES, strict=True))
    row("bytes a triple, at the peak", *(f"{peak:,.0f}" for peak in peaks), "")
