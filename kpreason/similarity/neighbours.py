"""The symmetric k-nearest-neighbour graph of a kernel, without the n × n matrix."""

from typing import Any

import numpy as np

from kpreason.model.arrays import Floats, Ints, concat, mix, rank_within
from kpreason.model.matrices import Matrix, column_counts, matrix, pattern, row_sums, unit_rows

EXACT_UP_TO = 20_000
_CELLS = 1 << 23
_DIMENSIONS = 256
_CANDIDATES = 100


def nearest(features: Matrix, k: int, *, exact: bool | None = None) -> tuple[Ints, Ints, Ints]:
    """(row, neighbour, rank from 0), by the normalised kernel. Rows that share nothing are not neighbours.

    Of equally similar rows, those that follow the row most closely, counting round the end, come first. Taking the
    lowest instead would make hubs of them.
    """
    unit = unit_rows(features)
    unit = unit[:, np.flatnonzero(column_counts(unit) > 1)]
    size = unit.shape[0]
    rows, columns, similarity = (_all_pairs if (size <= EXACT_UP_TO if exact is None else exact) else _likely_pairs)(
        unit, k
    )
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
    for start in range(0, size, block := max(1, _CELLS // size)):
        rows = np.arange(start, min(start + block, size))
        similarity = (unit[rows] @ transposed).toarray()
        similarity[rows - start, rows] = -1
        best = np.argpartition(_preference(similarity, rows[:, None], np.arange(size), size), -k, axis=1)[:, -k:]
        found.append((np.repeat(rows, k), best.ravel(), np.take_along_axis(similarity, best, 1).ravel()))
    rows, columns, values = (np.concatenate(column) for column in zip(*found, strict=True))
    return rows, columns, values


def _likely_pairs(unit: Matrix, k: int) -> tuple[Ints, Ints, Floats]:
    """Candidates from an inverted-file index over a random projection, scored again exactly."""
    import faiss

    size, width = unit.shape
    hashes = mix(np.arange(4 * width))
    signs = (hashes >> np.uint64(63)).astype(np.float32) - 0.5
    projection = matrix(
        np.arange(4 * width) // 4, (hashes % np.uint64(_DIMENSIONS)).astype(np.int64), (width, _DIMENSIONS), signs
    )
    points = (unit @ projection).toarray()
    cells = max(1, min(int(2 * size**0.5), size // 40))
    index: Any = faiss.index_factory(_DIMENSIONS, f"IVF{cells},Flat", faiss.METRIC_INNER_PRODUCT)
    index.cp.niter, index.cp.max_points_per_centroid, index.nprobe = 8, 64, 24
    index.train(points)
    index.add(points)
    found = []
    for start in range(0, size, 4096):
        candidates = index.search(points[start : start + 4096], max(_CANDIDATES, 4 * k))[1]
        rows, places = np.nonzero(candidates >= 0)
        rows, columns = rows + start, candidates[rows, places]
        similarity = row_sums(unit[rows].multiply(unit[columns]).tocsr())
        best = rank_within(rows, -_preference(similarity, rows, columns, size)) <= k
        found.append((rows[best], columns[best], similarity[best]))
    rows, columns, values = (np.concatenate(column) for column in zip(*found, strict=True))
    return rows, columns, values
