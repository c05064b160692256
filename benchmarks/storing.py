"""A cold run to a folder, beside pyoxigraph's bulk loader given the same triples."""

from pathlib import Path

from benchmarks.measuring import DATA, QUICK, heading, kpreason, python, row


def run(scratch: Path) -> None:
    size, turns = 1 if QUICK else 10, []
    heading(f"LUBM-{size} to a new folder", "the least of three", "`materialize`", "pyoxigraph alone", "ratio")
    file, derived = DATA / f"lubm/lubm{size}.nt.gz", scratch / "derived.nq"
    for turn in range(3):
        ours = kpreason("materialize", store := scratch / f"ours-{turn}", file)
        if not derived.exists():
            kpreason("export", store, "--part", "inferred", "--part", "predicted", "-o", derived)
        turns.append((ours, python("-m", "benchmarks.peers", scratch / f"bare-{turn}", file, derived)))
    ours, bare = (min(costs) for costs in zip(*turns, strict=True))
    row("cold", ours, bare, f"{ours.seconds / bare.seconds:.2f}")
    row("of the cores' time", f"{ours.cpu:.2f} s", f"{bare.cpu:.2f} s", f"{ours.cpu / bare.cpu:.2f}")
    row("again, with nothing changed", kpreason("materialize", store, file), "", "")
