"""An individual is often named after its class, as Lake_Constance is. That needs no example to be seen."""

import numpy as np

from kpreason.model.arrays import Floats, Ints, concat
from kpreason.model.matrices import (
    column_counts,
    entries,
    matrix,
    pattern,
    reciprocal,
    row_sums,
    scale_columns,
    scale_rows,
)
from kpreason.model.terms import factorize, positions
from kpreason.similarity.views import Views
from kpreason.similarity.words import local_names, words


def name_overlap(views: Views, classes: Ints) -> Floats:
    """Individuals × classes, from 0 to 1. A word that many of the classes have counts for less, and half of a name
    for much less than half."""
    terms = views.network.terms
    owners, found = words(local_names(terms.decode(classes))[1])
    table, codes = factorize(found)
    names = pattern(matrix(owners, codes, (len(classes), len(table))))
    names = scale_columns(names, reciprocal(np.sqrt(column_counts(names))))
    rows, columns = [], []
    for view in (views.name, views.word):
        row, column = entries(view.counts)
        word = positions(view.values, table)[column]
        rows.append(row[word >= 0])
        columns.append(word[word >= 0])
    has = pattern(matrix(concat(rows), concat(columns), (len(views.network), len(table))))
    return np.asarray((has @ scale_rows(names, reciprocal(row_sums(names))).T).toarray() ** 2)
