"""The mine stage: pairs from the sentences and glossary entries that explain them."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from microseg.errors import MicrosegError
from microseg.files.posts import read_posts
from microseg.pairs.edges import Form, tidy
from microseg.pairs.judging import Found, best_pairs
from microseg.pairs.patterns import TRIGGER, gloss_statements, prose_statements
from microseg.pairs.schema import PAIRS, folded
from microseg.pairs.standard import is_ordinary
from microseg.text.folding import fold

FLOOR = 0.4  # a statement that scores less is no evidence at all
WITNESSES = 3  # sentences kept for each pair
LONGEST_SENTENCE = 300
_HEAD = r"[^\s:,.。;!?|=][^:,。;!?|=]{0,40}?"
_ENTRY = rf"^\s*(?:[-*•·]\s|\d{{1,3}}(?:[.)]\s?|、))?\s*({_HEAD})\s*(?::|—+|\s[-–]+\s|=|→|\t)\s*(\S.*)"
_SENTENCE = rf"[^。！？!?\n]{{1,{LONGEST_SENTENCE}}}(?:[！？!?][”」][^。！？!?\n]{{0,80}})?[。！？!?]?"


def mine(
    out: Path, *, file: Path, shard: int = 0, shards: int = 1, column: str | None = None, encoding: str | None = None
) -> None:
    """Write pairs.parquet from one shard of a file: a row for each pair and each of its best few sentences."""
    if not 0 <= shard < shards:
        raise MicrosegError(f"there is no shard {shard} of {shards}; shards count from 0")
    mine_posts(read_posts(file, column, encoding), file.name, shard, shards).write_parquet(out / "pairs.parquet")


def mine_posts(batches: Iterable[pl.Series], source: str, shard: int = 0, shards: int = 1) -> pl.DataFrame:
    """A statement's score depends on its own sentence alone, so shards merge to what one pass gives."""
    kept, fresh, seen = PAIRS.to_frame(), list[pl.DataFrame](), 0
    for lines in _lines(batches):
        mine = lines.gather_every(shards, (shard - seen) % shards).unique(maintain_order=True)
        seen += len(lines)
        fresh.append(_mine_lines(mine, source))
        if sum(map(len, fresh)) > len(kept):
            kept, fresh = witnesses(pl.concat([kept, *fresh])), []
    return witnesses(pl.concat([kept, *fresh]))


def witnesses(found: pl.DataFrame) -> pl.DataFrame:
    """The best few different sentences for each pair."""
    pair = [folded(pl.col("informal")), folded(pl.col("formal"))]
    wording = folded(pl.col("evidence")).str.replace_all(r"\W", "")
    ranked = found.sort("score", "evidence", "source", "informal", "formal", descending=[True, *[False] * 4])
    return ranked.filter(pl.struct(*pair, wording).is_first_distinct()).filter(
        pl.int_range(pl.len()).over(pair) < WITNESSES
    )


def merge(found: pl.DataFrame) -> pl.DataFrame:
    """One row for each pair, best first. Each further sentence that shows a pair removes part of the doubt."""
    score = pl.col("score")
    doubt = (1 - score.first()) * (1 - 0.4 * score.slice(1)).product()
    pair = [folded(pl.col(name)).alias(f"{name}_key") for name in ("informal", "formal")]
    merged = (
        witnesses(found)
        .group_by(pair, maintain_order=True)
        .agg(pl.exclude("score").first(), score=(1 - doubt).round(4))
    )
    return merged.select(PAIRS.names()).sort("score", descending=True, maintain_order=True)


def _lines(batches: Iterable[pl.Series]) -> Iterator[pl.Series]:
    """Each line, with a table row, or a heading and the line below it, rewritten as a glossary entry."""
    above = pl.Series("text", [""])
    for batch in batches:
        lines = pl.concat([above, batch.rename("text").str.split("\n").explode().str.strip_chars()])
        above = lines.tail(1)
        text = pl.col("text")
        heading = text.shift(1).str.extract(r"^#+ +(?:\d+[.、] *)?\**([^*]{1,24})\**$")
        row = text.str.replace(r"^\|(?: *\d\d? *\|)?[ *]*([^|*]+?)[ *]*\| *([^|]+)\|?", "**$1**：$2，")
        entry = pl.when(heading.is_not_null() & ~text.str.contains(r"^[#|]|^.{1,24}[:：]")).then(
            "**" + heading + "**：" + text
        )
        yield lines.to_frame().select(entry.otherwise(row)).to_series().rename("text").slice(1)


def _mine_lines(lines: pl.Series, source: str) -> pl.DataFrame:
    text = pl.col("text")
    table = lines.to_frame()
    entries = table.select(text.str.head(LONGEST_SENTENCE)).filter(folded(text).str.contains(_ENTRY))
    sentences = table.select(text.str.extract_all(_SENTENCE).explode()).filter(folded(text).str.contains(TRIGGER))
    rows = [
        (
            _as_written(pair.informal, evidence),
            _as_written(pair.formal, evidence),
            pair.kind,
            round(pair.score, 4),
            source,
            evidence.strip(),
            False,
        )
        for texts, find in ((entries, _entry_pairs), (sentences, _prose_pairs))
        for evidence in texts["text"].unique(maintain_order=True)
        for pair in find(fold(evidence))
        if pair.score >= FLOOR
    ]
    return pl.DataFrame(rows, schema=PAIRS, orient="row").with_columns(ordinary=is_ordinary(folded(pl.col("informal"))))


def _prose_pairs(sentence: str) -> list[Found]:
    return best_pairs(list(prose_statements(tidy(sentence))), sentence)


def _entry_pairs(entry: str) -> list[Found]:
    parts = re.match(_ENTRY, entry)
    if parts is None:
        return []
    head = tidy(parts[1])
    variants = re.split("[/、“”]|或", re.sub(r"\((?:[也又亦](?:写?作|称|叫))([^()]*)\)|\([^()]*\)", r"/\1", head))
    heads = [[Form(word, head.startswith("“"), True)] for variant in variants if (word := variant.strip())]
    return best_pairs(list(gloss_statements(heads, tidy(parts[2]))), entry)


def _as_written(word: str, evidence: str) -> str:
    start = fold(evidence).find(word)
    return (evidence[start : start + len(word)] if start >= 0 else word).replace("，", "").replace(",", "")
