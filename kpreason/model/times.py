"""Dates, times and durations of XML Schema: their forms, and their exact values."""

import re
from datetime import date
from decimal import Decimal
from functools import lru_cache

import polars as pl

_YEAR, _MONTH, _DAY = "-?([1-9][0-9]{3,}|0[0-9]{3})", "(0[1-9]|1[0-2])", "(0[1-9]|[12][0-9]|3[01])"
_CLOCK = r"(([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](\.[0-9]+)?|24:00:00(\.0+)?)"
_ZONE = "(Z|[+-]((0[0-9]|1[0-3]):[0-5][0-9]|14:00))"
_SECONDS = r"[0-9]+(\.[0-9]+)?S"
_HOURS = f"T([0-9]+H([0-9]+M)?({_SECONDS})?|[0-9]+M({_SECONDS})?|{_SECONDS})"
_MONTHS, _DAYS = "([0-9]+Y([0-9]+M)?|[0-9]+M)", f"([0-9]+D({_HOURS})?|{_HOURS})"

DATATYPES = {
    "dateTime": ("dateTime", f"{_YEAR}-{_MONTH}-{_DAY}T{_CLOCK}{_ZONE}?"),
    "dateTimeStamp": ("dateTime", f"{_YEAR}-{_MONTH}-{_DAY}T{_CLOCK}{_ZONE}"),
    "date": ("date", f"{_YEAR}-{_MONTH}-{_DAY}{_ZONE}?"),
    "gYearMonth": ("gYearMonth", f"{_YEAR}-{_MONTH}{_ZONE}?"),
    "gYear": ("gYear", f"{_YEAR}{_ZONE}?"),
    "gMonthDay": ("gMonthDay", f"--{_MONTH}-{_DAY}{_ZONE}?"),
    "gMonth": ("gMonth", f"--{_MONTH}{_ZONE}?"),
    "gDay": ("gDay", f"---{_DAY}{_ZONE}?"),
    "time": ("time", f"{_CLOCK}{_ZONE}?"),
    "duration": ("duration", f"-?P({_MONTHS}{_DAYS}?|{_DAYS})"),
    "yearMonthDuration": ("duration", f"-?P{_MONTHS}"),
    "dayTimeDuration": ("duration", f"-?P{_DAYS}"),
}
"""The value space and the forms of each."""
SPACES = {space for space, _ in DATATYPES.values()}

# What has no year is placed in a leap year, and what has no month in a long one.
_PLACED = {
    "gMonthDay": ("^-", "1972"),
    "gMonth": ("^-", "1972"),
    "gDay": ("^--", "1972-12"),
    "time": ("^", "1972-12-31T"),
}
_MOMENT = (
    r"^(?<year>-?[0-9]{4,11})(?:-(?<month>[0-9]{2}))?(?:-(?<day>[0-9]{2}))?"
    r"(?:T(?<hour>[0-9]{2}):(?<minute>[0-9]{2}):(?<second>[0-9]{2})(?:\.(?<fraction>[0-9]*?)0*)?)?"
    r"(?<zone>Z|(?<east>[+-])(?<hours>[0-9]{2}):(?<minutes>[0-9]{2}))?$"
)
_DURATION = (
    r"^(?<sign>-)?P(?:(?<year>[0-9]+)Y)?(?:(?<month>[0-9]+)M)?(?:(?<day>[0-9]+)D)?"
    r"(?:T(?:(?<hour>[0-9]+)H)?(?:(?<minute>[0-9]+)M)?(?:(?<second>[0-9]+)(?:\.(?<fraction>[0-9]*?)0*)?S)?)?$"
)
_CYCLE_DAYS = 146_097  # the calendar repeats after 400 years


def _number(name: str, default: int = 0) -> pl.Expr:
    return pl.col(name).fill_null(str(default)).cast(pl.Int64, strict=False)


def _clock() -> pl.Expr:
    return _number("hour") * 3600 + _number("minute") * 60 + _number("second")


def moments(forms: pl.Series, space: str) -> pl.DataFrame:
    """The instant at which each starts, as `literal_values` has it: key, moment and exact. Null for no such day.

    A time without a zone equals none that has one, and is ordered as if it were in UTC.
    """
    if space in _PLACED:
        forms = forms.str.replace("^24:", "00:").str.replace(*_PLACED[space])
    parts = forms.str.extract_groups(_MOMENT).struct.unnest()
    year = pl.col("year").cast(pl.Int64)
    day = pl.format("{}-{}-{}", 2000 + year % 400, _number("month", 1), _number("day", 1))
    days = day.str.to_date("%Y-%m-%d", strict=False).cast(pl.Int64) + (year // 400 - 5) * _CYCLE_DAYS
    offset = (_number("hours") * 3600 + _number("minutes") * 60) * pl.when(pl.col("east") == "-").then(-1).otherwise(1)
    seconds, fraction = pl.col("seconds"), pl.col("fraction")
    exact = pl.format("{}+{}", seconds, fraction)
    return parts.with_columns(seconds=days * 86400 + _clock() - offset, fraction="0." + fraction.fill_null("")).select(
        key=pl.format("{} {}", exact, pl.col("zone").is_null()),
        moment=seconds + (fraction + "0").cast(pl.Float64),
        exact=exact,
    )


def duration_keys(forms: pl.Series) -> pl.Series:
    """A duration is a number of months and a number of seconds."""
    months, seconds = _number("year") * 12 + _number("month"), _number("day") * 86400 + _clock()
    key = pl.format("{}{} {}.{}", pl.col("sign").fill_null(""), months, seconds, pl.col("fraction").fill_null(""))
    return forms.str.extract_groups(_DURATION).struct.unnest().select(key.replace("-0 0.", "0 0.")).to_series()


@lru_cache(1 << 12)
def lengths(key: str) -> list[Decimal]:
    """Of a duration, in seconds from each of the four months by which XML Schema orders them.

    One is less than another if it is from each of them. So P1M and P30D have no order.
    """
    sign, (months, seconds) = -1 if "-" in key else 1, re.findall("[0-9.]+", key)
    cycles, rest = divmod(sign * int(months), 400 * 12)

    def days(year: int, month: int) -> int:
        years, end = divmod(month - 1 + rest, 12)
        return (date(year + years, end + 1, 1) - date(year, month, 1)).days + cycles * _CYCLE_DAYS

    return [days(*start) * 86400 + sign * Decimal(seconds) for start in ((1696, 9), (1697, 2), (1903, 3), (1903, 7))]
