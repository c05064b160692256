"""Whole commands, each in a fresh process."""

from pathlib import Path

from benchmarks.measuring import DATA, QUICK, heading, kpreason, python, row
from benchmarks.tasks import Task
from kpreason import Plugin


def run(scratch: Path) -> None:
    heading("Commands", "command", "cost")
    row("`--help`", min((kpreason("--help") for _ in range(5)), key=lambda cost: cost.seconds))
    for name in ("aifb-groups", "dbpedia"):
        row(f"{name}: `materialize`", kpreason("materialize", scratch / name, *Task.public(name).arguments))
    (first,) = Plugin(store := scratch / "dbpedia").predictions(limit=1)
    for command in (["explain", store, first.individual, first.cls], ["predictions", store], ["status", store]):
        row(f"dbpedia: `{command[0]}`", kpreason(*command))

    size = 1 if QUICK else 10
    store, file = scratch / "lubm", DATA / f"lubm/lubm{size}.nt.gz"
    row(f"LUBM-{size}: `materialize`", kpreason("materialize", store, file))
    row(f"LUBM-{size}: the same again", kpreason("materialize", store, file))
    kpreason("export", store, "--part", "inferred", "--part", "predicted", "-o", scratch / "derived.nq")
    bare = python("-m", "benchmarks.peers", "bare", scratch / "bare", file, scratch / "derived.nq")
    row(f"LUBM-{size}: pyoxigraph alone, loading input and output", bare)
