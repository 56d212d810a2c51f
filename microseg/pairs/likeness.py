"""How an informal form comes from a formal one, judged from the two forms alone."""

import re
from functools import lru_cache
from typing import NamedTuple

from microseg.pairs.sounds import sound_likeness, spells_initials

_LATIN = re.compile("[a-z0-9]")
CLIPPED = 0.9
CHANCE, SURE = 0.45, 0.8  # the sound likeness of unrelated words, and of clear puns


class Likeness(NamedTuple):
    strength: float  # from 0, for no visible tie, to 1
    kind: str


@lru_cache(1 << 16)
def likeness(informal: str, formal: str) -> Likeness:
    """The strongest tie between two folded forms: initials, sound or abbreviation. With none, it is a coinage."""
    if (clipping := _clipping(informal, formal)) == CLIPPED:  # first, as dropped characters can pass for a contraction
        return Likeness(clipping, "abbreviation")
    latin = _LATIN.search(informal) is not None
    anchored = any(one == other for one, other in zip(informal, formal, strict=False))
    sound = min(1.0, (sound_likeness(informal, formal) + 0.1 * anchored - CHANCE) / (SURE - CHANCE))
    ties = [
        Likeness(0.0, "latin" if latin else "coinage"),
        Likeness(sound * (0.7 if len(informal) == 1 else 1), "latin" if latin else "sound"),
        Likeness(clipping, "abbreviation"),
    ]
    if latin and len(informal) > 1 and informal != formal and spells_initials(informal, formal):
        return Likeness(1.0, "initials" if informal.isascii() and informal.isalpha() else "latin")
    if len(informal) > 2 and informal != formal and sorted(informal) == sorted(formal):
        ties.append(Likeness(0.7, "sound"))
    return max(ties, key=lambda tie: tie.strength)


def _clipping(informal: str, formal: str) -> float:
    """Characters picked from across the formal form are a strong tie; a mere piece of it is a weak one."""
    if not 1 < len(informal) < len(formal):
        return 0.0
    if informal in formal:
        return 0.3
    rest = iter(formal)
    if all(character in rest for character in informal):
        return CLIPPED
    shared = sum(character in formal for character in informal) / len(informal)
    return 0.7 if shared == 1 else 0.4 * (shared > 0.7)
