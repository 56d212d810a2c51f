"""What every model kind gives the segmenter."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
import numpy.typing as npt


class Labels(NamedTuple):
    """Two probabilities for each character of a text. A model that gives only decisions gives 0 and 1."""

    boundary: npt.NDArray[np.float32]  # that a word starts at this character
    informal: npt.NDArray[np.float32]  # that this character is in an informal word


class Model(Protocol):
    def predict(self, texts: Sequence[str]) -> list[Labels]:
        """Label texts of 1 to 256 characters, as the user wrote them. Safe to call from several threads."""
