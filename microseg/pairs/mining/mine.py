"""The mine stage: pairs from the sentences and glossary entries that explain them."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from microseg.errors import MicrosegError
from microseg.files.posts import read_posts
from microseg.pairs.mining.entries import ENTRY, as_entries, entry_statements
from microseg.pairs.mining.judging import best_pairs
from microseg.pairs.mining.prose import prose_statements
from microseg.pairs.mining.wording import TRIGGER
from microseg.pairs.schema import PAIRS, folded
from microseg.pairs.standard import is_ordinary
from microseg.runtime.folding import fold

MIN_SCORE = 0.4  # a statement that scores less is no evidence at all
SENTENCES_PER_PAIR = 3
LONGEST_SENTENCE = 300
_SENTENCE = rf"[^。！？!?\n]{{1,{LONGEST_SENTENCE}}}(?:[！？!?][”」][^。！？!?\n]{{0,80}})?[。！？!?]?"


def mine(
    out: Path, *, file: Path, shard: int = 0, shards: int = 1, column: str | None = None, encoding: str | None = None
) -> None:
    """Write `out`/pairs.parquet: a row for each pair in `file` and each of its best few sentences.

    Of every `shards` lines, only number `shard` is mined. `column` and `encoding` are `read_posts`'s.
    """
    if not 0 <= shard < shards:
        raise MicrosegError(f"there is no shard {shard} of {shards}; shards count from 0")
    mine_posts(read_posts(file, column, encoding), file.name, shard, shards).write_parquet(out / "pairs.parquet")


def mine_posts(batches: Iterable[pl.Series], source: str, shard: int = 0, shards: int = 1) -> pl.DataFrame:
    """A table of PAIRS from batches of posts, with `source` as their origin, for `merge` to sum up.

    A statement's score depends on its own sentence alone, so shards merge to what one pass gives.
    """
    kept, fresh, seen = PAIRS.to_frame(), list[pl.DataFrame](), 0
    for lines in _lines(batches):
        share = lines.gather_every(shards, (shard - seen) % shards).unique(maintain_order=True)
        seen += len(lines)
        fresh.append(_mine_lines(share, source))
        if sum(map(len, fresh)) > len(kept):
            kept, fresh = _best_evidence(pl.concat([kept, *fresh])), []
    return _best_evidence(pl.concat([kept, *fresh]))


def _best_evidence(found: pl.DataFrame) -> pl.DataFrame:
    """The best few different sentences for each pair."""
    pair = [folded(pl.col("informal")), folded(pl.col("formal"))]
    wording = folded(pl.col("evidence")).str.replace_all(r"\W", "")
    ranked = found.sort("score", "evidence", "source", "informal", "formal", descending=[True, *[False] * 4])
    distinct = ranked.filter(pl.struct(*pair, wording).is_first_distinct())
    return distinct.filter(pl.int_range(pl.len()).over(pair) < SENTENCES_PER_PAIR)


def merge(found: pl.DataFrame) -> pl.DataFrame:
    """One row for each pair, best first. Each further sentence that shows a pair removes some of the doubt."""
    score = pl.col("score")
    doubt = (1 - score.first()) * (1 - 0.4 * score.slice(1)).product()
    pair = [folded(pl.col(name)).alias(f"{name}_key") for name in ("informal", "formal")]
    merged = (
        _best_evidence(found)
        .group_by(pair, maintain_order=True)
        .agg(pl.exclude("score").first(), score=(1 - doubt).round(4))
    )
    return merged.select(PAIRS.names()).sort("score", descending=True, maintain_order=True)


def _lines(batches: Iterable[pl.Series]) -> Iterator[pl.Series]:
    above = pl.Series("text", [""])  # a heading may end one batch, and its gloss begin the next
    for batch in batches:
        lines = pl.concat([above, batch.rename("text").str.split("\n").explode().str.strip_chars()])
        above = lines.tail(1)
        yield lines.to_frame().select(text=as_entries(pl.col("text"))).to_series().slice(1)


def _mine_lines(lines: pl.Series, source: str) -> pl.DataFrame:
    text = pl.col("text")
    entries = lines.to_frame().select(text.str.head(LONGEST_SENTENCE)).filter(folded(text).str.contains(ENTRY))
    sentences = lines.to_frame().select(text.str.extract_all(_SENTENCE).explode().str.strip_chars())
    sentences = sentences.filter(folded(text).str.contains(TRIGGER))
    rows = []
    for texts, statements in ((entries, entry_statements), (sentences, prose_statements)):
        for evidence in texts["text"].unique(maintain_order=True):
            plain = fold(evidence)
            for informal, formal, kind, score in best_pairs(statements(plain), plain):
                if score >= MIN_SCORE:
                    forms = (_as_written(form, plain, evidence) for form in (informal, formal))
                    rows.append((*forms, kind, round(score, 4), source, evidence, False))
    found = pl.DataFrame(rows, schema=PAIRS, orient="row")
    return found.with_columns(ordinary=is_ordinary(folded(pl.col("informal"))))


def _as_written(form: str, plain: str, evidence: str) -> str:
    start = plain.find(form)
    return re.sub("[,，]", "", evidence[start : start + len(form)] if start >= 0 else form)
