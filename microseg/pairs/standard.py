"""What standard Chinese says of a string, by jieba's lexicon."""

import math
from functools import cache, lru_cache

import polars as pl

from microseg.corpus.lexicon import lexicon

ORDINARY_COUNT = 20  # the lexicon lists much slang, with counts below this
NAME_TAGS, NAME_COUNT = ("nr", "nrt", "ns", "nt", "nz"), 5
COMMON_COUNT = 500
LONGEST_WORD = 8
FUNCTION_WORDS = frozenset("的了是在我你他她它这那不没很也都就把被和与们着过吗呢吧个有要会说让给")


@cache
def counts() -> dict[str, int]:
    return dict(zip(lexicon()["word"].to_list(), lexicon()["count"].to_list(), strict=True))


@cache
def _log_total() -> float:
    return math.log(lexicon()["count"].sum())


def count(word: str) -> int:
    return counts().get(word, 0)


@lru_cache(1 << 16)
def likeliest_cut(text: str) -> tuple[float, tuple[str, ...]]:
    """The negative log-probability of the text as a string of standard words, and those words."""
    best: list[tuple[float, tuple[str, ...]]] = [(0.0, ())]
    for end in range(1, len(text) + 1):
        best.append(
            min(
                (best[start][0] + _log_total() - math.log(count(word) or 1), (*best[start][1], word))
                for start in range(max(0, end - LONGEST_WORD), end)
                if count(word := text[start:end]) or len(word) == 1
            )
        )
    return best[-1]


def splits_word(text: str, gap: int) -> bool:
    """Whether the two characters across a gap are more of a word than those on either side of it."""
    return count(text[gap - 1 : gap + 1]) > max(
        count(text[gap - 2 : gap]) if gap > 1 else 0, count(text[gap : gap + 2]) if gap + 1 < len(text) else 0
    )


@cache
def ordinary_words() -> pl.Series:
    return lexicon().filter(pl.col("count") >= ORDINARY_COUNT)["word"]


def is_ordinary(word: pl.Expr) -> pl.Expr:
    """Whether a folded form has an everyday use: a standard word, a name, one character, a number, or English.

    Letters count as English or an acronym unless there are four or more with no vowel, as pinyin initials often are.
    """
    names = lexicon().filter(pl.col("tag").is_in(NAME_TAGS), pl.col("count") >= NAME_COUNT)["word"]
    is_listed = word.is_in(pl.concat([ordinary_words(), names]).implode())
    return is_listed | word.str.contains(r"^(?:.|[0-9]+|[a-z]{2,3}|[a-z]*[aeiou][a-z]*)$")
