"""The values of literals: which are equal, which are ill-typed, and which datatype holds them."""

import math
from xml.parsers.expat import ExpatError, ParserCreate

import numpy as np
import polars as pl

from kpreason.model.arrays import NONE, Ints, Mask, distinct
from kpreason.model.terms import Kind, Terms
from kpreason.model.vocabulary import OWL, RDF, RDFS, XSD

_BITS = {"long": 64, "int": 32, "short": 16, "byte": 8}
_INTEGERS = {
    "integer": (-math.inf, math.inf),
    "nonNegativeInteger": (0, math.inf),
    "positiveInteger": (1, math.inf),
    "nonPositiveInteger": (-math.inf, 0),
    "negativeInteger": (-math.inf, -1),
    **{name: (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) for name, bits in _BITS.items()},
    **{f"unsigned{name.title()}": (0, 2**bits - 1) for name, bits in _BITS.items()},
}
_DECIMAL = r"[+-]?(\d+(\.\d*)?|\.\d+)"
_FLOAT = rf"{_DECIMAL}([eE][+-]?\d+)?|[+-]?INF|NaN"
_TIME = r"-?\d{4,}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?"
_ZONE = r"(Z|[+-]\d\d:\d\d)"

# The datatypes of OWL 2: the value space of each, and the forms that it allows. Value spaces share no value.
DATATYPES: dict[str, tuple[str, str]] = {
    **{XSD + name: ("number", r"[+-]?\d+") for name in _INTEGERS},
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
    XSD + "dateTime": ("time", f"{_TIME}{_ZONE}?"),
    XSD + "dateTimeStamp": ("time", f"{_TIME}{_ZONE}"),
    RDF + "XMLLiteral": ("xml", "(?s).*"),
}
_UNIONS = {RDF + "PlainLiteral": ("string", "text"), OWL + "real": ("number",), OWL + "rational": ("number",)}
KNOWN_DATATYPES = (*DATATYPES, *_UNIONS, RDFS + "Literal")
_SPACES = {datatype: space for datatype, (space, _) in DATATYPES.items()}
_DATES = [XSD + name for name in ("dateTime", "dateTimeStamp", "date", "gYear", "gYearMonth")]


def literal_values(terms: Terms, ids: Ints) -> pl.DataFrame:
    """One row for each id, all null where it is no literal.

    form, datatype: as written. space: null if the datatype is unknown or the literal ill-typed. key: equal exactly
    for equal values. number: of a numeric literal. moment: of a date or time, in seconds.
    """
    literals = distinct(ids[terms.kinds[ids] == Kind.LITERAL])
    form, datatype, space = pl.col("form"), pl.col("datatype"), pl.col("space")
    frame = terms.literals(literals).with_columns(text=terms.decode(literals))
    valid = pl.lit(False)
    for present in DATATYPES.keys() & set(frame["datatype"].unique()):
        valid |= (datatype == present) & form.str.contains(f"^({DATATYPES[present][1]})$")
    if len(fragments := frame.filter(datatype == RDF + "XMLLiteral")["form"]):
        valid &= (datatype != RDF + "XMLLiteral") | form.is_in([text for text in fragments if _is_xml(text)])
    frame = frame.with_columns(space=pl.when(valid).then(datatype.replace_strict(_SPACES, default=None)))
    frame = frame.with_columns(
        number=pl.when(space.is_in(["number", "double", "float"])).then(form).cast(pl.Float64, strict=False),
        moment=_seconds(pl.when(datatype.is_in(_DATES)).then(form)),
    )
    value = (
        pl.when((space == "time") & form.str.contains(f"{_ZONE}$"))
        .then(pl.col("moment").cast(pl.String).fill_null(form))
        .when(space == "hex")
        .then(form.str.to_uppercase())
        .when(space == "text")
        .then("text")
        .otherwise(form)
    )
    frame = frame.with_columns(key=pl.coalesce(space + ":" + value, "text"))
    rows = pl.Series(literals.searchsorted(ids)).set(pl.Series(terms.kinds[ids] != Kind.LITERAL), None)
    return frame.select(pl.all().gather(rows))


def _is_xml(fragment: str) -> bool:
    try:
        ParserCreate().Parse(f"<x>{fragment}</x>", True)
    except ExpatError:
        return False
    return True


def _seconds(form: pl.Expr) -> pl.Expr:
    parts = form.str.extract_groups(rf"^(\d{{4}})(-\d\d)?(-\d\d)?(T[\d:.]+)?{_ZONE}?$").struct
    defaults = ("", "-01", "-01", "T00:00:00", "Z")
    whole = pl.concat_str(parts[i].fill_null(default) for i, default in enumerate(defaults))
    return whole.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f%#z", strict=False).dt.epoch("us") / 1e6


def holds(values: pl.DataFrame, datatype: str) -> pl.Series:
    """Whether the datatype holds each value; null where that cannot be known."""
    space, form = pl.col("space"), pl.col("form")
    if datatype == RDFS + "Literal":
        return values["form"].is_not_null().replace(False, None)
    if datatype in _UNIONS:
        inside = space.is_in(_UNIONS[datatype])
    else:
        wanted, pattern = DATATYPES[datatype]
        inside = (space == wanted) & form.str.contains(f"^({pattern})$")
        if bounds := _INTEGERS.get(datatype.removeprefix(XSD)):
            inside &= pl.col("number").is_between(float(bounds[0]), float(bounds[1]))
    return values.select(pl.when(space.is_not_null()).then(inside)).to_series()


def truth(answers: pl.Series) -> Mask:
    return answers.fill_null(False).to_numpy()


class IllTyped:
    """Finds the literals whose form their datatype does not allow, looking at each term once."""

    def __init__(self, terms: Terms) -> None:
        self._terms, self._seen, self._found = terms, 0, NONE

    def __call__(self) -> Ints:
        fresh = self._terms.text[self._seen :]
        suspect = fresh.str.starts_with('"') & (fresh.str.ends_with(">") | fresh.str.contains(r"\u0000", literal=True))
        ids = np.flatnonzero(suspect) + self._seen
        self._seen += len(fresh)
        if len(ids):
            values = literal_values(self._terms, ids)
            bad = values["space"].is_null() & values["datatype"].is_in(list(DATATYPES))
            self._found = np.concatenate([self._found, ids[truth(bad)]])
        return self._found
