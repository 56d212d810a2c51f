"""Raw text, in pieces of a size for models to learn from."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from microseg.errors import MicrosegError
from microseg.files.posts import read_posts

# At most 128 characters without a space, ending at punctuation where it must be cut.
PIECE = r"\S{1,128}(?:\s|$)|\S{1,127}[。！？!?；;]|\S{1,127}[，,、]|\S{1,128}"


def gather(out: Path, *, files: Sequence[Path], column: str | None = None, encoding: str | None = None) -> None:
    """Write `out`/text.parquet: the distinct pieces of the posts in `files`, read as `read_posts` does."""
    batches = [
        posts.str.extract_all(PIECE).explode().str.strip_chars().drop_nulls().alias("text")
        for file in files
        for posts in read_posts(file, column, encoding)
    ]
    if not any(map(len, batches)):
        raise MicrosegError(f"{files[0]}: no text in this file")
    pl.concat(batches).unique(maintain_order=True).to_frame().write_parquet(out / "text.parquet")
