"""The experiment of the paper."""

from pathlib import Path

from benchmarks.measuring import DATA, python


def run(scratch: Path) -> None:
    script = Path(__file__).parents[1] / "examples/aifb_paper.py"
    print(f"\n## The paper's experiment\n\n{python(script, DATA / 'ontologies/aifb-fixed_complete.n3').output}")
