"""Logistic regression in which a feature holds six weights, for six neighbouring decisions."""

import numpy as np
import numpy.typing as npt

from microseg.runtime.kernel.adagrad import ROW, WEIGHTS, Examples, Floats, Ints, run_pass
from microseg.runtime.kernel.buckets import LANES, SCALE


class Linear:
    """A feature's weights are its own, plus those of its groups, such as "common lexicon word of three characters".

    Groups teach rare features what frequent ones learned. Another word standard has corrections of its own to them all.
    """

    def __init__(self, start: Floats, groups: Ints, standards: int = 1) -> None:
        self.count = len(start)
        self.groups = np.where(groups < 0, -1, groups + self.count).astype(np.int32)  # [features, any number]
        rows = self.count + int(groups.max(initial=-1)) + 1
        self.state = np.zeros((standards, rows, 2, ROW), np.float32)
        self.weights = self.state[0, : self.count, WEIGHTS, :LANES]  # each feature's own
        self.weights[:] = start

    def learn(self, examples: Examples, order: npt.NDArray[np.intp], rates: Floats) -> float:
        """One pass of AdaGrad over these sentences, with a rate for each feature. Returns the loss."""
        return run_pass(self.state, self.groups, examples, order, rates)[0]

    def scores(self, examples: Examples, order: npt.NDArray[np.intp] | None = None) -> Floats:
        """Logits at every position of these sentences, or of all."""
        zeros = np.zeros(self.count, np.float32)
        order = np.arange(len(examples.spans)) if order is None else order
        return run_pass(self.state, self.groups, examples, order, rates=zeros)[1]

    def compiled(self) -> npt.NDArray[np.int8]:
        """[features, LANES]: with the groups added in, as the kernel's integers."""
        weights = self.weights.copy()
        for group in self.groups.T:
            weights[group >= 0] += self.state[0, group[group >= 0], WEIGHTS, :LANES]
        return np.rint(weights * SCALE).clip(-127, 127).astype(np.int8)
