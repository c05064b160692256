"""The built-ins that rules can test. Each takes two columns of terms and says which rows pass."""

import operator
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from kpreason.compute.arrays import Ints, Mask, groups, numbered, pack, unpack
from kpreason.model.errors import InputError
from kpreason.model.literals import KNOWN_DATATYPES, holds, literal_values, truth
from kpreason.model.terms import Kind, Terms
from kpreason.model.times import lengths

Builtin: TypeAlias = Callable[[Terms, Ints, Ints], Mask]


def _numeric(compare: Callable[[Any, Any], Any]) -> Builtin:
    """Numbers compare with numbers, dates with dates, times with times, and so on. NaN only differs."""

    def test(terms: Terms, left: Ints, right: Ints) -> Mask:
        a, b = literal_values(terms, left), literal_values(terms, right)
        are_numbers = truth(a["number"].is_not_null() & b["number"].is_not_null())
        numbers, others = (side["number"].to_numpy() for side in (a, b))
        is_on_one_scale = truth(a["scale"] == b["scale"])
        passed: Mask = (are_numbers & compare(numbers, others)) | (
            is_on_one_scale & truth(compare(a["moment"], b["moment"]))
        )
        rounded_alike = (numbers == others) | (is_on_one_scale & truth(a["moment"] == b["moment"]))
        for row in np.flatnonzero(rounded_alike & truth(a["exact"] != b["exact"])).tolist():
            passed[row] = compare(*(sum(map(Fraction, map(Decimal, side["exact"][row].split("+")))) for side in (a, b)))
        for row in np.flatnonzero(truth((a["space"] == "duration") & (b["space"] == "duration"))).tolist():
            outcomes = map(compare, lengths(a["key"][row]), lengths(b["key"][row]))
            passed[row] = any(outcomes) if compare is operator.ne else all(outcomes)
        return passed

    return test


def _textual(compare: Callable[[pl.Series, pl.Series], pl.Series]) -> Builtin:
    def test(terms: Terms, left: Ints, right: Ints) -> Mask:
        pairs, pair_of = numbered(pack(left, right))
        a, b = (literal_values(terms, ids)["form"].fill_null(terms.values(ids)) for ids in unpack(pairs))
        try:
            return truth(compare(a, b))[pair_of]
        except pl.exceptions.ComputeError as error:
            raise InputError(f"A rule's regular expression is not valid: {str(error).split('This error')[0]}") from None

    return test


def _membership(wanted: bool) -> Builtin:
    def test(terms: Terms, literals: Ints, datatypes: Ints) -> Mask:
        passed = np.zeros(len(literals), np.bool_)
        for datatype, rows in groups(datatypes):
            if (iri := terms.value(datatype)) in KNOWN_DATATYPES:
                passed[rows] = truth(holds(literal_values(terms, literals[rows]), iri) == wanted)
        return passed

    return test


def _is_literal(terms: Terms, left: Ints, right: Ints) -> Mask:
    passed: Mask = (terms.kinds[left] == Kind.LITERAL) == terms[right[0]].startswith('"true"')
    return passed


def _same_value(terms: Terms, left: Ints, right: Ints) -> Mask:
    return truth(literal_values(terms, left)["key"] == literal_values(terms, right)["key"])


def _other_value(terms: Terms, left: Ints, right: Ints) -> Mask:
    a, b = literal_values(terms, left), literal_values(terms, right)
    # Two spellings of one XML fragment cannot be told from two values here.
    comparable = a["space"].is_not_null() & b["space"].is_not_null() & (a["space"] != "xml")
    return truth(comparable & (a["key"] != b["key"]))


def _equal(terms: Terms, left: Ints, right: Ints) -> Mask:
    passed: Mask = (left == right) | _same_value(terms, left, right) | _numeric(operator.eq)(terms, left, right)
    return passed & ~truth(literal_values(terms, left)["number"].is_nan())


def _ordered(compare: Callable[[Any, Any], Any]) -> Builtin:
    """SWRL has one order for numbers, for dates and for strings."""

    def test(terms: Terms, left: Ints, right: Ints) -> Mask:
        a, b = literal_values(terms, left), literal_values(terms, right)
        are_strings = a["space"].is_in(["string", "text"]) & b["space"].is_in(["string", "text"])
        return truth(are_strings & compare(a["form"], b["form"])) | _numeric(compare)(terms, left, right)

    return test


ORDERINGS = {
    "swrlb:lessThan": operator.lt,
    "swrlb:lessThanOrEqual": operator.le,
    "swrlb:greaterThan": operator.gt,
    "swrlb:greaterThanOrEqual": operator.ge,
}
BOUNDS = dict(zip(("maxExclusive", "maxInclusive", "minExclusive", "minInclusive"), ORDERINGS, strict=True))
"""The ordering that each bound of XML Schema, and of SHACL, asks for."""
BUILTINS: dict[str, Builtin] = {
    "log:equalTo": lambda _, left, right: np.equal(left, right),
    "log:notEqualTo": lambda _, left, right: np.not_equal(left, right),
    "math:equalTo": _numeric(operator.eq),
    "math:notEqualTo": _numeric(operator.ne),
    "math:lessThan": _numeric(operator.lt),
    "math:greaterThan": _numeric(operator.gt),
    "math:notLessThan": _numeric(operator.ge),
    "math:notGreaterThan": _numeric(operator.le),
    "string:lessThan": _textual(operator.lt),
    "string:greaterThan": _textual(operator.gt),
    "string:notLessThan": _textual(operator.ge),
    "string:notGreaterThan": _textual(operator.le),
    "string:equalIgnoringCase": _textual(lambda a, b: a.str.to_lowercase() == b.str.to_lowercase()),
    "string:contains": _textual(lambda a, b: a.str.contains(pl.lit(b), literal=True)),
    "string:containsIgnoringCase": _textual(
        lambda a, b: a.str.to_lowercase().str.contains(pl.lit(b.str.to_lowercase()), literal=True)
    ),
    "string:startsWith": _textual(lambda a, b: a.str.starts_with(pl.lit(b))),
    "string:endsWith": _textual(lambda a, b: a.str.ends_with(pl.lit(b))),
    "string:matches": _textual(lambda a, b: a.str.contains(pl.lit(b))),
    "string:notMatches": _textual(lambda a, b: ~a.str.contains(pl.lit(b))),
    "swrlb:equal": _equal,
    "swrlb:notEqual": lambda terms, left, right: ~_equal(terms, left, right),
    **{name: _ordered(compare) for name, compare in ORDERINGS.items()},
    "kp:isLiteral": _is_literal,
    "kp:sameValue": _same_value,
    "kp:otherValue": _other_value,
    "kp:within": _membership(True),
    "kp:outside": _membership(False),
}
