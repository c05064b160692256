"""Numbers, dates and places, as their ranks among the values of the same property."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kpreason.compute.arrays import Floats, Ints, concat, ints, locate

QUANTILES = 32
"""Numbers are cut into so many parts, and into halves, quarters and so on."""
AXES = ("", "longitude ", "latitude ")
_LONGEST = 32
"""Characters that are kept of how a number was written."""
_NUMBER = r"[+-]?[0-9.]+(?:e[+-]?[0-9]+)?"
_WKT = (
    r"(?i)^\s*(?<system><[^>]*>|srid=\d+;)?\s*(?:multi)?(?:point|linestring|polygon)\s*[zm]{0,2}[\s(]+"
    rf"(?<first>{_NUMBER})\s+(?<second>{_NUMBER})"
)


def coordinates(values: pl.DataFrame) -> Floats:
    """literals × AXES, from their `literal_values`; NaN where there is none. A shape lies at its first point."""
    written = values["form"].str.strip_chars().cast(pl.Float64, strict=False)  # many graphs keep numbers as strings
    place = values["form"].str.extract_groups(_WKT).struct.unnest()
    point = place.select(pl.col("first", "second").cast(pl.Float64, strict=False)).to_numpy()
    is_swapped = place["system"].str.contains("EPSG/0/4326").fill_null(False).to_numpy()  # latitude comes first there
    numbers = values["number"].fill_null(values["moment"]).fill_null(written).to_numpy()
    found = np.column_stack([numbers, np.where(is_swapped[:, None], point[:, ::-1], point)])
    return np.where(np.isfinite(found), found, np.nan)


class Numbers(NamedTuple):
    """Those that one step leads to, on one axis."""

    key: int
    axis: int
    links: Ints
    values: Floats


@dataclass(frozen=True)
class Scales:
    """Where the numbers of each step and axis are cut."""

    keys: Ints
    cuts: Floats
    texts: NDArray[np.str_]
    """Both are keys × (QUANTILES − 1): the values, and how they were written."""

    @staticmethod
    def of(numbers: Sequence[Numbers], forms: Callable[[Ints], pl.Series]) -> Scales:
        """`numbers` are sorted by key, and `forms` gives the literals that some links lead to."""
        shape = (len(numbers), QUANTILES - 1)
        places = [np.argsort(own.values)[np.arange(1, QUANTILES) * len(own.values) // QUANTILES] for own in numbers]
        cuts = np.array([own.values[at] for own, at in zip(numbers, places, strict=True)]).reshape(shape)
        written = forms(concat([own.links[at] for own, at in zip(numbers, places, strict=True)])).str.slice(0, _LONGEST)
        is_place = ints([own.axis for own in numbers])[:, None] > 0
        texts = np.where(is_place, cuts.astype(np.str_), np.array(written.to_list(), np.str_).reshape(shape))
        return Scales(ints([own.key for own in numbers]), cuts, texts)

    def quantiles(self, numbers: Sequence[Numbers]) -> tuple[Ints, Ints, Ints]:
        """The links, their axes, and in which part of its scale each value lies."""
        places, is_known = locate(self.keys, ints([own.key for own in numbers]))
        found = [(numbers[i], self.cuts[places[i]]) for i in np.flatnonzero(is_known).tolist()]
        return (
            concat([own.links for own, _ in found]),
            concat([np.full(len(own.links), own.axis) for own, _ in found]),
            concat([cuts.searchsorted(own.values, "right") for own, cuts in found]),
        )

    def in_words(self, step_key: int, value: str) -> str:
        """A value of the view `number`, such as "3/8", as "from 12 and below 15"."""
        fraction = value.split()[-1]
        axis, (part, parts) = value.removesuffix(fraction), map(int, fraction.split("/"))
        cuts = self.texts[self.keys.searchsorted(step_key ^ AXES.index(axis))]
        low = [f"from {cuts[part * QUANTILES // parts - 1]}"] if part else []
        high = [f"below {cuts[(part + 1) * QUANTILES // parts - 1]}"] if part + 1 < parts else []
        return f"at a {axis}" * bool(axis) + " and ".join(low + high)
