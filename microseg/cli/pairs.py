"""`microseg mine` and `microseg discover`: new pairs and new words from the user's own text."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option, echo

from microseg.cli.display import unpacked_size
from microseg.cli.options import DEFAULT_STORAGE, Column, Encoding, ModelName, Posts, Storage
from microseg.errors import MicrosegError

if TYPE_CHECKING:
    import polars as pl

Out = Annotated[Path | None, Option("--out", "-o", help="A .parquet, .jsonl or .csv file. Default: print the rows.")]


def mine(
    files: Posts,
    out: Out = None,
    min_score: Annotated[float, Option(min=0, max=1, help="Leave out pairs that score less.")] = 0.7,
    column: Column = None,
    encoding: Encoding = None,
) -> None:
    """Find pairs of informal and formal words in text that explains them."""
    import polars as pl

    from microseg.files.posts import files_in
    from microseg.pairs.mining.mine import merge, mine_posts
    from microseg.progress import progress

    files = files_in(files)
    _check_out(out, files)
    with progress("mining", unpacked_size(files)) as advance:
        found = [mine_posts(_posts([file], column, encoding, advance), file.name) for file in files]
    pairs = merge(pl.concat(found)).filter(pl.col("score") >= min_score)
    _deliver(pairs, out, "pairs", ["informal", "formal", "score", "evidence"])


def discover(
    files: Posts,
    out: Out = None,
    top: Annotated[int, Option(min=1, max=20_000, help="How many words to list.")] = 200,
    min_count: Annotated[int, Option(min=2, help="Leave out words that occur less often.")] = 3,
    known: Annotated[bool, Option("--known", help="List words that a dictionary or block list has, too.")] = False,
    column: Column = None,
    model: ModelName = None,
    encoding: Encoding = None,
    storage: Storage = DEFAULT_STORAGE,
) -> None:
    """Rank likely new slang in raw posts, with examples."""
    import polars as pl

    from microseg.files.posts import files_in
    from microseg.pairs.discovery.discover import discover as rank
    from microseg.pairs.read import ENTRIES, dictionary_lists, read_entries
    from microseg.progress import progress
    from microseg.runtime.segmenter import Segmenter

    files = files_in(files)
    shipped, own = ([], []) if known else dictionary_lists(Path())
    _check_out(out, files + own)
    pairs = pl.concat([ENTRIES.to_frame(), *map(read_entries, shipped + own)])
    segmenter = Segmenter.load(model, storage=storage)
    size = unpacked_size(files)
    with progress("discovering", size and 2 * size) as advance:  # reading is about half of the work
        posts = _posts(files, column, encoding, advance)
        words = rank(posts, tokenize=segmenter.tokenize_many, known=pairs, top=top, min_count=min_count)
    _deliver(words, out, "words", ["informal", "formal", "score", "count", "examples"])


def _posts(
    files: list[Path], column: str | None, encoding: str | None, advance: Callable[[float], None]
) -> Iterator["pl.Series"]:
    from microseg.files.posts import read_posts

    for file in files:
        for batch in read_posts(file, column, encoding):
            yield batch
            advance(batch.estimated_size())


def _check_out(out: Path | None, files: list[Path]) -> None:
    from microseg.files.writing import refuse_overwriting

    if out is not None and out.suffix.lower() not in (".parquet", ".jsonl", ".csv"):
        raise MicrosegError(f"{out}: give --out a name that ends in .parquet, .jsonl or .csv")
    refuse_overwriting(out, files)


def _deliver(table: "pl.DataFrame", out: Path | None, noun: str, printed: list[str]) -> None:
    """A CSV file gets an empty `decision` column, so that it can be filled in and put in dictionaries/."""
    import polars as pl

    from microseg.files.writing import output
    from microseg.pairs.sheets import write_sheet

    flat = table.with_columns(pl.col(pl.List(pl.String)).list.join(" ‖ "))
    if out is None:
        cells = pl.col(printed).cast(pl.String).fill_null("").str.replace_all(r"[\s\p{Cc}]+", " ")
        echo(flat.select(cells).write_csv(separator="\t", quote_style="never"), nl=False)
        return
    with output(out) as stream:
        if out.suffix.lower() == ".csv":
            write_sheet(flat.insert_column(2, pl.lit("").alias("decision")), stream)
        elif out.suffix.lower() == ".jsonl":
            table.write_ndjson(stream)
        else:
            table.write_parquet(stream)
    echo(f"{len(table):,} {noun} in {out}", err=True)
