"""Cutting and normalising files of posts: the columns that each adds."""

from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from microseg.files.mapping import Columns, map_posts
from microseg.runtime.segmenter import Segmenter

_BLANK = r"[\s\x1c-\x1f]"  # what str.split() parts words at


def cut_file(
    segmenter: Segmenter, source: Path | list[Path], target: Path | None, *, informal: bool = False, **options: Any
) -> None:
    """Cut the posts of `source` into `target`, marking informal words if asked. The `options` are `map_posts`'s."""
    sources = [source] if isinstance(source, Path) else source
    map_posts(partial(_columns, segmenter, informal), sources, target, **options)


def normalize_file(
    segmenter: Segmenter, sources: list[Path], target: Path | None, *, paraphrase: bool = False, **options: Any
) -> None:
    """Write the posts of `sources` to `target` with a column `normalized`. The `options` are `map_posts`'s."""

    def normalized(texts: pa.ChunkedArray, flat: bool) -> Columns:
        return {"normalized": segmenter.normalize_column(texts, paraphrase=paraphrase).combine_chunks()}

    map_posts(normalized, sources, target, **options)


def _columns(segmenter: Segmenter, informal: bool, texts: pa.ChunkedArray, flat: bool) -> Columns:
    """`words`, and with `informal` a flag and a formal form for each word. Flat, such a word is `word|formal`."""
    if not informal:
        words = segmenter.cut_column(texts)
        return {"words": _spaced(words, texts) if flat else words}
    tokens = segmenter.tokenize_column(texts).combine_chunks()
    by_post = partial(pa.ListArray.from_arrays, tokens.offsets, mask=tokens.is_null())
    words, flags, formal = tokens.values.flatten()
    if not flat:
        return {"words": by_post(words), "informal": by_post(flags), "formal": by_post(formal)}
    glosses = pc.replace_substring(formal.filter(flags).fill_null(""), " ", "")
    marked = pc.replace_with_mask(words, flags, pc.binary_join_element_wise(words.filter(flags), glosses, "|"))
    return {"words": _spaced(by_post(marked), texts)}


def _spaced(words: pa.ChunkedArray, texts: pa.ChunkedArray) -> pa.Array:
    """Each post's words, with a space between them and no other blank."""
    lines = pl.Series(pc.binary_join(words, " "))
    with_blanks = pl.Series(texts).cast(pl.String).str.contains(_BLANK).arg_true()
    tidied = lines[with_blanks].str.replace_all(rf"{_BLANK}{{2,}}|[{_BLANK}--[ ]]", " ").str.strip_chars(" ")
    return lines.scatter(with_blanks, tidied).to_arrow()
