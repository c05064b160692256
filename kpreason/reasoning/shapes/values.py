"""The constraints that look at a value alone."""

import numpy as np
import polars as pl

from kpreason.compute.arrays import Ints, Mask, ints
from kpreason.model.facts import Facts
from kpreason.model.literals import DATATYPES, literal_values, truth
from kpreason.model.terms import Kind, Terms
from kpreason.reasoning.builtins import BOUNDS, BUILTINS
from kpreason.reasoning.lists import items
from kpreason.reasoning.shapes.spelling import portable

OF_VALUES = ("in", "nodeKind", "datatype", "minLength", "maxLength", "pattern", "languageIn", *BOUNDS)
_KINDS = {"Literal": [Kind.LITERAL], "BlankNode": [Kind.BLANK], "IRI": [Kind.IRI, Kind.RESERVED]}


def allowed(name: str, parameter: int, flags: str, ids: Ints, facts: Facts, terms: Terms) -> Mask | None:
    """Whether the constraint allows each term. None if it cannot be used."""
    if name == "in":
        listed = items(facts, parameter)
        return np.isin(ids, listed) if listed else None
    if name == "nodeKind":
        return np.isin(
            terms.kinds[ids], [k for word, kinds in _KINDS.items() if word in terms[parameter] for k in kinds]
        )
    if name in BOUNDS:
        bound = np.full(len(ids), parameter)
        has_order = BUILTINS["swrlb:lessThanOrEqual"](terms, bound[:1], bound[:1])[0]
        return BUILTINS[BOUNDS[name]](terms, ids, bound) if has_order else None
    values = literal_values(terms, ids)
    if name == "datatype":
        datatype = terms.value(parameter)
        return truth((values["datatype"] == datatype) & (values["space"].is_not_null() | (datatype not in DATATYPES)))
    if name == "languageIn":
        ranges = terms.literals(ints(items(facts, parameter)))["form"].drop_nulls().str.escape_regex()
        languages = "|".join(ranges).replace(r"\*", "[a-z]+")
        return truth(terms.decode(ids).str.contains(f'(?i)"@({languages})(-[a-z0-9-]+)?$'))
    texts = values["form"].fill_null(terms.values(ids)).set(pl.Series(terms.kinds[ids] == Kind.BLANK), None)
    given = literal_values(terms, ints([parameter])).row(0, named=True)
    if name == "pattern":
        found = texts.str.contains(f"(?{flags}:{portable(given['form'] or '')})", strict=False)
        return None if given["form"] is None or found.null_count() > texts.null_count() else truth(found)
    if given["number"] is None:
        return None
    lengths = texts.str.len_chars()
    return truth(lengths >= given["number"] if name == "minLength" else lengths <= given["number"])
