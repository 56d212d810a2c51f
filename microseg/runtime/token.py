"""What a segmenter returns."""

from typing import NamedTuple


class Token(NamedTuple):
    """A word of a text.

    Attributes:
        text: the word as it was written, which is `original[start:end]`.
        start, end: offsets in characters.
        informal: whether the word is slang where it stands.
        formal: an informal word's formal form, if one is known.

    >>> Token("神马", 2, 4, informal=True, formal="什么").formal
    '什么'
    """

    text: str
    start: int
    end: int
    informal: bool = False
    formal: str | None = None
