"""Results as data frames, and as tables in a notebook."""

from collections.abc import Iterable, Sequence
from dataclasses import fields
from typing import TYPE_CHECKING, Any, TypeVar

import polars as pl

from kpreason.model.errors import InputError
from kpreason.model.tables import Shown, Table, count, some

if TYPE_CHECKING:
    import pandas

Row = TypeVar("Row")
_MOST_SHOWN = 25


class Tabular(Shown):
    def _columns(self) -> dict[str, list[Any]]:
        raise NotImplementedError

    def _parts(self) -> Sequence[str | Table]:
        columns = self._columns()
        rows = list(zip(*columns.values(), strict=True))
        shown = [[_cell(value) for value in row] for row in rows[:_MOST_SHOWN]]
        rest = f", of which these are the first {_MOST_SHOWN}; to_polars() has all" if len(rows) > _MOST_SHOWN else ""
        return [(list(columns), shown), count(len(rows), "row") + rest]

    def to_polars(self) -> pl.DataFrame:
        return pl.DataFrame(self._columns(), strict=False)

    def to_pandas(self) -> "pandas.DataFrame":
        try:
            import pandas
        except ImportError:
            raise InputError("to_pandas needs pandas: pip install pandas. to_polars needs nothing more.") from None
        return pandas.DataFrame(self._columns())


def _cell(value: object) -> str:
    if isinstance(value, list | tuple):
        return some([_cell(item) for item in value])
    if isinstance(value, float) and 0 < value < 1:
        return f"{value:.4g}"
    return "" if value is None else str(value)


class Rows(Tabular, list[Row]):
    """A list of dataclasses of one kind, whose fields are the columns. The field `cls` is the column "class"."""

    def __init__(self, kind: type[Row], rows: Iterable[Row]) -> None:
        super().__init__(rows)
        self._types = {field.name: field.type for field in fields(kind)}  # type: ignore[arg-type]

    def _columns(self) -> dict[str, list[Any]]:
        return {"class" if name == "cls" else name: [getattr(row, name) for row in self] for name in self._types}

    def to_polars(self) -> pl.DataFrame:
        kinds = (pl.Float64 if kind in (float, "float") else pl.String for kind in self._types.values())
        return super().to_polars() if self else pl.DataFrame(schema=dict(zip(self._columns(), kinds, strict=True)))
