"""The values of literals: which are equal, which are ill-typed, and which datatype holds them."""

from collections.abc import Collection
from functools import lru_cache
from xml.parsers.expat import ExpatError, ParserCreate

import numpy as np
import polars as pl

from kpreason.compute.arrays import Ints, Mask, distinct
from kpreason.model import times
from kpreason.model.terms import Kind, Terms, taken_apart
from kpreason.model.vocabulary import OWL, RDF, RDFS, XSD

_BITS = {"long": 64, "int": 32, "short": 16, "byte": 8}
_BOUNDS: dict[str, tuple[int | None, int | None]] = {
    "integer": (None, None),
    "nonNegativeInteger": (0, None),
    "positiveInteger": (1, None),
    "nonPositiveInteger": (None, 0),
    "negativeInteger": (None, -1),
    **{name: (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) for name, bits in _BITS.items()},
    **{f"unsigned{name.title()}": (0, 2**bits - 1) for name, bits in _BITS.items()},
}
_DECIMAL = r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)"
_FLOAT = rf"{_DECIMAL}([eE][+-]?[0-9]+)?|[+-]?INF|NaN"

# The value space of each datatype, and the forms that it allows. Value spaces share no value.
DATATYPES: dict[str, tuple[str, str]] = {
    **{XSD + name: ("number", r"[+-]?[0-9]+") for name in _BOUNDS},
    XSD + "decimal": ("number", _DECIMAL),
    XSD + "double": ("double", _FLOAT),
    XSD + "float": ("float", _FLOAT),
    XSD + "boolean": ("boolean", "true|false|0|1"),
    XSD + "string": ("string", r"[^\x00]*"),
    XSD + "normalizedString": ("string", r"[^\t\r\n]*"),
    XSD + "token": ("string", r"([^ \t\r\n]+( [^ \t\r\n]+)*)?"),
    XSD + "language": ("string", r"[a-zA-Z]{1,8}(-[a-zA-Z0-9]{1,8})*"),
    XSD + "NMTOKEN": ("string", r"[\w.:-]+"),
    XSD + "Name": ("string", r"[\p{L}_:][\w.:-]*"),
    XSD + "NCName": ("string", r"[\p{L}_][\w.-]*"),
    RDF + "langString": ("text", "(?s).*"),
    XSD + "anyURI": ("uri", "(?s).*"),
    XSD + "hexBinary": ("hex", "([0-9a-fA-F]{2})*"),
    XSD + "base64Binary": ("base64", r"[A-Za-z0-9+/=\s]*"),
    RDF + "XMLLiteral": ("xml", "(?s).*"),
    **{XSD + name: described for name, described in times.DATATYPES.items()},
}
_UNIONS = {RDF + "PlainLiteral": ("string", "text"), OWL + "real": ("number",), OWL + "rational": ("number",)}
KNOWN_DATATYPES = (*DATATYPES, *_UNIONS, RDFS + "Literal")
OWL_DATATYPES = frozenset(KNOWN_DATATYPES) - {XSD + name for name in times.DATATYPES if "dateTime" not in name}
"""An ill-formed literal of one of these is a contradiction."""
_FEW = 100
_DATES = ("dateTime", "date", "gYear", "gYearMonth")
_COLUMNS = {
    "space": pl.String,
    "key": pl.String,
    "number": pl.Float64,
    "moment": pl.Float64,
    "exact": pl.String,
    "scale": pl.String,
}


def literal_values(terms: Terms, ids: Ints) -> pl.DataFrame:
    """One row for each id, all null where it is no literal.

    form, datatype: as written. space: null if the datatype is unknown or the literal ill-formed. key: equal exactly
    for equal values. number: of a numeric literal. moment: of a date or a time, in seconds on its scale. exact: a
    decimal number or a moment without rounding, as decimals with "+" between them.
    """
    literals = distinct(ids[terms.kinds[ids] == Kind.LITERAL])
    texts = terms.decode(literals)
    frame = _values_of_few(*texts.to_list()) if len(texts) <= _FEW else _values(texts)
    rows = pl.Series(literals.searchsorted(ids)).set(pl.Series(terms.kinds[ids] != Kind.LITERAL), None)
    return frame.select(pl.all().gather(rows))


@lru_cache(64)
def _values_of_few(*texts: str) -> pl.DataFrame:
    """Those of an ontology are asked for after every change, and a few cost as much as thousands."""
    return _values(pl.Series(texts, dtype=pl.String))


