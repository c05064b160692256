"""Adding files and in-memory graphs to a store."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from kpreason.model.errors import InputError
from kpreason.runs.intake import Intake
from kpreason.runs.places import located
from kpreason.runs.reports import LoadReport
from kpreason.runs.rows import Mapped
from kpreason.runs.run import Run
from kpreason.runs.runner import Runner
from kpreason.store.backends.base import Access
from kpreason.store.connection import Connection
from kpreason.store.formats.catalogs import with_imports
from kpreason.store.formats.files import STANDARD_INPUT, find_files
from kpreason.store.formats.parsing import Document, parse_file, parse_graph
from kpreason.store.formats.table import TABLES, table_extension
from kpreason.store.provenance import Provenance, Source
from kpreason.store.tables.reading import is_frame

_AS_BEFORE = Mapped()


def is_table(source: object) -> bool:
    return is_frame(source) or (isinstance(source, str | os.PathLike) and bool(table_extension(Path(source))))


def require_tables(sources: Sequence[Any], mapped: Mapped) -> None:
    if (mapped.base or mapped.id) and not any(map(is_table, sources)):
        raise InputError(f"--base and --id are for tables, and no file is named like one ({' '.join(TABLES[:4])}).")


def load(
    run: Run,
    provenance: Provenance,
    sources: Sequence[Any],
    graph: str | None = None,
    mapped: Mapped = _AS_BEFORE,
    *,
    skip_bad: bool = False,
    replace: bool = False,
) -> tuple[Run, list[Source] | None, LoadReport]:
    """The run and the sources that there would then be. Nothing is written. Tables come last, after any vocabulary."""
    require_tables(sources, mapped)
    named = [Path(source) for source in sources if isinstance(source, str | os.PathLike)]
    graphs = [source for source in sources if not isinstance(source, str | os.PathLike)]
    for source in graphs:
        if not (
            type(source).__module__.startswith("owlready2") or is_frame(source) or hasattr(source, "context_aware")
        ):
            raise InputError(
                f"Cannot load a {type(source).__name__}. Give a path, a frame, an rdflib graph or an owlready2 world."
            )
    paths = {(path.parent.resolve(), path.name): path for path in with_imports(find_files(named))}.values()
    if replace and (graphs or any(path == STANDARD_INPUT or (path.exists() and not path.is_file()) for path in paths)):
        raise InputError("--replace needs files: the store cannot tell what a pipe or a graph in memory held before.")
    before, intake, skipped, alone = run.dataset.own, Intake(run, provenance, graph), list[str](), set(named)
    ahead: dict[Path, Document] = {}

    def parse(path: Path) -> Document:
        if path in ahead:
            return ahead.pop(path)
        document = parse_file(path, skip_bad=skip_bad)
        skipped.extend(document.skipped)
        return document

    intake.expect(paths)
    ahead |= intake.read_ahead([path for path in paths if not is_table(path)], parse)
    for source in sorted([*paths, *graphs], key=is_table):
        read = (
            partial(intake.table, mapped=mapped)
            if is_table(source)
            else parse
            if isinstance(source, Path)
            else parse_graph
        )
        if isinstance(source, Path):
            intake.take_file(source, read, is_followed=source not in alone)
        else:
            intake.take(read(source))
    intake.miss([located(path) for path in named if path.is_dir()], paths)
    run, held, lost = intake.finish(replacing=replace)
    files, total, removed = len(paths) + len(graphs), len(run.dataset.own), lost if replace else 0
    return run, held, LoadReport(files, total + removed - len(before), total, skipped, removed, lost - removed)


@contextmanager
def in_memory(sources: Sequence[Any]) -> Iterator[Run]:
    """A run over these alone, which no store keeps."""
    with Runner(connection := Connection(None), None).session(Access.CREATE) as run:
        yield load(run, connection.provenance, sources)[0] if sources else run
