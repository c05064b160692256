"""Adding files and in-memory graphs to a store."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from kpreason.model.errors import InputError
from kpreason.runs.intake import Intake
from kpreason.runs.places import located
from kpreason.runs.reports import LoadReport
from kpreason.runs.run import Run
from kpreason.store.formats.catalogs import with_imports
from kpreason.store.formats.files import STANDARD_INPUT, find_files
from kpreason.store.formats.parsing import Document, parse_file, parse_graph
from kpreason.store.provenance import Provenance, Source


def load(
    run: Run, provenance: Provenance, sources: Sequence[Any], graph: str | None, *, skip_bad: bool, replace: bool
) -> tuple[Run, list[Source] | None, LoadReport]:
    """The run and the sources that there would then be. Nothing is written."""
    named = [Path(source) for source in sources if isinstance(source, str | os.PathLike)]
    graphs = [source for source in sources if not isinstance(source, str | os.PathLike)]
    for source in graphs:
        if not type(source).__module__.startswith("owlready2") and not hasattr(source, "context_aware"):
            raise InputError(
                f"Cannot load a {type(source).__name__}. Give a path, an rdflib graph or an owlready2 world."
            )
    paths = {(path.parent.resolve(), path.name): path for path in with_imports(find_files(named))}.values()
    if replace and (graphs or any(path == STANDARD_INPUT or (path.exists() and not path.is_file()) for path in paths)):
        raise InputError("--replace needs files: the store cannot tell what a pipe or a graph in memory held before.")
    before, intake, skipped, alone = run.dataset.own, Intake(run, provenance, graph), list[str](), set(named)

    def parse(path: Path) -> Document:
        document = parse_file(path, skip_bad=skip_bad)
        skipped.extend(document.skipped)
        return document

    intake.expect(paths)
    ahead = intake.read_ahead(paths, parse)
    for path in paths:
        intake.take_file(path, lambda path: ahead.pop(path, None) or parse(path), is_followed=path not in alone)
    for source in graphs:
        intake.take(parse_graph(source))
    intake.miss([located(path) for path in named if path.is_dir()], paths)
    run, held, lost = intake.finish(replacing=replace)
    files, total, removed = len(paths) + len(graphs), len(run.dataset.own), lost if replace else 0
    return run, held, LoadReport(files, total + removed - len(before), total, skipped, removed, lost - removed)
