"""One solver for every propagation method."""

import numpy as np

from kpreason.compute.arrays import Floats
from kpreason.learn.graph import Graph
from kpreason.model.progress import log


def propagate(
    graph: Graph,
    anchors: Floats,
    sources: Floats,
    *,
    free: Floats | None = None,
    start: Floats | None = None,
    tolerance: float = 1e-3,
    most_steps: int = 1000,
) -> Floats:
    """Solve (diag(anchors) + L) f = sources, with L = D − W, by conjugate gradients with a Jacobi preconditioner.

    All n × k columns are solved together; `anchors` and `free` are n × 1 or n × k. Where `free` is 0, f keeps its
    value from `start`. Stops when each residual has shrunk to `tolerance` of what it was.
    """
    diagonal = anchors + graph.degrees[:, None]
    with_loops = diagonal + graph.loops[:, None]
    inverse = (1 if free is None else free) / diagonal

    def apply(values: Floats) -> Floats:
        product = graph.with_loops(values)
        return np.subtract(with_loops * values, product, out=product)

    def dot(a: Floats, b: Floats) -> Floats:
        return np.asarray(np.einsum("ij,ij->j", a, b))

    solution = np.zeros_like(sources) if start is None else start.copy()
    residual = sources.copy() if start is None else sources - apply(solution)
    direction = inverse * residual
    size = dot(residual, direction)
    goal = np.maximum(tolerance**2 * size, 1e-12 * dot(sources, inverse * sources))
    for _ in range(most_steps):
        if (size <= goal).all():
            return solution
        image = apply(direction)
        step = _ratio(size * (size > goal), dot(direction, image))
        image *= step
        residual -= image
        solution += np.multiply(direction, step, out=image)
        preconditioned = np.multiply(inverse, residual, out=image)
        previous, size = size, dot(residual, preconditioned)
        direction *= _ratio(size, previous)
        direction += preconditioned
    log.warning(
        "Propagation had not converged after %d steps; confidences are calibrated on what it reached.", most_steps
    )
    return solution


def _ratio(above: Floats, below: Floats) -> Floats:
    return np.divide(above, below, out=np.zeros_like(above), where=below > 0)
