"""Print the figures of the docs as Markdown tables.

python -m benchmarks [SECTION]...
"""

import os
import platform
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.measuring import DATA

SECTIONS = ("accuracy", "paper", "conformance", "reasoning", "learning", "commands", "watching", "scale")

if set(sys.argv[1:]) - set(SECTIONS):
    sys.exit(f"{__doc__}\nSections: {' '.join(SECTIONS)}")
if not DATA.exists():
    sys.exit("Set KPREASON_DATA to the folder with the public data; docs/benchmarks.md says what it holds.")
print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
for section in sys.argv[1:] or SECTIONS:
    with tempfile.TemporaryDirectory() as scratch:
        import_module(f"benchmarks.{section}").run(Path(scratch))
