"""How often a label is wrong, and which class it then is."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from kpreason.compute.arrays import Floats, Ints, rank_within

_RARE, _MOST = 0.004, 0.15
"""Rates of wrong labels. Past the second, it is the experts that are wrong."""
_PLAIN = 0.8
"""The share from which an example's class is plain, if it is also in the surer half of that class."""
_POWERS = (1, 1.41, 2, 2.83, 4)
"""By which shares are sharpened on trial."""


@dataclass(frozen=True)
class Noise:
    """Arrays are by class."""

    rates: Floats
    """How often a member has another label. Siblings have one rate."""
    near: Floats
    """The share of the wrong labels that are siblings of the right one. The others land anywhere."""
    shares: Floats
    families: Ints
    """With `shares`: how much the class is used, and a number from -1 on that its siblings have too."""

    def chance(self, right: Ints, given: Ints) -> Floats:
        """That a member of `right` has the wrong label `given`."""
        siblings = np.bincount(self.families + 1, self.shares)[self.families[right] + 1] - self.shares[right]
        near = self.near[right] * (self.families[right] == self.families[given]) / siblings.clip(_RARE)
        far = (1 - self.near[right]) / (1 - self.shares[right]).clip(_RARE)
        return np.asarray(self.rates[right] * self.shares[given] * (near + far) * (right != given))

    def fitted(self, classes: Ints, shares: Floats, labels: Ints) -> tuple[Floats, Noise]:
        """The noise among the plainest examples; and all their shares, rows × places, as sharp as that allows.

        Where a rule has exceptions that nothing explains, the pool may as well call that doubt. Whoever looks for wrong
        labels wants them called wrong.
        """
        likeliest, best = classes[np.arange(len(labels)), shares.argmax(axis=1)].clip(0), shares.max(axis=1)
        is_plain = (best >= _PLAIN) & (rank_within(likeliest, -best) <= np.bincount(likeliest)[likeliest] / 2)
        families, is_other = self.families[likeliest[is_plain]] + 1, (likeliest != labels)[is_plain]
        is_sibling = is_other & (families == self.families[labels[is_plain]] + 1)
        others, siblings, plain = (
            np.bincount(families, own, self.families.max() + 2)[self.families + 1]
            for own in (is_other, is_sibling, None)
        )
        noise = replace(self, rates=(others / (plain + 1)).clip(_RARE, _MOST), near=siblings / (others + 1))

        def fit(sharper: Floats) -> float:
            own = (sharper * (classes == labels[:, None])).sum(axis=1)
            return float(np.log((1 - noise.rates[labels]) * own + noise.chance(likeliest, labels) + _RARE**2).sum())

        return max((_sharpened(shares, power) for power in _POWERS), key=fit), noise


def _sharpened(shares: Floats, power: float) -> Floats:
    powers = np.column_stack([shares, (1 - shares.sum(axis=1)).clip(0)]) ** power
    return np.asarray(powers[:, :-1] / powers.sum(axis=1, keepdims=True), np.float32)
