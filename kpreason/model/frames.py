"""Results as data frames."""

from collections.abc import Iterable
from dataclasses import fields
from typing import TYPE_CHECKING, Any, TypeVar

import polars as pl

from kpreason.model.errors import InputError

if TYPE_CHECKING:
    import pandas

Row = TypeVar("Row")


class Tabular:
    def _columns(self) -> dict[str, list[Any]]:
        raise NotImplementedError

    def to_polars(self) -> pl.DataFrame:
        return pl.DataFrame(self._columns(), strict=False)

    def to_pandas(self) -> "pandas.DataFrame":
        try:
            import pandas
        except ImportError:
            raise InputError("to_pandas needs pandas: pip install pandas. to_polars needs nothing more.") from None
        return pandas.DataFrame(self._columns())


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
