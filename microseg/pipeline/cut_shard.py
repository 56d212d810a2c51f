"""The stage that segments one shard of a file of posts."""

from pathlib import Path

import polars as pl
import pyarrow.parquet as pq

from microseg.files.posts import read_posts
from microseg.runtime.segmenter import Segmenter


def cut_shard(
    out: Path, *, model: Path, file: Path, shard: int, shards: int, column: str | None, encoding: str | None
) -> None:
    segmenter = Segmenter.load(model)

    def cut(posts: pl.DataFrame) -> pl.DataFrame:
        return posts.with_columns(words=segmenter.cut_column(posts["text"], 1))

    seen = 0
    empty = pl.DataFrame(schema={"post": pl.Int64, "text": pl.String})
    with pq.ParquetWriter(out / "cut.parquet", cut(empty).to_arrow().schema) as writer:
        for texts in read_posts(file, column, encoding):
            posts = texts.to_frame().select(pl.int_range(seen, seen := seen + len(texts)).alias("post"), "text")
            writer.write_table(cut(posts.filter(pl.col("post") % shards == shard)).to_arrow())
