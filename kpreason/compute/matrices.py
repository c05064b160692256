"""Sparse matrices, in the one format and precision that is used throughout."""

from collections.abc import Sequence
from functools import reduce
from importlib.util import find_spec
from operator import add
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from kpreason.compute.arrays import NONE, Floats, Ints, Mask, ints, mix, pack, reduced, spans, unpack

Matrix: TypeAlias = "sparse.csr_array[Any]"
Indices: TypeAlias = NDArray[np.signedinteger[Any]]
_HAS_TOPN = find_spec("sparse_dot_topn") is not None
"""It is several times as fast, but has no wheel for Linux on ARM."""


def matrix(rows: Indices, columns: Indices, shape: tuple[int, int], values: Floats | None = None) -> Matrix:
    """Repeated entries add up."""
    data = np.ones(len(rows), np.float32) if values is None else values.astype(np.float32, copy=False)
    return sparse.csr_array((data, (rows.astype(np.int32), columns.astype(np.int32))), shape=shape)


def greatest(rows: Indices, columns: Indices, shape: tuple[int, int], values: Floats) -> Matrix:
    """Of repeated entries, the greatest counts."""
    cells, values = reduced(pack(ints(rows), ints(columns)), values, np.maximum)
    return matrix(*unpack(cells), shape, values)


def entry_rows(m: Matrix) -> Ints:
    return np.repeat(np.arange(m.shape[0]), np.diff(m.indptr))


def with_values(m: Matrix, values: Any) -> Matrix:
    return sparse.csr_array((np.asarray(values, np.float32), m.indices, m.indptr), shape=m.shape)


def keep_entries(m: Matrix, keep: Any) -> Matrix:
    kept = np.flatnonzero(keep)
    starts = kept.searchsorted(m.indptr).astype(m.indptr.dtype)
    return sparse.csr_array((m.data[kept], m.indices[kept], starts), shape=m.shape)


def pattern(m: Matrix) -> Matrix:
    """1 wherever there is an entry above 0."""
    kept = keep_entries(m, m.data > 0)
    return with_values(kept, np.ones(kept.nnz))


def scale_rows(m: Matrix, factors: Floats) -> Matrix:
    return with_values(m, m.data * np.repeat(factors.astype(np.float32), np.diff(m.indptr)))


def scale_columns(m: Matrix, factors: Floats) -> Matrix:
    return with_values(m, m.data * factors.astype(np.float32)[m.indices])


def row_sums(m: Matrix) -> Floats:
    return np.asarray(m @ np.ones(m.shape[1], np.float32))


def column_counts(m: Matrix) -> Ints:
    return np.bincount(m.indices, minlength=m.shape[1])


def holders_hash(m: Matrix) -> Ints:
    """For each column: a hash of which rows have it."""
    return ints(with_values(m, np.ones(m.nnz)).T @ (mix(np.arange(m.shape[0])) >> 40).astype(np.float64))


def reciprocal(values: Any) -> Floats:
    """1 / x, and 0 for 0."""
    return np.asarray(np.divide(1, values, out=np.zeros(np.shape(values), np.float32), where=values > 0))


def unit_rows(m: Matrix) -> Matrix:
    return scale_rows(m, reciprocal(np.sqrt(row_sums(with_values(m, m.data**2)))))


def beside(parts: list[Matrix]) -> Matrix:
    return sparse.csr_array(sparse.hstack(parts, format="csr", dtype=np.float32))


def row_entries(m: Matrix, rows: Ints) -> tuple[Ints, Ints]:
    """For each entry of these rows: the position of its row in `rows`, and its own position in `m.data`."""
    return spans(m.indptr[rows].astype(np.int64), np.diff(m.indptr)[rows].astype(np.int64))


def entries(m: Matrix) -> tuple[Ints, Ints]:
    return entry_rows(m), m.indices.astype(np.int64)


class Products:
    """Dense inner products with the rows of a matrix.

    Columns that many of its rows have go through a dense product, which is far faster for them.
    """

    def __init__(self, m: Matrix) -> None:
        self._common = column_counts(m) > m.shape[0] // 24 + 4
        self._dense = m[:, np.flatnonzero(self._common)].toarray().T
        self._rest = keep_entries(m, ~self._common[m.indices]).T.tocsr()

    def __call__(self, other: Matrix) -> Floats:
        """Rows of the other × rows of this one."""
        found = other[:, np.flatnonzero(self._common)].toarray() @ self._dense
        found += (other @ self._rest).toarray()
        return np.asarray(found)


