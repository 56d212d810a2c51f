"""Logistic regression in which a feature holds six weights, for six neighbouring decisions. Both heads are one."""

from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt
from numba import njit

from microseg.runtime.kernel.buckets import LANES, SCALE

Floats = npt.NDArray[np.float32]
Ints = npt.NDArray[np.int32]

HELD = 1e12  # summed squared gradients under which AdaGrad takes no step worth the name
SETTLED = 0.002  # a row whose errors add up to less is not worth updating


class Examples(NamedTuple):
    """Sentences end to end, with at least LANES positions of no weight and no features between them."""

    features: Ints  # [positions, templates]: a feature's number, or -1
    targets: Floats  # [positions]
    weights: Floats  # [positions]
    spans: npt.NDArray[np.int64]  # [sentences, 2]: the positions of each, with its margins
    standards: Ints  # [sentences]: 0, or the number of another word standard
    first_lane: int


class Linear:
    """A feature's weights are its own, plus those of its groups, such as "common lexicon word of three characters".

    Groups teach rare features what frequent ones learned. Another word standard has corrections of its own to them all.
    """

    def __init__(self, start: Floats, groups: Ints, standards: int = 1) -> None:
        self.count = len(start)
        self.groups = np.where(groups < 0, -1, groups + self.count).astype(np.int32)  # [features, any number]
        self.stride = self.count + int(groups.max(initial=-1)) + 1
        self.state = np.zeros((self.stride * standards, 2, 8), np.float32)  # weights, and summed squared gradients
        self.weights = self.state[: self.count, 0, :LANES]  # each feature's own
        self.weights[:] = start

    def learn(
        self, examples: Examples, order: npt.NDArray[np.intp], rates: Floats, dropout: Floats, seed: int
    ) -> float:
        """One pass of AdaGrad over these sentences, with a rate and a dropout for each template. Returns the loss."""
        scores = np.zeros(len(examples.targets), np.float32)
        return float(_run(*examples, order, self.state, self.groups, self.stride, rates, dropout, seed, scores))

    def hold_all_but(self, features: Ints) -> None:
        """Keep the weights of all other features as they are."""
        self.state[: self.count, 1] = HELD
        self.state[features[features >= 0], 1] = 0

    def scores(self, examples: Examples, order: npt.NDArray[np.intp] | None = None) -> Floats:
        """Logits at every position of these sentences, or of all."""
        scores, idle = np.zeros(len(examples.targets), np.float32), np.zeros(examples.features.shape[1], np.float32)
        order = np.arange(len(examples.spans)) if order is None else order
        _run(*examples, order, self.state, self.groups, self.stride, idle, idle, 0, scores)
        return scores

    def compiled(self) -> npt.NDArray[np.int8]:
        """[features, LANES]: with the groups added in, as the kernel's integers."""
        weights = self.weights.copy()
        for group in self.groups.T:
            weights[group >= 0] += self.state[group[group >= 0], 0, :LANES]
        return np.rint(weights * SCALE).clip(-127, 127).astype(np.int8)


@njit(fastmath=True, nogil=True, error_model="numpy")  # type: ignore[untyped-decorator]
def _run(
    features: Any, targets: Any, weights: Any, spans: Any, standards: Any, first_lane: int, order: Any, state: Any,
    groups: Any, stride: int, rates: Any, dropout: Any, seed: int, scores: Any,
) -> float:  # fmt: skip
    np.random.seed(seed)
    longest = (spans[:, 1] - spans[:, 0]).max()
    most = longest * features.shape[1] * (1 + groups.shape[1]) * 2
    rows, lanes, paces = np.empty(most, np.uint32), np.empty(most, np.uint32), np.empty(most, np.float32)
    errors = np.empty(longest + 8, np.float32)
    loss = mass = 0.0
    for sentence in order:
        start, end = spans[sentence]
        count = 0
        for position in range(start - first_lane, end):
            for template in range(features.shape[1]):
                feature = features[position, template]
                if feature < 0:
                    continue
                is_dropped = dropout[template] > 0 and np.random.random() < dropout[template]  # its groups stay
                for member in range(int(is_dropped), groups.shape[1] + 1):
                    row = feature if member == 0 else groups[feature, member - 1]
                    for copy in range(0 if row < 0 else 2 if standards[sentence] else 1):
                        rows[count] = row + copy * standards[sentence] * stride
                        lanes[count], paces[count] = position + first_lane - start, rates[template]
                        count += 1
        errors[: end - start + 8] = 0
        for index in range(count):
            for lane in range(LANES):
                errors[lanes[index] + lane] += state[rows[index], 0, lane]
        for position in range(start, end):
            score = scores[position] = errors[position - start]
            errors[position - start] = weights[position] * (0.5 + np.tanh(score / 2) / 2 - targets[position])
            loss += weights[position] * (max(score, 0) + np.log1p(np.exp(-abs(score))) - targets[position] * score)
            mass += weights[position]
        errors[end - start : end - start + 8] = 0
        for index in range(count):
            size = np.float32(0)
            for lane in range(LANES):
                size += abs(errors[lanes[index] + lane])
            if size > SETTLED and paces[index] > 0:
                for lane in range(LANES):
                    error = errors[lanes[index] + lane]
                    state[rows[index], 1, lane] += error * error
                    state[rows[index], 0, lane] -= (
                        paces[index] * error / np.sqrt(state[rows[index], 1, lane] + np.float32(1))
                    )
    return loss / max(mass, 1e-9)
