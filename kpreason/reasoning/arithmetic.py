"""The built-ins that give a variable its value, with the types of XPath: integers, then decimals, then doubles."""

import decimal
import math
import operator
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pyoxigraph as ox

from kpreason.compute.arrays import Ints, ints
from kpreason.model.errors import LimitError
from kpreason.model.literals import literal_values
from kpreason.model.terms import Terms
from kpreason.model.vocabulary import KP, XSD

MAX_DIGITS, MAX_CHARACTERS = 80, 100_000
_PLACES = Decimal("1e-18")  # as many as Oxigraph's decimals have
_EXACT = decimal.Context(prec=MAX_DIGITS + 20, Emax=MAX_DIGITS - 1)


class Function(NamedTuple):
    in_swrl: str
    arity: int | None
    """None if it takes any number of arguments."""
    apply: Callable[..., Any]


FUNCTIONS = {
    "math:sum": Function("add", None, lambda *numbers: sum(numbers)),
    "math:product": Function("multiply", None, lambda *numbers: math.prod(numbers)),
    "math:difference": Function("subtract", 2, operator.sub),
    "math:quotient": Function("divide", 2, operator.truediv),
    "math:integerQuotient": Function("integerDivide", 2, lambda a, b: int(a / b)),
    "math:remainder": Function("mod", 2, lambda a, b: a - b * int(a / b)),
    "math:exponentiation": Function("pow", 2, operator.pow),
    "math:negation": Function("unaryMinus", 1, operator.neg),
    "math:absoluteValue": Function("abs", 1, abs),
    "math:floor": Function("floor", 1, lambda a: type(a)(math.floor(a))),
    "math:ceiling": Function("ceiling", 1, lambda a: type(a)(math.ceil(a))),
    "math:rounded": Function("round", 1, lambda a: type(a)(math.floor(a + type(a)("0.5")))),
    "math:roundedHalfToEven": Function("roundHalfToEven", 1, lambda a: type(a)(round(a))),
    "string:concatenation": Function("stringConcat", None, lambda *texts: "".join(texts)),
    "string:length": Function("stringLength", 1, len),
    "string:lowerCase": Function("lowerCase", 1, str.lower),
    "string:upperCase": Function("upperCase", 1, str.upper),
}


def compute(builtin: str, terms: Terms, arguments: Sequence[Ints]) -> Ints:
    """The result for each row. It is -1 where there is none, as for a division by zero or the sum of two words."""
    rows, row_of = np.unique(np.column_stack(arguments), axis=0, return_inverse=True)
    columns = (literal_values(terms, column).select("form", "datatype", "number", "space").rows() for column in rows.T)
    with decimal.localcontext(_EXACT):
        results = [_result(builtin, *zip(*row, strict=True)) for row in zip(*columns, strict=True)]
    ids = np.full(len(results), -1)
    ids[[result is not None for result in results]] = terms.encode(as_stored([r for r in results if r is not None]))
    return ints(ids[row_of.ravel()])


def as_stored(literals: Sequence[ox.Literal]) -> list[str]:
    """In N-Triples syntax, spelt as the data's literals are."""
    store, link = ox.Store(), ox.NamedNode(KP)
    store.extend(ox.Quad(ox.BlankNode(f"n{place}"), link, literal) for place, literal in enumerate(literals))
    spelt = {str(quad.subject): str(quad.object) for quad in store}
    return [spelt[f"_:n{place}"] for place in range(len(literals))]


def _result(builtin: str, *described: Sequence[Any]) -> ox.Literal | None:
    forms, datatypes, numbers, spaces = described
    function = FUNCTIONS[builtin].apply
    if builtin.startswith("string:"):
        if None in forms:
            return None
        if sum(map(len, forms)) > MAX_CHARACTERS:
            raise LimitError(f"A rule gives {builtin} more than {MAX_CHARACTERS:,} characters. Does it feed itself?")
        return ox.Literal(function(*forms))
    if None in numbers:
        return None
    inexact = next((space for space in ("double", "float") if space in spaces), None)
    try:
        value = function(*(numbers if inexact else map(Decimal, forms)))
    except decimal.Overflow:
        raise LimitError(f"A rule's {builtin} has more than {MAX_DIGITS} digits. Does the rule feed itself?") from None
    except (ArithmeticError, ValueError):
        return None
    if isinstance(value, int):
        return ox.Literal(value)
    if isinstance(value, float):
        return ox.Literal(ox.Literal(value).value, datatype=ox.NamedNode(f"{XSD}{inexact}"))
    if isinstance(value, complex) or not value.is_finite():
        return None
    is_integer = XSD + "decimal" not in datatypes and builtin != "math:quotient" and value == int(value)
    form = f"{value.quantize(_PLACES).normalize() + 0:f}"
    return ox.Literal(form, datatype=ox.NamedNode(XSD + ("integer" if is_integer else "decimal")))
