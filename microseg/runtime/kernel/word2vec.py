"""word2vec's training loop (Mikolov et al., 2013): predict a target from some vectors, by negative sampling."""

from typing import Any

import numpy as np
import numpy.typing as npt

from microseg.runtime.kernel.compiling import array_loop

Vectors = npt.NDArray[np.float32]
Ids = npt.NDArray[np.int32]

NEGATIVES = 5  # wrong targets drawn for each right one
NOISE_SLOTS = 1 << 20
NOISE_POWER = 0.75
SURE = 6  # a logit beyond this teaches nothing


class Word2Vec:
    """One thread makes every update, so the same seed gives the same vectors.

    Args:
        count: how many vectors to learn.
        size: of each vector.
        target_counts: how often each target occurs.
    """

    def __init__(self, count: int, size: int, target_counts: npt.NDArray[Any], rng: np.random.Generator) -> None:
        self.vectors: Vectors = (rng.uniform(-1, 1, (count, size)) / size).astype(np.float32)
        self._target_vectors, self._rng = np.zeros((len(target_counts), size), np.float32), rng
        shares = np.cumsum(target_counts**NOISE_POWER)
        self._noise = np.searchsorted(shares[:-1], np.linspace(0, shares[-1], NOISE_SLOTS)).astype(np.int32)

    def learn(self, inputs: Ids, targets: Ids, first_rate: float, last_rate: float) -> None:
        """Predict each target from the mean vector of its row of `inputs`, where -1 is padding.

        One column of inputs is skip-gram, and several are a continuous bag of words. The rate falls in a straight line.
        """
        is_known = (targets >= 0) & (targets < len(self._target_vectors))
        if len(inputs) != len(targets) or inputs.max(initial=-1) >= len(self.vectors) or not is_known.all():
            raise ValueError("the examples do not fit the vectors")
        seed = self._rng.integers(2**63, dtype=np.uint64)
        _learn()(inputs, targets, self.vectors, self._target_vectors, self._noise, first_rate, last_rate, seed)


@array_loop
def _learn(
    inputs: Any, targets: Any, vectors: Any, target_vectors: Any, noise: Any, first_rate: float, last_rate: float,
    random: Any,
) -> None:  # fmt: skip
    size = vectors.shape[1]
    mean, gradient, drawn = np.empty(size, np.float32), np.empty(size, np.float32), np.empty(1 + NEGATIVES, np.int32)
    for example in range(len(targets)):
        drawn[0] = targets[example]
        for draw in range(1, 1 + NEGATIVES):
            random = random * np.uint64(6364136223846793005) + np.uint64(1)  # a linear congruential generator
            drawn[draw] = noise[(random >> np.uint64(32)) % np.uint64(NOISE_SLOTS)]
        mean[:], gradient[:], members = 0, 0, 0
        for column in range(inputs.shape[1]):
            row = inputs[example, column]
            members += row >= 0
            for i in range(size if row >= 0 else 0):
                mean[i] += vectors[row, i]
        for i in range(size if members > 1 else 0):
            mean[i] /= np.float32(members)
        rate = first_rate + (last_rate - first_rate) * example / len(targets)
        for draw in range(1 + NEGATIVES):
            target, logit = drawn[draw], np.float32(0)
            for i in range(size):
                logit += mean[i] * target_vectors[target, i]
            if abs(logit) < SURE and (draw == 0 or target != drawn[0]):
                step = np.float32(rate * ((draw == 0) - 1 / (1 + np.exp(-logit))))
                for i in range(size):
                    gradient[i] += step * target_vectors[target, i]
                    target_vectors[target, i] += step * mean[i]
        for column in range(inputs.shape[1]):
            row = inputs[example, column]
            for i in range(size if row >= 0 else 0):
                vectors[row, i] += gradient[i]
