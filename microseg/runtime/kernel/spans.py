"""The rules and user words, for models that are not compiled."""

from itertools import groupby
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from microseg.runtime.kernel.buffer import allocate_text, read_string, text_at
from microseg.runtime.kernel.characters import traits
from microseg.runtime.kernel.native import address_of, entry, pointer, release
from microseg.runtime.kernel.rules import IN_URL, KINDS, settle_gaps
from microseg.runtime.kernel.userwords import UserWords, keep_user_words


class Span(NamedTuple):
    start: int
    end: int
    kind: str  # one of rules.KINDS. A "dot" is a middle dot with the character on each side


def settled_gaps(text: str, user_words: UserWords | None = None) -> npt.NDArray[np.int8]:
    """FREE, CUT, or JOIN and above, for the gap before each character."""
    gaps = np.empty(len(text), np.int8)
    if not _settle()(text, len(text), address_of(traits()), user_words.address if user_words else 0, address_of(gaps)):
        raise MemoryError
    return gaps


def find_spans(text: str) -> list[Span]:
    spans, start = [], 0
    for gap, run in groupby(settled_gaps(text).tolist()):
        end = start + len(list(run))
        if gap >= IN_URL:
            spans.append(Span(start - 1, end, KINDS[gap - IN_URL]))
        start = end
    return spans


@entry()
def _settle(string: str, length: int, traits_address: int, user_words: int, out: int) -> int:
    memory = allocate_text(length)
    if memory:
        text = text_at(memory, length)
        read_string(text, string, length)
        settle_gaps(text, length, pointer(traits_address, np.int16))
        keep_user_words(memory, length, length, user_words)
        for i in range(length):
            pointer(out, np.int8)[i] = text.gaps[i]
        release(memory)
    return memory
