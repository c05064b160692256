"""N-Triples and N-Quads.

Most lines are plain: valid, and spelt as Oxigraph would write them. That is checked once for each distinct term, and
such lines are only split. Oxigraph parses all the others, and so judges each line that may be bad.
"""

import codecs
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, count, islice

import numpy as np
import polars as pl
import pyoxigraph as ox

from kpreason.compute.arrays import Ints, ints
from kpreason.model.progress import progress
from kpreason.model.terms import factorize
from kpreason.store.formats.coding import merged, tabled
from kpreason.store.formats.source import Reading, Source, bisecting, reason
from kpreason.store.formats.table import WRITERS
from kpreason.store.nquads import QuadTable

_CHUNK = 1 << 24  # bytes
_WORTH_SPLITTING = 1 << 17
_LONGEST = 1 << 20  # Oxigraph has a limit, which it must apply itself
_RUN = 256  # lines tried at once
_GRAPH = r' (<[^ "]+>|_:[^ "]+) \.$'
_PART = r"(?:[-A-Za-z0-9._~!$&'()*+,;=:@/?\x{a0}-\x{d7ff}]|%[0-9A-Fa-f]{2})*"
_IRI = rf"<(?:https?://[-A-Za-z0-9.]+(?::[0-9]+)?(?:/{_PART})?|urn:[a-z]{_PART})(?:#{_PART})?>"
_NODE = f"(?:{_IRI}|_:[A-Za-z0-9]+)"
_LITERAL = rf'"(?:[^"\\\x00-\x1f\x7f\x{{fffe}}\x{{ffff}}]|\\["\\nrt])*"(?:@[a-z]{{2,3}}(?:-[a-z]{{2}})?|\^\^{_IRI})?'
_NOT_PLAIN = r'"\^\^<\S*(#string|angString)>$'  # datatypes that are left out, or that need a language


def read_lines(source: Source) -> Reading:
    tables, first, was_split = [], 1, False
    with progress(f"Reading {source.name}", "lines") as advance:
        for chunk in _chunks(source):
            if (lines := _lines(chunk)) is None:
                size = chunk.count(b"\n") + chunk.count(b"\r") - chunk.count(b"\r\n")
                tables.append(_parsed(chunk, count(first), source))
            else:
                size, was_split = len(lines), True
                plain, others = _split(lines, source.format == "nquads")
                text = "\n".join(lines.gather(others).fill_null("")).encode()
                tables += [plain, _parsed(text, (others + first).tolist(), source)]
            first += size
            advance(size)
    return merged(tables) if was_split or len(tables) > 1 else tables[0], {}


def _chunks(source: Source) -> Iterator[bytes]:
    """Whole lines. The next are unpacked while these are split."""

    def read() -> bytes:
        return source.stream.read(_CHUNK) + source.stream.readline()

    chunk = read().removeprefix(codecs.BOM_UTF8)
    with ThreadPoolExecutor(1) as reader:
        while len(chunk) >= _CHUNK - len(codecs.BOM_UTF8):
            following = reader.submit(read)
            yield chunk
            chunk = following.result()
    yield chunk


def _lines(chunk: bytes) -> pl.Series | None:
    """None if splitting would not pay, or polars may not see the lines that Oxigraph does."""
    has_odd_ends = b"\r" in chunk and chunk.count(b"\r") != chunk.count(b"\r\n")
    if len(chunk) < _WORTH_SPLITTING or has_odd_ends or not chunk.startswith((b"<", b"_", b"#")):
        return None
    try:
        lines = pl.read_csv(chunk, has_header=False, separator="\n", quote_char=None, schema={"line": pl.String})
    except pl.exceptions.PolarsError:  # not UTF-8
        return None
    return lines["line"] if len(lines) < len(chunk) / 10 else None


def _split(lines: pl.Series, has_graphs: bool) -> tuple[QuadTable, Ints]:
    """The plain lines, with a dictionary that may repeat a term, and the places of the others."""
    texts, codes = zip(*map(factorize, lines.str.splitn(" ", 3).struct.unnest()), strict=True)
    graphs = texts[2].str.extract(_GRAPH) if has_graphs else texts[2].clear(len(texts[2]))
    ends = (" " + graphs).fill_null("") + " ."
    objects = texts[2].str.strip_suffix(ends)
    is_plain = (
        texts[0].str.contains(f"^{_NODE}$"),
        texts[1].str.contains(f"^{_IRI}$"),
        texts[2].str.ends_with(" .")
        & objects.str.contains(f"^(?:{_NODE}|{_LITERAL})$")
        & ~objects.str.contains(_NOT_PLAIN)
        & graphs.str.contains(f"^{_NODE}$").fill_null(True),
    )
    rows = (lines.str.len_bytes() < _LONGEST).fill_null(False).to_numpy()
    for plain, column in zip(is_plain, codes, strict=True):
        rows = rows & plain.fill_null(False).to_numpy()[column]
    tables, columns, start = [], [], 0
    for terms, column in zip((*texts[:2], objects, graphs.fill_null("")), (*codes, codes[2]), strict=True):
        is_used = np.bincount(column[rows], minlength=len(terms)) > 0
        tables.append((terms.filter(is_used) + "").alias("text"))  # a copy: a view would keep the whole chunk alive
        columns.append(ints(np.cumsum(is_used) - 1 + start)[column[rows]])
        start += len(tables[-1])
    return QuadTable(pl.concat(tables), tuple(columns)), np.flatnonzero(~rows)


def _parsed(text: bytes, numbers: Iterable[int], source: Source) -> QuadTable:
    """`numbers` are those of its lines in the file."""

    def read(run: Sequence[tuple[int, bytes]]) -> list[ox.Quad]:
        return list(ox.parse(b"".join(line for _, line in run), WRITERS[source.format]))

    def on_fault(bad: tuple[int, bytes], error: SyntaxError) -> None:
        if source.skipped is None:
            bad[1].decode()  # for its message, if the cause is the encoding
        source.fault(reason(error), bad[0], error.offset)

    def quads() -> Iterator[ox.Quad]:
        lines = zip(numbers, text.splitlines(keepends=True), strict=False)
        while run := list(islice(lines, _RUN)):
            yield from chain.from_iterable(bisecting(run, read, on_fault))

    try:
        return tabled(ox.parse(text, WRITERS[source.format]), source.name)
    except SyntaxError:
        return tabled(quads(), source.name)
