"""Latin words that are slang in Chinese, but not where they stand.

Segmented corpora have no spaces and little English, so no model learns this from them.
"""

import re
from collections.abc import Sequence

REACH = 3  # tokens on each side, which is enough for `good, thank`

_SPELLED = re.compile(r"[a-z]{1,2}|[a-z]+[aeiou][a-z]*|[aeiou][a-z]{2}")  # rather than initials such as xswl
_BETWEEN = re.compile(r"[ ,.!?;:'\"()/&-]")
_UNITS = frozenset("mm cm dm km nm ml kg mg gb mb kb tb db hz ms ps pm am min".split())  # noqa: SIM905


def is_plain_latin(word: str, before: Sequence[str], after: Sequence[str]) -> bool:
    """Whether a folded word is in a run of English, or is a unit after a number. Neighbours come nearest first."""
    if not word.isascii():
        return False
    left, right = (next((each for each in side if not _BETWEEN.fullmatch(each)), "") for side in (before, after))
    in_english = any(each.isascii() and each.isalpha() for each in (left, right)) and _SPELLED.fullmatch(word)
    return bool(in_english) or (word in _UNITS and left[-1:].isdigit())
