"""Print the figures of the docs as Markdown tables.

python -m benchmarks [--quick] [SECTION]...
"""

import os
import platform
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.measuring import DATA, QUICK

SECTIONS = (
    *("natural", "accuracy", "confidence", "verdicts", "ablation", "paper", "conformance", "standards"),
    *("learning", "reasoning", "storing", "loading", "subjects", "tables", "cluster", "watching", "reviewing"),
    *("commands", "shapes", "scale"),
)
_SLOW = ("standards", "paper", "conformance", "reviewing")

if __name__ == "__main__":  # Dask's workers import this module too
    chosen = [word for word in sys.argv[1:] if word != "--quick"]
    if set(chosen) - set(SECTIONS):
        sys.exit(f"{__doc__}\nSections: {' '.join(SECTIONS)}")
    if not DATA.exists():
        sys.exit("Set KPREASON_DATA to the folder with the public data; docs/benchmarks.md says what it holds.")
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    for section in chosen or [name for name in SECTIONS if not (QUICK and name in _SLOW)]:
        with tempfile.TemporaryDirectory() as scratch:
            import_module(f"benchmarks.{section}").run(Path(scratch))
