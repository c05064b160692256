"""Results for people: as plain text, and as HTML for a notebook."""

import re
from collections.abc import Sequence
from html import escape
from textwrap import indent

Table = tuple[Sequence[str], Sequence[Sequence[str]]]
"""A header, and rows."""


class Shown:
    """A result that gives its `_parts`, or else its own `__str__`."""

    def _parts(self) -> Sequence[str | Table]:
        return [str(self)]

    def _text(self) -> str:
        return "\n".join(part if isinstance(part, str) else indent(table(*part), "  ") for part in self._parts())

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
    """With control characters escaped, so that data cannot steer a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: found[0].encode("unicode_escape").decode(), text)


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    cells = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [min(max(len(row[i]) for row in cells), 100) for i in range(len(header))]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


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
