"""Progress bars, shown on a terminal when the `kpreason` logger is at INFO or below."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

log = logging.getLogger("kpreason")


@contextmanager
def progress(title: str, unit: str, total: int | None = None) -> Iterator[Callable[[int], object]]:
    """Yield a function that advances a bar, which appears only if the work takes long."""
    if not (log.isEnabledFor(logging.INFO) and sys.stderr.isatty()):
        yield lambda _: None
        return
    from tqdm import tqdm

    with tqdm(desc=title, unit=f" {unit}", total=total, unit_scale=True, delay=0.5, leave=False) as bar:
        yield bar.update
