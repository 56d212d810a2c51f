"""A formal form for a new word, where its sound gives one."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable

import polars as pl

from microseg.corpus.lexicon import lexicon
from microseg.pairs.sounds import readings, sound_likeness
from microseg.pairs.standard import ORDINARY_COUNT, count

PROPOSABLE_COUNT = 100
PROPOSED_FIT = 0.55
_BLURS = {"zh": "z", "ch": "c", "sh": "s", "j": "z", "q": "c", "x": "s", "l": "n", "r": "n", "f": "h", "y": "", "w": ""}


def _onsets(word: str) -> tuple[str, ...]:
    """Each syllable's initial, with those that accents confuse made one."""
    initials = (re.findall("[zcs]h|[^aeiou]|", readings(character)[0])[0] for character in word)
    return tuple(_BLURS.get(initial, initial) for initial in initials)


class Proposer:
    """Looks among common standard words, and the formal forms that the dictionary already has."""

    def __init__(self, formals: Iterable[str]) -> None:
        self.glossed = set(formals)
        self.by_onsets: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
        self.by_initials: defaultdict[str, list[str]] = defaultdict(list)
        for word in sorted(self.glossed.union(lexicon().filter(pl.col("count") >= PROPOSABLE_COUNT)["word"])):
            self.by_onsets[_onsets(word)].append(word)
            self.by_initials["".join(readings(character)[0][0] for character in word)].append(word)

    def _familiarity(self, word: str) -> float:
        return min(1.0, math.log10(count(word) + 1) / 5 + 0.3 * (word in self.glossed))

    def _may_replace(self, formal: str, word: str) -> bool:
        """Any two syllables sound like some word, so that alone is not enough."""
        related = formal in self.glossed or len(word) > 2 or not set(formal).isdisjoint(word)
        return related and count(word) < ORDINARY_COUNT and count(formal) >= 10 * count(word)

    def propose(self, word: str) -> tuple[str | None, float]:
        """The likeliest formal form of a folded word, and how well it fits, from 0 to 1."""
        if word.isascii():
            spelt = self.by_initials.get(word, []) if len(word) > 2 else []
            fits = [(self._familiarity(formal) * min(1, len(word) / 5), formal) for formal in spelt]
        else:
            rivals = (other for other in self.by_onsets.get(_onsets(word), []) if self._may_replace(other, word))
            alike = ((sound_likeness(word, other), other) for other in rivals)
            fits = [
                ((1 - 4 * (1 - sound)) * self._familiarity(other) ** (4 / len(word) - 0.5), other)
                for sound, other in alike
                if sound > 0.8
            ]
        fit, formal = max(fits, default=(0.0, None))
        return (formal if fit > PROPOSED_FIT else None), fit
