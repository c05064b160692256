"""Accepted triples, added to the end of a source file whose own bytes stay as they are."""

import re
from pathlib import Path

import pyoxigraph as ox

from kpreason.curation.exporting import in_order, write_file
from kpreason.model.dataset import Dataset
from kpreason.model.errors import InputError
from kpreason.model.facts import Facts
from kpreason.model.progress import log
from kpreason.model.tables import count, some
from kpreason.model.terms import Kind
from kpreason.model.vocabulary import DEFAULT_GRAPH
from kpreason.runs.run import Run
from kpreason.store.formats.parsing import parse_file
from kpreason.store.formats.table import format_of


def append_accepted(run: Run, path: Path) -> int:
    """With the file's own prefixes and line ends. Returns the number of triples."""
    format, compression = format_of(path)
    if compression or format is None or format.name not in ("turtle", "ntriples"):
        raise InputError(f"Cannot append to {path}: only a .ttl or .nt file can be added to. See --format patch.")
    document, before = parse_file(path, is_loading=False, is_quiet=True), path.read_bytes()
    missing = run.dataset.accepted - Facts.union(document.table.coded(run.terms).graphs.values())
    if nameless := missing.mentioning(run.terms.kinds == Kind.BLANK):
        triples = some(sorted(map(run.show_triple, nameless)))
        log.warning(
            "A blank node has no name to append by, so add %s by hand: %s.", count(len(nameless), "triple"), triples
        )
    if missing := missing - nameless:
        quads = in_order(run, Dataset({DEFAULT_GRAPH: missing}))
        text = ox.serialize(quads, format=format.writer, prefixes=document.prefixes) or b""
        text = b"\n" * (not before.endswith(b"\n")) + b"\n" + re.sub(rb"(?m)^@prefix .*\n", b"", text)
        write_file(path, lambda file: file.write(before + text.replace(b"\n", b"\r\n" if b"\r\n" in before else b"\n")))
    return len(missing)
