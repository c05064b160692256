"""The one optimiser for the small smooth problems: relation weights, view weights and calibration."""

from collections.abc import Callable, Sequence

import numpy as np

from kpreason.compute.arrays import Floats


def minimise(
    loss: Callable[[Floats], tuple[float, Floats]],
    start: Floats,
    most_steps: int,
    lowest: Sequence[float] | Floats | float = -30.0,
    *,
    highest: Floats | float = 30.0,
    tolerance: float = 1e-6,
) -> Floats:
    """L-BFGS on a function that returns its value and gradient. The bounds of ±30 keep `exp` finite."""
    from scipy.optimize import Bounds, minimize  # slow to load, and of no use to whoever only reads a model

    if not len(start):
        return start
    bounds = Bounds(np.broadcast_to(lowest, len(start)), np.broadcast_to(highest, len(start)))
    found = minimize(
        loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": most_steps, "ftol": tolerance}
    )
    return np.asarray(found.x)
