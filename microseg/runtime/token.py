"""What a segmenter returns."""

from typing import NamedTuple


class Token(NamedTuple):
    """A word: `text` is `original[start:end]`. `formal` is set for an informal word whose formal form is known."""

    text: str
    start: int
    end: int
    informal: bool = False
    formal: str | None = None
