"""Results for people: as plain text, and as HTML for a notebook."""

import re
from collections.abc import Sequence
from html import escape
from textwrap import indent

Table = tuple[Sequence[str], Sequence[Sequence[str]]]
"""A header, and rows."""
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_RIGHT_TO_LEFT = r"[\u0590-\u08ff\u200f\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
_AFTER_RIGHT_TO_LEFT = re.compile(rf"{_RIGHT_TO_LEFT}[0-9_]*(?:[^\w ]* {{2,}}|[^\w ]* \W*(?=[0-9]))")


class Shown:
    """A result that gives its `_parts`, or else its own `__str__`."""

    def _parts(self) -> Sequence[str | Table]:
        return [str(self)]

    def _text(self) -> str:
        return "\n".join(part if isinstance(part, str) else indent(table(*part), "  ") for part in self._parts())

    def as_markdown(self) -> str:
        return markdown(self._parts())

    def _repr_html_(self) -> str:
        parts = (f"<pre>{escape(part)}</pre>" if isinstance(part, str) else _html(*part) for part in self._parts())
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'  # or else $a$ would be a formula


def _html(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f'<{tag} style="text-align:left">{escape(cell)}</{tag}>' for cell in cells) + "</tr>"

    return (
        f"<table><thead>{line('th', header)}</thead><tbody>{''.join(line('td', row) for row in rows)}</tbody></table>"
    )


def printable(text: str) -> str:
    """So that data can neither steer a terminal nor reorder what stands beside it."""
    return _fenced(_escaped(text))


def _escaped(text: str) -> str:
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def _fenced(text: str) -> str:
    """A number or a column after a word that runs from right to left would join its run, unless a left-to-right mark
    comes first. Unlike an isolate, that stands apart from the word, and so is not copied with a name."""
    return _AFTER_RIGHT_TO_LEFT.sub("\\g<0>\u200e", text)


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    cells = [[_escaped(cell) for cell in row] for row in (header, *rows)]
    widths = [min(max(len(row[i]) for row in cells), 100) for i in range(len(header))]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(_fenced("  ".join(map(str.ljust, row, widths)).rstrip()) for row in cells)


def markdown(parts: Sequence[str | Table]) -> str:
    return "\n\n".join(_inert(part) if isinstance(part, str) else _markdown_table(*part) for part in parts)


def _markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [map(_inert, header), ["---"] * len(header), *(map(_inert, row) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _inert(text: str) -> str:
    """No markup. GitHub would also make a link of an address, a mention or a number, unless a word joiner breaks it."""
    text = re.sub(r"[\\`*_\[\]<>|~&$#]", r"\\\g<0>", printable(text.strip()))
    return re.sub(r"@|#|:(?=//)|\bwww(?=\.)", r"\g<0>&NoBreak;", text)


def no_formula(cell: str) -> str:
    """A spreadsheet would run a cell that starts like one."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r")) else cell


def says_more(label: str, term: str) -> bool:
    """Than the end of the term's IRI."""
    return not term.lower().rstrip(">").endswith(label.lower())


def described(term: str, label: str) -> str:
    return f'{term} "{label}"' if says_more(label, term) else term


def count(number: int, noun: str) -> str:
    plural = noun + "es" if noun.endswith("s") else noun + "s"
    return f"{number:,} {noun if number == 1 else plural}"


def some(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
