"""Excel's .xlsx. Cells are added to the sheet's own XML, since saving through a library loses charts and results."""

import io
import posixpath
import re
import warnings
import zipfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any

import openpyxl
from lxml import etree
from openpyxl.utils import get_column_letter

from kpreason.model.errors import InputError, KpreasonError
from kpreason.model.progress import log
from kpreason.store.formats.files import Room
from kpreason.store.formats.xml import xml_parser
from kpreason.store.tables.grid import OPENING, Cell, Grid, Record, as_cell, has_names, require_size

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def read_workbook(name: str, data: bytes, wanted: Collection[str]) -> Grid:
    """The first sheet that has the `wanted` columns, or else the first that has anything."""
    try:
        Room(name, len(data)).take(sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()))
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions, which are not read
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
            openings = {sheet: list(islice(_records(name, sheet), OPENING)) for sheet in book.worksheets}
            filled = [sheet for sheet in book.worksheets if openings[sheet]] or book.worksheets
            named = [sheet for sheet in filled if any(has_names(cells, wanted) for _, cells in openings[sheet])]
            sheet, *others = named or filled
            records = list(_records(name, sheet))
    except KpreasonError:
        raise
    except Exception as error:  # the library has no error of its own for a damaged part
        raise InputError(f"{name} is no .xlsx workbook, or is damaged or encrypted: {error}.") from None
    if others:
        log.warning("%s has several sheets, of which only %s is read.", name, sheet.title)
    width = max((len(cells) for _, cells in records), default=0)
    padded = [(line, [*cells, *[""] * (width - len(cells))]) for line, cells in records]
    return Grid.of(name, padded, wanted, partial(_extended, data, sheet.title))


def _records(name: str, sheet: Any) -> Iterator[Record]:
    sheet.reset_dimensions()  # which some writers get wrong
    total = 0
    for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells, total = list(map(as_cell, values)), total + len(values) + 1
        while cells and not cells[-1]:
            cells.pop()
        require_size(name, len(cells), total)
        if cells:
            yield line, cells


def _extended(data: bytes, title: str, width: int, more: Mapping[int, Sequence[Cell]]) -> bytes:
    source, output = zipfile.ZipFile(io.BytesIO(data)), io.BytesIO()
    path = _path_of(source, title)
    sheet = etree.fromstring(source.read(path), xml_parser())
    for dimension in sheet.findall("{*}dimension"):
        sheet.remove(dimension)
    line, space = 0, str(sheet.tag).removesuffix("worksheet")
    for row in sheet.iterfind("{*}sheetData/{*}row"):
        if (line := int(row.get("r", line + 1))) in more:
            row.attrib.pop("spans", "")
            for spare in [cell for cell in row.findall("{*}c") if _column(cell.get("r", "")) > width]:
                row.remove(spare)  # it has no value, or it would be within the width
            for column, cell in enumerate(more[line], width + 1):
                _add(row, space, f"{get_column_letter(column)}{line}", cell)
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        for part in source.namelist():
            archive.writestr(part, etree.tostring(sheet, encoding="utf-8") if part == path else source.read(part))
    return output.getvalue()


def _column(reference: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reference.rstrip("0123456789")[::-1]))


def _add(row: etree._Element, space: str, reference: str, cell: Cell) -> None:
    """An inline string is never a formula."""
    if isinstance(cell, str) and cell:
        text = etree.SubElement(etree.SubElement(row, f"{space}c", r=reference, t="inlineStr"), f"{space}is")
        etree.SubElement(text, f"{space}t").text = _NOT_XML.sub(" ", cell)
    elif isinstance(cell, float):
        etree.SubElement(etree.SubElement(row, f"{space}c", r=reference), f"{space}v").text = str(cell)


def _path_of(archive: zipfile.ZipFile, title: str) -> str:
    book, links = (
        etree.fromstring(archive.read(f"xl/{p}"), xml_parser()) for p in ("workbook.xml", "_rels/workbook.xml.rels")
    )
    sheet = next(own for own in book.iterfind("{*}sheets/{*}sheet") if own.get("name") == title)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    return posixpath.join("/xl", next(own.get("Target", "") for own in links if own.get("Id") == link)).lstrip("/")
