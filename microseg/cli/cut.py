"""`microseg cut`: segment files or a pipe."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from microseg.cli.display import unpacked_size
from microseg.cli.options import DEFAULT_STORAGE, Column, Encoding, ModelName, Storage

Format = Literal["text", "csv", "tsv", "json", "jsonl", "parquet"]


def cut(
    files: Annotated[
        list[Path] | None,
        Argument(metavar="[FILE]...", help="Text, CSV, .xlsx, JSON or Parquet; a .gz, or a folder. Default: a pipe."),
    ] = None,
    out: Annotated[
        Path | None, Option("--out", "-o", help="Its name gives the format. Default: standard output.")
    ] = None,
    column: Column = None,
    model: ModelName = None,
    informal: Annotated[
        bool, Option("--informal", help="Mark informal words, as word|formal in text and CSV.")
    ] = False,
    user_words: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Words to keep whole, one on each line.")
    ] = None,
    source_format: Annotated[
        Format | None, Option("--from", help="The input's format, if its name does not tell.")
    ] = None,
    target_format: Annotated[
        Format | None, Option("--to", help="The output's format, if its name does not tell.")
    ] = None,
    encoding: Encoding = None,
    storage: Storage = DEFAULT_STORAGE,
) -> None:
    """Cut text into words. A table keeps its columns and gains `words`."""
    from microseg.files.cutting import cut_file
    from microseg.files.decoding import STDIN
    from microseg.files.posts import files_in
    from microseg.files.userwords import read_user_words
    from microseg.files.writing import refuse_overwriting
    from microseg.progress import progress
    from microseg.runtime.segmenter import Segmenter

    files = files_in(files or [STDIN])
    refuse_overwriting(out, user_words or [])
    words = [word for path in user_words or [] for word in read_user_words(path)]
    segmenter = Segmenter.load(model, words, storage=storage)
    shares_terminal = sys.stdout.isatty() if out is None else STDIN in files and sys.stdin.isatty()
    with nullcontext(lambda _: None) if shares_terminal else progress("cutting", unpacked_size(files)) as advance:
        cut_file(
            segmenter,
            files,
            out,
            column=column,
            informal=informal,
            encoding=encoding,
            source_format=source_format,
            target_format=target_format,
            advance=advance,
        )
