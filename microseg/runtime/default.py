"""The shipped model's methods as plain functions. It is loaded at the first call."""

from functools import cache
from typing import Any

from microseg.runtime.segmenter import Segmenter
from microseg.runtime.token import Token

shipped = cache(Segmenter.load)


def cut(text: str) -> list[str]:
    """The words, which joined are the text."""
    return shipped().cut(text)


def tokenize(text: str) -> list[Token]:
    """The words with their offsets, and which of them are informal."""
    return shipped().tokenize(text)


def normalize(text: str) -> str:
    """The text with each informal word replaced by its formal form, where one is known."""
    return shipped().normalize(text)


def cut_column(column: Any, threads: int | None = None) -> Any:
    """A pyarrow array, or a Polars Series or expression, of strings, as lists of words. Uses all cores by default."""
    return shipped().cut_column(column, threads)


def tokenize_column(column: Any, threads: int | None = None) -> Any:
    """As `cut_column`, with a struct of `text`, `informal` and `formal` for each word."""
    return shipped().tokenize_column(column, threads)
