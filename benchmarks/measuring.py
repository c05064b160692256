"""Timing commands, and printing figures."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

Result = TypeVar("Result")
DATA = Path(os.environ.get("KPREASON_DATA", Path(__file__).parents[2] / "shared/data"))
QUICK = "--quick" in sys.argv
"""Small inputs, and a part of the tasks."""
# A child's peak memory starts at its parent's size, so a small parent has to stand in between.
_LAUNCHER = """
import os, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(f"\\n{time.perf_counter() - began} {usage.ru_maxrss} {usage.ru_utime + usage.ru_stime}", end="")
sys.exit(status != 0)
"""


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    megabytes: float
    cpu: float
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def python(*arguments: object, refused: bool | None = False) -> Cost:
    """Of a fresh process: wall time and peak resident memory. With `refused` None, any exit code will do."""
    command = [sys.executable, "-S", "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=refused is False)
    assert refused in (None, bool(done.returncode))
    *lines, figures = done.stdout.split("\n")
    seconds, kilobytes, cpu = map(float, figures.split())
    return Cost(seconds, kilobytes / 1024, cpu, "\n".join(lines))


def kpreason(*arguments: object, refused: bool | None = False) -> Cost:
    return python("-m", "kpreason", *arguments, refused=refused)


def timed(work: Callable[[], Result]) -> tuple[float, Result]:
    began = time.perf_counter()
    result = work()
    return time.perf_counter() - began, result


def heading(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells: object) -> None:
    print("|", " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)