def _values(texts: pl.Series) -> pl.DataFrame:
    blank = [pl.lit(None, dtype).alias(name) for name, dtype in _COLUMNS.items()]
    frame = taken_apart(texts).with_columns(texts.alias("text"), *blank).with_row_index("row")
    parts = frame.partition_by("datatype")
    frame = pl.concat([_valued(part) if part["datatype"][0] in DATATYPES else part for part in parts] or [frame])
    frame = frame.sort("row") if len(parts) > 1 else frame
    return frame.drop("row").with_columns(key=pl.coalesce(pl.col("space") + ":" + pl.col("key"), "text"))


def _valued(frame: pl.DataFrame) -> pl.DataFrame:
    """Of literals of one known datatype."""
    datatype, form, key = frame["datatype"][0], pl.col("form"), pl.col("key")
    space, pattern = DATATYPES[datatype]
    valid = form.str.contains(f"^(?:{pattern})$")
    if space == "number":
        digits = form.str.replace(r"^[+-]?0*", "").str.replace(r"\.0*$|(\.[0-9]*[1-9])0+$", "${1}")
        sign = pl.when(form.str.starts_with("-") & (digits != "")).then(pl.lit("-")).otherwise(pl.lit(""))
        frame = frame.with_columns(key=sign + digits.str.replace(r"^(\.|$)", "0${1}"))
        valid &= _within_bounds(key, datatype)
        frame = frame.with_columns(exact=pl.when(valid).then(key))
    elif space in ("double", "float"):
        frame = frame.with_columns(
            key=form.cast(pl.Float32 if space == "float" else pl.Float64, strict=False).cast(pl.String)
        )
    elif space == "duration":
        frame = frame.with_columns(key=times.duration_keys(frame["form"]))
    elif space in times.SPACES:
        found = times.moments(frame["form"], space)
        frame = frame.with_columns(found).with_columns(scale=pl.lit("date" if space in _DATES else space))
        valid &= key.is_not_null()
    else:
        spelt = {
            "boolean": form.is_in(["true", "1"]).cast(pl.String),
            "hex": form.str.to_uppercase(),
            "base64": form.str.replace_all(r"\s", ""),
            "text": pl.col("text"),
        }
        frame = frame.with_columns(key=spelt.get(space, form))
        valid &= pl.Series([_is_xml(text) for text in frame["form"]]) if space == "xml" else True
    if space in ("number", "double", "float"):
        frame = frame.with_columns(number=pl.when(valid).then(form).cast(pl.Float64, strict=False))
    return frame.with_columns(space=pl.when(valid).then(pl.lit(space)))


def _within_bounds(digits: pl.Expr, datatype: str) -> pl.Expr:
    """Of integers without a plus sign or leading zeros. Their first 30 characters are past any bound already."""
    low, high = _BOUNDS.get(datatype.removeprefix(XSD), (None, None))
    value, inside = digits.str.slice(0, 30).cast(pl.Int128, strict=False), pl.lit(True)
    for bound, sign in ((low, 1), (high, -1)):
        if bound is not None:
            inside &= (value - pl.lit(str(bound)).cast(pl.Int128)) * sign >= 0
    return inside.fill_null(False)


def _is_xml(fragment: str) -> bool:
    try:
        ParserCreate().Parse(f"<x>{fragment}</x>", True)
    except ExpatError:
        return False
    return True


def holds(values: pl.DataFrame, datatype: str) -> pl.Series:
    """Whether the datatype holds each value; null where that cannot be known."""
    space = pl.col("space")
    if datatype == RDFS + "Literal":
        return values["form"].is_not_null().replace(False, None)
    if datatype in _UNIONS:
        inside = space.is_in(_UNIONS[datatype])
    else:
        wanted, pattern = DATATYPES[datatype]
        form = pl.col("exact" if wanted == "number" else "form")
        inside = (space == wanted) & form.str.contains(f"^(?:{pattern})$") & _within_bounds(form, datatype)
    return values.select(pl.when(space.is_not_null()).then(inside)).to_series()


def truth(answers: pl.Series) -> Mask:
    return answers.fill_null(False).to_numpy()


def ill_formed(terms: Terms, ids: Ints | None = None, datatypes: Collection[str] = DATATYPES) -> Ints:
    """The literals, among these terms or among all, whose form their datatype does not allow."""
    ids = np.flatnonzero(terms.kinds == Kind.LITERAL) if ids is None else ids[terms.kinds[ids] == Kind.LITERAL]
    if len(ids):
        texts = terms.decode(ids)
        ids = ids[(texts.str.ends_with(">") | texts.str.contains(r"\u0000", literal=True)).to_numpy()]
    if not len(ids):
        return ids
    values = literal_values(terms, ids)
    return ids[truth(values["space"].is_null() & values["datatype"].is_in(list(DATATYPES.keys() & datatypes)))]
