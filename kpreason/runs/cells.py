"""From the cells of a column to terms: numbers, dates, IRIs, texts, and the concepts of a vocabulary."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
import pyoxigraph as ox

from kpreason.compute.arrays import Ints
from kpreason.labels.hierarchies import vocabulary_terms
from kpreason.model import naming
from kpreason.model import vocabulary as v
from kpreason.model.facts import Facts
from kpreason.model.terms import Kind, Terms

IRI = r'^(https?://|urn:)[^\x00-\x20<>"{}|\\^`]+$'
_SEPARATORS = ("\n", "|", ";", ",")
_WHOLE = r"-?(0|[1-9][0-9]{0,14})"
_ESCAPES = {own: str(ox.Literal(own))[1:-1] for own in (*map(chr, range(32)), *'"\\\x7f\ufffe\uffff')}
_value, _term = pl.col("value"), pl.col("term")


@dataclass(frozen=True)
class Concepts:
    """What the concepts and classes of some facts are called."""

    facts: Facts
    terms: Terms

    @cached_property
    def _names(self) -> pl.DataFrame:
        """Each name, with the `term` that bears it, and its `rank`: a label outranks a synonym and an IRI's end."""
        facts, terms = self.facts, self.terms
        ids, notation = vocabulary_terms(facts, terms), int(terms.find([f"<{v.SKOS}notation>"])[0])

        def named(owners: Ints, texts: pl.Series, rank: int) -> pl.DataFrame:
            is_retired = np.isin(ids[owners], naming.deprecated(facts, terms))
            return pl.DataFrame({"name": texts, "term": terms.decode(ids[owners]), "rank": rank + 3 * is_retired})

        found = [facts[p].follow(ids) for p in (notation, *naming.naming_properties(terms).tolist())]
        ranked = [*((own, 0) for own in found), (naming.all_labels(facts, terms, ids), 1)]
        parts = [named(np.arange(len(ids)), own, 2) for own in (terms.values(ids), naming.ends(terms.decode(ids)))]
        for (owners, values), rank in ranked:
            is_text = terms.kinds[values] == Kind.LITERAL
            parts.append(named(owners[is_text], terms.literals(values[is_text])["form"], rank))
        return pl.concat(parts).with_columns(key=naming.plain(pl.col("name")))

    def bearers(self, values: pl.Series) -> pl.DataFrame:
        """Each distinct `value` that names something, with the `terms` that it names best."""
        found = values.unique().to_frame("value").join(self._names, left_on=naming.plain(_value), right_on="key")
        rank = 2 * pl.col("rank") + (pl.col("name") != _value)
        return found.filter(rank == rank.min().over("value")).group_by("value").agg(terms=_term.unique().sort())


@dataclass(frozen=True)
class Column:
    values: pl.DataFrame
    """`row`, `value` as it is written, and `term` in N-Triples syntax."""
    separator: str = ""
    """Between the values of one cell, if some hold several."""
    unmatched: pl.DataFrame | None = None
    """Where it meets a vocabulary: the first `row` of each `value` that does not name one concept, and its `terms`."""

    @staticmethod
    def of(cells: pl.Series, concepts: Concepts, *, is_target: bool) -> Column:
        """Another column than a target meets the vocabulary only if most of its values do, and not as mere numbers."""
        values = cells.to_frame("value").with_row_index("row").filter(_value != "")
        if not is_target and (typed := _typed(values["value"])) is not None:
            return Column(values.with_columns(term=typed))
        values, separator = _split(values, concepts)
        values = values.join(concepts.bearers(values["value"]), "value", "left", maintain_order="left")
        text = pl.when(_value.str.contains(IRI)).then("<" + _value + ">").otherwise(_literal(_value))
        if values["terms"].count() <= (0 if is_target else len(values) / 2):
            typed = _typed(values["value"])
            return Column(values.select("row", "value", term=text if typed is None else typed), separator)
        is_one = pl.col("terms").list.len().fill_null(0) == 1
        term = pl.when(is_one).then(pl.col("terms").list.first()).otherwise(text)
        unmatched = values.filter(~is_one).unique("value", keep="first", maintain_order=True)
        return Column(values.select("row", "value", term=term), separator, unmatched)


def _literal(text: pl.Expr) -> pl.Expr:
    return '"' + text.str.replace_many(_ESCAPES) + '"'


def _typed(values: pl.Series) -> pl.Series | None:
    """If all are numbers or all are dates. 007 and 1,234 are texts, and so are 1.1 and 1.10 in one column."""
    if values.str.contains(f"^{_WHOLE}(,[0-9]+)?$").all() and values.str.contains(",([0-9]{1,2}|[0-9]{4,})$").any():
        values = values.str.replace(",", ".")
    if values.str.contains(rf"^{_WHOLE}(\.[0-9]{{1,18}})?$").all():
        if values.cast(pl.Float64).n_unique() < values.n_unique():
            return None
        datatype = "decimal" if values.str.contains(".", literal=True).any() else "integer"
    elif values.str.contains(r"^\d{4}-\d\d-\d\d$").all() and not values.str.to_date("%F", strict=False).null_count():
        datatype = "date"
    else:
        return None
    return '"' + values + f'"^^<{v.XSD}{datatype}>'


def _split(values: pl.DataFrame, concepts: Concepts) -> tuple[pl.DataFrame, str]:
    """At a separator between which most parts are concepts or come up in other cells too.

    Names hold commas, so there two parts must also be whole cells. A cell that names a concept stays whole.
    """
    cells = values["value"].unique()
    for separator in (own for own in _SEPARATORS if cells.str.contains(own, literal=True).any()):
        joined = cells.filter(cells.str.contains(separator, literal=True))
        joined = joined.filter(~joined.is_in(concepts.bearers(joined)["value"].implode()))
        parts = (
            joined.str.split(separator).list.eval(pl.element().str.strip_chars()).list.unique().explode().drop_nulls()
        )
        parts = parts.filter(parts != "")
        is_whole = parts.is_in(pl.concat([cells, concepts.bearers(parts)["value"]]).implode())
        is_known = parts.filter(is_whole | parts.is_duplicated())
        if 2 * len(is_known) > len(parts) and 2 * is_known.n_unique() >= parts.n_unique():
            if separator == "," and parts.filter(is_whole).n_unique() < 2:
                continue
            split = (
                pl.when(_value.is_in(joined.implode()))
                .then(_value.str.split(separator))
                .otherwise(pl.concat_list(_value))
            )
            values = values.with_columns(value=split).explode("value").with_columns(_value.str.strip_chars())
            spelt = re.search(rf" *{re.escape(separator)} *", joined.sort()[0])
            return values.filter(_value != ""), spelt[0] if spelt else separator
    return values, ""
