"""A whole model kind in one file: it cuts between two characters unless they were mostly joined in training."""

import json
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from microseg.models.inputs import read_sentences
from microseg.models.kinds import Kind
from microseg.runtime.protocol import Labels
from microseg.settings import StrictSettings


class Settings(StrictSettings):
    min_count: int = 1


@dataclass
class Bigrams:
    joined: set[str]

    def predict(self, texts):
        starts = ([True, *(left + right not in self.joined for left, right in pairwise(text))] for text in texts)
        return [Labels(np.array(each, np.float32), np.zeros(len(each), np.float32)) for each in starts]


def fit(out, data, settings):
    counts = Counter(left + right for word in read_sentences(data)["words"].explode() for left, right in pairwise(word))
    (out / "joined.json").write_text(json.dumps([pair for pair, n in counts.items() if n >= settings.min_count]))


def load(folder):
    return Bigrams(set(json.loads((folder / "joined.json").read_text())))


KIND = Kind(Settings, fit, load, detects=False)
