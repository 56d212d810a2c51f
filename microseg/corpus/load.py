"""The stage that turns a source's files into a corpus table."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq

from microseg.corpus.people_daily import read_people_daily
from microseg.corpus.readers import Format, read_corpus
from microseg.corpus.schema import BATCH_SENTENCES, CORPUS, Sentence, corpus_table
from microseg.corpus.weibo import read_weibo
from microseg.errors import MicrosegError

HELD_OUT_PARAGRAPHS = 500  # the end of People's Daily


def load(
    out: Path, *, name: str, files: Sequence[Path], format: Format | None = None, encoding: str | None = None
) -> None:
    """Write `out`/corpus.parquet from the source `name`'s `files`. `format` and `encoding` are `read_corpus`'s."""
    sentences = chain.from_iterable(read_source(name, file, format, encoding) for file in files)
    count = 0
    with pq.ParquetWriter(out / "corpus.parquet", CORPUS.to_frame().to_arrow().schema) as writer:
        while batch := list(islice(sentences, BATCH_SENTENCES)):
            writer.write_table(corpus_table(batch, name).with_columns(pl.col("id") + count).to_arrow())
            count += len(batch)


def read_source(name: str, file: Path, format: Format | None, encoding: str | None) -> Iterator[Sentence]:
    """The sentences that the source `name` takes from one of its files. A file with none is refused."""
    sentences: Iterator[Sentence]
    if name in ("people-daily", "people-daily-test"):
        paragraphs = list(read_people_daily(file))
        split = slice(-HELD_OUT_PARAGRAPHS, None) if name.endswith("-test") else slice(-HELD_OUT_PARAGRAPHS)
        sentences = chain.from_iterable(paragraphs[split])
    elif name.startswith("weibo-"):
        sentences = iter(read_weibo(file, name.removeprefix("weibo-")))
    else:
        sentences = read_corpus(file, format, encoding)
    if (first := next(sentences, None)) is None:
        raise MicrosegError(f"{file}: the corpus is empty; it needs one segmented sentence a line")
    return chain([first], sentences)
