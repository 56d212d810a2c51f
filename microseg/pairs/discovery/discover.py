"""Likely new informal words in raw posts."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from microseg.pairs.discovery.grams import Spool, cohesion, freedom, frequent, spool
from microseg.pairs.discovery.proposals import Proposer
from microseg.pairs.schema import folded
from microseg.pairs.standard import FUNCTION_WORDS, ORDINARY_COUNT, count, likeliest_cut, ordinary_words
from microseg.runtime.token import Token

Tokenize = Callable[[Sequence[str]], list[list[Token]]]

WEIGHED = 40_000  # strings whose neighbours are counted
SHORTLIST = 1500  # and whose examples the model reads
SAMPLES = 6  # posts for each of those
SHOWN = 3
CONTEXT = 20  # characters on each side of an example
DISCOVERED = pl.Schema(
    {
        "informal": pl.String(),
        "formal": pl.String(),
        "score": pl.Float64(),
        "count": pl.Int64(),
        "cohesion": pl.Float64(),
        "freedom": pl.Float64(),
        "rarity": pl.Float64(),
        "flagged": pl.Float64(),
        "examples": pl.List(pl.String),
    }
)


def discover(
    posts: Iterable[pl.Series],
    *,
    tokenize: Tokenize,
    known: pl.DataFrame,
    top: int = 200,
    min_count: int = 3,
) -> pl.DataFrame:
    """The `top` likeliest informal words that are not among the `known` pairs, best first.

    `posts` are batches, read once. `tokenize` is a segmenter's `tokenize_many`, for the model's own flags. `known` has
    the columns `informal` and `formal`. A word must occur `min_count` times.
    """
    known = known.select(folded(pl.col("informal", "formal")))
    with TemporaryDirectory(prefix="microseg-") as name:
        folder = Path(name)
        kept: list[Path] = []
        text = spool(_keeping(posts, folder, kept), folder)
        if not text.total:
            return DISCOVERED.to_frame()
        words = _measured(text, min_count).filter(~pl.col("informal").is_in(known["informal"].implode()))
        words = words.sort(_statistics(), "informal", descending=True).head(max(SHORTLIST, 2 * top))
        if words.is_empty():
            return DISCOVERED.to_frame()
        examples = _examples(kept, words["informal"])
    proposer = Proposer(known["formal"].drop_nulls())
    proposals = pl.DataFrame(
        map(proposer.propose, words["informal"]), {"formal": pl.String, "fit": pl.Float64}, orient="row"
    )
    words = words.hstack(proposals).join(_opinions(examples, tokenize), on="informal", maintain_order="left")
    score = _statistics() + 3 * pl.col("flagged") + pl.col("whole") + 2 * pl.col("fit")
    ranked = words.with_columns(score=score).with_columns(pl.col(pl.Float64).round(3))
    return ranked.sort("score", descending=True, maintain_order=True).head(top).select(DISCOVERED.names())


def _statistics() -> pl.Expr:
    """Each measure counts up to the point where it no longer tells a word from a chance string."""
    return (
        0.45 * pl.col("cohesion").clip(upper_bound=5)
        + 3 * pl.col("freedom").clip(upper_bound=2.3)
        + 0.3 * pl.col("rarity").clip(upper_bound=4)
        + 0.2 * pl.col("rarity").clip(upper_bound=10)
        - 2.5 * pl.col("phrase")
    )


def _keeping(posts: Iterable[pl.Series], folder: Path, kept: list[Path]) -> Iterator[pl.Series]:
    """Folded batches without repeated posts, each also saved for the search for examples."""
    for batch in posts:
        table = batch.unique(maintain_order=True).to_frame("text").with_columns(folded=folded(pl.col("text")))
        kept.append(folder / f"posts-{len(kept)}.parquet")
        table.write_parquet(kept[-1], compression="lz4")
        yield table["folded"]


def _measured(text: Spool, min_count: int) -> pl.DataFrame:
    word = pl.col("informal")
    grams = cohesion(frequent(text, min_count)).with_columns(informal=text.spell(pl.col("key")))
    # A run of letters has no gap to judge, and one with no vowel is seldom a word of another language.
    unit_cohesion = (
        pl.when(word.str.contains(r"^[0-9]+$")).then(1.5).when(word.str.contains("[aeiou]")).then(3.5).otherwise(5.0)
    )
    grams = grams.with_columns(pl.col("cohesion").fill_null(unit_cohesion))
    grams = grams.filter(
        word.str.len_chars() > 1,
        pl.col("cohesion") > 0.5,
        ~word.str.contains(r"^[0-9]{1,2}$|^[0-9]+00$|^(?:19|20)[0-9]{2}$|^[0-9]+\p{Han}{1,2}$"),
    )
    # In much text, phrases of standard words outnumber all else, and would crowd out a rare new word.
    is_phrase = word.str.contains_any([*FUNCTION_WORDS, *ordinary_words().filter(ordinary_words().str.len_chars() > 1)])
    promise = pl.col("cohesion").clip(upper_bound=8) + 2 * pl.col("count").clip(upper_bound=30).log() - 4 * is_phrase
    grams = grams.top_k(WEIGHED, by=[promise, "key"])
    if grams.is_empty():
        return grams.with_columns(freedom=0.0, rarity=0.0, phrase=0.0)
    standing = pl.DataFrame(
        map(_standing, grams["informal"]), dict.fromkeys(("cost", "phrase"), pl.Float64), orient="row"
    )
    grams = grams.hstack(standing).with_columns(rarity=(pl.col("count") / text.total).log() + pl.col("cost"))
    return grams.join(freedom(text, grams["key"]), on="key")


def _standing(form: str) -> tuple[float, float]:
    """How unlikely a string is in formal text, and how much of it is a phrase of standard words."""
    cost, words = likeliest_cut("?" if form.isascii() else form)
    standard = sum(
        len(word) for word in words if word in FUNCTION_WORDS or (len(word) > 1 and count(word) >= ORDINARY_COUNT)
    )
    return cost, standard / len(form)


def _examples(files: list[Path], words: pl.Series) -> pl.DataFrame:
    """A few places for each word, from different posts: `informal`, the text around it, and its `start` there."""
    found = pl.DataFrame(schema={"informal": pl.String, "example": pl.String, "start": pl.Int64})
    word, text = pl.col("informal"), pl.col("folded")
    for file in files:
        wanted = sorted(set(words) - set(found.filter(pl.len().over(word) >= SAMPLES)["informal"]))
        if not wanted:
            break
        posts = pl.read_parquet(file, glob=False).with_row_index()
        hits = (
            posts.select("index", informal=text.str.extract_many(wanted, overlapping=True).list.unique())
            .explode("informal")
            .drop_nulls()
        )
        limit = pl.when(word.str.contains("[a-z0-9]")).then(20 * SAMPLES).otherwise(2 * SAMPLES)
        hits = hits.filter(pl.int_range(pl.len()).over(word) < limit).join(posts, on="index", maintain_order="left")
        rows = [
            (informal, original[max(0, match.start() - CONTEXT) : match.end() + CONTEXT], min(match.start(), CONTEXT))
            for _, informal, original, plain in hits.iter_rows()
            if (match := _standing_alone(informal).search(plain))
        ]
        found = pl.concat([found, pl.DataFrame(rows, found.schema, orient="row")]).unique(maintain_order=True)
        found = found.filter(pl.int_range(pl.len()).over(word) < SAMPLES)
    return found


@lru_cache(1 << 12)
def _standing_alone(word: str) -> re.Pattern[str]:
    """The word, where it is not part of a longer run of letters."""
    return re.compile("(?<![a-z0-9])" * word[0].isascii() + re.escape(word) + "(?![a-z0-9])" * word[-1].isascii())


def _opinions(examples: pl.DataFrame, tokenize: Tokenize) -> pl.DataFrame:
    """For each word, its examples, the share of it that the model flags in them, and how often it is one token."""
    rows = []
    for (word, _, start), tokens in zip(examples.iter_rows(), tokenize(examples["example"].to_list()), strict=True):
        inside = [token for token in tokens if start <= token.start and token.end <= start + len(word)]
        flagged = sum(len(token.text) for token in inside if token.informal) / len(word)
        rows.append((flagged, any(len(token.text) == len(word) for token in inside)))
    opinions = examples.hstack(pl.DataFrame(rows, {"flagged": pl.Float64, "whole": pl.Boolean}, orient="row"))
    return opinions.group_by("informal").agg(pl.col("flagged", "whole").mean(), examples=pl.col("example").head(SHOWN))