def gram(m: Matrix) -> Floats:
    return Products(m)(m)


def rarity(counts: Matrix) -> Floats:
    """The inverse document frequency of each column."""
    return np.asarray(np.log((1 + counts.shape[0]) / column_counts(counts).clip(1)), np.float32)


def damped(counts: Matrix) -> Matrix:
    """Counts past 1 grow by their logarithm."""
    return with_values(counts, np.minimum(counts.data, 1) + np.log(np.maximum(counts.data, 1)))


def tf_idf(counts: Matrix) -> Matrix:
    return unit_rows(scale_columns(damped(counts), rarity(counts)))


def under(parts: list[Matrix]) -> Matrix:
    return sparse.csr_array(sparse.vstack(parts, format="csr", dtype=np.float32))


def widened(m: Matrix, width: int) -> Matrix:
    return sparse.csr_array((m.data, m.indices, m.indptr), shape=(m.shape[0], width))


def total(parts: Sequence[Matrix], width: int) -> Matrix:
    return reduce(add, (widened(part, width) for part in parts))


def highest(values: Floats, most: int) -> Matrix:
    """The highest values of each row."""
    width = values.shape[1]
    if width <= most:
        return sparse.csr_array(values.astype(np.float32))
    best = np.argpartition(values, -most, axis=1)[:, -most:]
    return from_lists(best, np.take_along_axis(values, best, 1), width)


def highest_products(left: Matrix, right: Matrix, most: int) -> Matrix:
    """The highest positive entries of each row of left @ right, without the rest ever being stored."""
    if not left.nnz or not right.nnz:
        return matrix(NONE, NONE, (left.shape[0], right.shape[1]))
    if not _HAS_TOPN:
        blocks = row_blocks(left.shape[0], right.shape[1], 1 << 24)
        return under([_highest_of_each_row(left[rows] @ right, most) for rows in blocks])
    from sparse_dot_topn import sp_matmul_topn

    narrow = (
        sparse.csr_matrix((m.data.astype(np.float32, copy=False), m.indices, m.indptr), m.shape) for m in (left, right)
    )
    return sparse.csr_array(sp_matmul_topn(*narrow, most, threshold=0.0))


def _highest_of_each_row(m: Matrix, most: int) -> Matrix:
    order = np.lexsort((-m.data, rows := entry_rows(m)))
    kept = order[(np.arange(m.nnz) - m.indptr[rows] < most) & (m.data[order] > 0)]
    return matrix(rows[kept], m.indices[kept], m.shape, m.data[kept])


def highest_entries(m: Matrix, most: int) -> Matrix:
    if np.diff(m.indptr).max(initial=0) <= most:
        return keep_entries(with_values(m, m.data), m.data > 0)
    return highest_products(m, sparse.eye_array(m.shape[1], format="csr", dtype=np.float32), most)


def from_lists(columns: Ints, values: Floats | Mask, width: int) -> Matrix:
    """Both are rows × places."""
    starts = np.arange(len(columns) + 1, dtype=np.int32) * columns.shape[1]
    return sparse.csr_array(
        (values.astype(np.float32).ravel(), columns.astype(np.int32).ravel(), starts), (len(columns), width)
    )


def values_at(m: Matrix, rows: Ints, columns: Ints) -> Floats:
    if m.shape[0] * m.shape[1] <= 8 * len(rows):
        return np.asarray(m.toarray()[rows, columns], np.float32)
    return np.asarray(m[rows, columns], np.float32) if len(rows) and m.nnz else np.zeros(len(rows), np.float32)


def with_columns(m: Matrix, columns: Ints, width: int) -> Matrix:
    """With each column j moved to columns[j], or dropped where that is -1."""
    moved = columns.astype(np.int32)[m.indices]
    return keep_entries(sparse.csr_array((m.data, moved, m.indptr), shape=(m.shape[0], width)), moved >= 0)


def row_blocks(rows: int, width: int, cells: int = 1 << 20) -> list[Ints]:
    """Blocks of rows that have about so many cells when dense, which keeps memory flat and products fast."""
    return list(np.array_split(np.arange(rows), rows * width // cells + 1))


def rarest(labels: Matrix) -> Ints:
    """The column of each row that fewest rows have: the stratum of an example."""
    rows, classes = entries(labels)
    found, order = np.zeros(labels.shape[0], np.int64), np.argsort(-column_counts(labels)[classes], kind="stable")
    found[rows[order]] = classes[order]  # the rarest is written last
    return found
