"""The symmetric k-nearest-neighbour graph of a kernel, without the n × n matrix."""

import numpy as np

from kpreason.compute.arrays import Floats, Ints, concat, rank_within
from kpreason.compute.matrices import Matrix, column_counts, matrix, pattern, row_blocks, unit_rows


def nearest(features: Matrix, k: int) -> tuple[Ints, Ints, Ints]:
    """(row, neighbour, rank from 0), by the normalised kernel. Rows that share nothing are not neighbours.

    Of equally similar rows, those that follow the row most closely, counting round the end, come first. Taking the
    lowest instead would make hubs of them.
    """
    unit = unit_rows(features)
    unit = unit[:, np.flatnonzero(column_counts(unit) > 1)]
    size = unit.shape[0]
    rows, columns, similarity = _all_pairs(unit, k)
    keys = _preference(similarity, rows, columns, size)
    kept = (keys >= size) & (rows != columns)
    rows, columns = rows[kept], columns[kept]
    ranks = rank_within(rows, -keys[kept])
    return rows[ranks < k], columns[ranks < k], ranks[ranks < k]


def symmetric(rows: Ints, columns: Ints, size: int) -> Matrix:
    return pattern(matrix(concat([rows, columns]), concat([columns, rows]), (size, size)))


def _preference(similarity: Floats, rows: Ints, columns: Ints, size: int) -> Ints:
    """Similarities are rounded, so that the order of a sum cannot break a tie."""
    return np.asarray(np.rint(similarity * 1e5).astype(np.int64) * size + (rows - columns) % size)


def _all_pairs(unit: Matrix, k: int) -> tuple[Ints, Ints, Floats]:
    size, transposed = unit.shape[0], unit.T.tocsr()
    k = min(k, size)
    found = []
    for rows in row_blocks(size, size):
        similarity = (unit[rows] @ transposed).toarray()
        similarity[np.arange(len(rows)), rows] = -1
        best = np.argpartition(_preference(similarity, rows[:, None], np.arange(size), size), -k, axis=1)[:, -k:]
        found.append((np.repeat(rows, k), best.ravel(), np.take_along_axis(similarity, best, 1).ravel()))
    rows, columns, values = (np.concatenate(column) for column in zip(*found, strict=True))
    return rows, columns, values
