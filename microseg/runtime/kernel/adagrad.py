"""The fast model's training loop: AdaGrad on a logistic loss, one sentence at a time."""

from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

from microseg.runtime.kernel.buckets import LANES
from microseg.runtime.kernel.compiling import array_loop

Floats = npt.NDArray[np.float32]
Ints = npt.NDArray[np.int32]

WEIGHTS, SQUARES = range(2)  # the two halves of a row of `state`: its weights, and their summed squared gradients
ROW = 8  # floats in each half, of which LANES are used
NEGLIGIBLE = 0.002  # a row whose errors add up to less is not updated


class Examples(NamedTuple):
    """Sentences end to end, with at least LANES positions of no weight and no features between them."""

    features: Ints  # [positions, templates]: a feature's number, or -1
    targets: Floats  # [positions]
    weights: Floats  # [positions]
    spans: npt.NDArray[np.int64]  # [sentences, 2]: the positions of each, with its margins
    standards: Ints  # [sentences]: 0, or the number of another word standard
    first_lane: int  # a feature's first weight is for the decision this far from it


def run_pass(
    state: Floats, groups: Ints, examples: Examples, order: npt.NDArray[np.intp], rates: Floats
) -> tuple[float, Floats]:
    """Score the sentences in `order`, updating `state` after each. Returns the mean loss, and each position's logit.

    Args:
        state: [standards, rows, 2, ROW]. The main standard's rows come first, and then each other's corrections.
        groups: [features, any number]. Rows that add to a feature's own, or -1.
        rates: one for each feature.
    """
    features, targets, weights, spans, standards, first_lane = examples
    is_consistent = (
        state.shape[2:] == (2, ROW)
        and state.flags.c_contiguous
        and len(features) == len(targets) == len(weights)
        and -LANES < first_lane <= 0
        and features.max(initial=-1) < len(groups) == len(rates) <= state.shape[1]
        and groups.max(initial=-1) < state.shape[1]
        and ((spans[order, 0] >= 0) & (spans[order, 0] <= spans[order, 1]) & (spans[order, 1] <= len(targets))).all()
        and ((standards[order] >= 0) & (standards[order] < len(state))).all()
    )
    if not is_consistent:
        raise ValueError("the examples do not fit the model")
    scores, rows = np.zeros(len(targets), np.float32), state.reshape(-1, 2, ROW)
    return _run_pass()(*examples, order, rows, groups, state.shape[1], rates, scores), scores


@array_loop
def _run_pass(
    features: Any, targets: Any, weights: Any, spans: Any, standards: Any, first_lane: int, order: Any, state: Any,
    groups: Any, rows_per_standard: int, rates: Any, scores: Any,
) -> float:  # fmt: skip
    longest = (spans[:, 1] - spans[:, 0]).max()
    most = longest * features.shape[1] * (1 + groups.shape[1]) * 2
    rows, lanes, row_rates = np.empty(most, np.uint32), np.empty(most, np.uint32), np.empty(most, np.float32)
    errors = np.empty(longest + ROW, np.float32)
    loss = total_weight = 0.0
    for sentence in order:
        start, end = spans[sentence]
        # List the rows that the sentence uses, each with the first position that it speaks to.
        count, copies = 0, 2 if standards[sentence] else 1
        for position in range(start - first_lane, end):
            for template in range(features.shape[1]):
                feature = features[position, template]
                if feature < 0:
                    continue
                for member in range(groups.shape[1] + 1):
                    row = feature if member == 0 else groups[feature, member - 1]
                    for copy in range(copies if row >= 0 else 0):
                        rows[count] = row + copy * standards[sentence] * rows_per_standard
                        lanes[count], row_rates[count] = position + first_lane - start, rates[feature]
                        count += 1
        # Add up the logits, and replace each by the loss's gradient.
        errors[: end - start + ROW] = 0
        for index in range(count):
            for lane in range(LANES):
                errors[lanes[index] + lane] += state[rows[index], WEIGHTS, lane]
        for position in range(start, end):
            score = scores[position] = errors[position - start]
            probability, softplus = 0.5 + np.tanh(score / 2) / 2, max(score, 0) + np.log1p(np.exp(-abs(score)))
            errors[position - start] = weights[position] * (probability - targets[position])
            loss += weights[position] * (softplus - targets[position] * score)
            total_weight += weights[position]
        errors[end - start : end - start + ROW] = 0
        # Take AdaGrad's step.
        for index in range(count):
            size = np.float32(0)
            for lane in range(LANES):
                size += abs(errors[lanes[index] + lane])
            if size > NEGLIGIBLE and row_rates[index] > 0:
                for lane in range(LANES):
                    error = errors[lanes[index] + lane]
                    state[rows[index], SQUARES, lane] += error * error
                    damping = np.sqrt(state[rows[index], SQUARES, lane] + np.float32(1))
                    state[rows[index], WEIGHTS, lane] -= row_rates[index] * error / damping
    return loss / max(total_weight, 1e-9)
