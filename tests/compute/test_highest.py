import numpy as np
from scipy import sparse

from kpreason.compute import matrices


def test_without_sparse_dot_topn_the_highest_products_are_the_same(monkeypatch):
    left, right = (sparse.random_array((40, 40), density=0.2, rng=seed, format="csr") for seed in (0, 1))
    monkeypatch.setattr(matrices, "_HAS_TOPN", False)
    product = (left @ right).toarray()
    expected = np.where(product >= np.sort(product)[:, [-3]], product, 0)
    np.testing.assert_allclose(matrices.highest_products(left, right, 3).toarray(), expected, rtol=1e-6)
