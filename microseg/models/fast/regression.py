"""Logistic regression with a normal prior on each weight, to its optimum."""

import numpy as np
import numpy.typing as npt
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit

Vector = npt.NDArray[np.float64]


def fit_logistic(
    design: csr_array, start: Vector, targets: Vector, weights: Vector, spreads: Vector, steps: int
) -> Vector:
    """How far each weight moves.

    Args:
        design: [examples, weights].
        start: each example's logit before any weight moves.
        targets, weights: of the examples.
        spreads: the prior's standard deviation for each weight's move. 0 holds it still.
        steps: of L-BFGS, at most.
    """
    curvature = design.power(2).T @ weights * spreads**2 / 16 + 1  # a rough one, which evens out the steps
    scale = spreads / np.sqrt(curvature)

    def loss(scaled: Vector) -> tuple[float, Vector]:
        logits = start + design @ (scaled * scale).astype(np.float32)
        errors = (weights * (expit(logits) - targets)).astype(np.float32)
        misfit = weights @ (np.logaddexp(0, logits) - targets * logits)
        return misfit + scaled @ (scaled / curvature) / 2, design.T @ errors * scale + scaled / curvature

    found = minimize(loss, np.zeros(len(spreads)), jac=True, method="L-BFGS-B", options={"maxiter": steps, "maxcor": 5})
    moves: Vector = found.x * scale
    return moves
