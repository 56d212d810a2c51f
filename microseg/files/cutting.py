"""Cutting a whole file, a batch at a time, so that memory does not grow with it."""

import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from microseg.errors import MicrosegError
from microseg.files.decoding import is_plain_utf8, line_batches
from microseg.files.posts import file_format, read_posts
from microseg.files.tables import Records, parquet_batches, record_batches, sheet_batches
from microseg.files.writing import output, refuse_overwriting, write_lines, write_tables
from microseg.runtime.segmenter import Segmenter

WRITABLE = ("text", "csv", "tsv", "jsonl", "parquet")
_USUAL_OUTPUT = {"csv": "csv", "tsv": "tsv", "xlsx": "csv", "jsonl": "jsonl", "parquet": "jsonl"}
_BLANK = r"[\s\x1c-\x1f]"  # what str.split() parts words at


@dataclass(frozen=True)
class Cutter:
    segmenter: Segmenter
    informal: bool

    def columns(self, texts: pa.ChunkedArray) -> dict[str, pa.ChunkedArray]:
        """The lossless form: `words`, and with `informal` a flag and a formal form for each word."""
        if not self.informal:
            return {"words": self.segmenter.cut_column(texts)}
        tokens = self.segmenter.tokenize_column(texts).combine_chunks()
        fields = zip(("words", "informal", "formal"), tokens.values.flatten(), strict=True)
        return {
            name: pa.chunked_array([pa.ListArray.from_arrays(tokens.offsets, values, mask=tokens.is_null())])
            for name, values in fields
        }

    def lines(self, texts: pa.ChunkedArray) -> pa.ChunkedArray:
        """Words with a space between them and no other blank. An informal one is `word|formal`."""
        if self.informal:
            tokens = self.segmenter.tokenize_column(texts).combine_chunks()
            text, flags, formal = tokens.values.flatten()
            glosses = pc.replace_substring(formal.filter(flags).fill_null(""), " ", "")
            marked = pc.replace_with_mask(text, flags, pc.binary_join_element_wise(text.filter(flags), glosses, "|"))
            words = pa.ListArray.from_arrays(tokens.offsets, marked, mask=tokens.is_null())
        else:
            words = self.segmenter.cut_column(texts)
        lines = pl.Series(pc.binary_join(words, " "))
        blanks = pl.Series(texts).cast(pl.String).str.contains(_BLANK).arg_true()
        lines = lines.scatter(
            blanks, lines[blanks].str.replace_all(rf"{_BLANK}{{2,}}|[{_BLANK}--[ ]]", " ").str.strip_chars(" ")
        )
        return pa.chunked_array([lines.to_arrow()])


def cut_file(
    segmenter: Segmenter,
    source: Path,
    target: Path | None = None,
    *,
    column: str | None = None,
    informal: bool = False,
    encoding: str | None = None,
    source_format: str | None = None,
    target_format: str | None = None,
    advance: Callable[[float], None] = lambda _: None,
) -> None:
    """Cut `source` (`-` for standard input) into `target` (None for standard output), keeping its other columns.

    Formats go by the files' names unless given. `advance` is told the bytes of each batch.
    """
    reads = source_format or file_format(source)
    named = target is not None and target.suffix != ""
    writes = target_format or (file_format(target) if target and named else _USUAL_OUTPUT.get(reads, "text"))
    if writes not in WRITABLE:
        raise MicrosegError(f"{target}: cannot write {writes}; name a .txt, .csv, .tsv, .jsonl or .parquet file")
    if column is not None and reads not in _USUAL_OUTPUT:
        raise MicrosegError(f"{source}: is read as text, which has no columns; leave out --column, or give --from")
    refuse_overwriting(target, [source])
    cutter = Cutter(segmenter, informal)
    with output(target) as stream:
        if reads == "jsonl" and writes in ("jsonl", "text"):
            for records in record_batches(source, column, encoding):
                texts = pa.chunked_array([records.texts], pa.large_string())
                write_lines(
                    stream, cutter.lines(texts) if writes == "text" else _extended(records, cutter.columns(texts))
                )
                advance(sum(map(len, records.lines)) + texts.nbytes / 2)
            return
        tables = _counted(_tables(source, reads, column, encoding), advance)
        if writes == "text":
            for table, name in tables:
                write_lines(stream, cutter.lines(table[name]))
            return
        cut = cutter.columns if writes in ("jsonl", "parquet") else lambda texts: {"words": cutter.lines(texts)}
        # Excel needs a BOM to see UTF-8 and other programs trip on it, so only a file from Excel gets one.
        bom = target is not None and reads != "parquet" and source.is_file() and not is_plain_utf8(source)
        write_tables(stream, (_appended(table, cut(table[name])) for table, name in tables), writes, bom=bom)


def _counted(
    tables: Iterable[tuple[pa.Table, str]], advance: Callable[[float], None]
) -> Iterator[tuple[pa.Table, str]]:
    """The tables, or one without rows where there are none."""
    empty = True
    for table, name in tables:
        yield table, name
        advance(table.nbytes)
        empty = False
    if empty:
        yield pa.schema({"text": pa.string()}).empty_table(), "text"


def _tables(source: Path, reads: str, column: str | None, encoding: str | None) -> Iterable[tuple[pa.Table, str]]:
    match reads:
        case "parquet":
            return parquet_batches(source, column)
        case "csv" | "tsv" | "xlsx":
            return sheet_batches(source, column, encoding, reads)
        case "jsonl":
            return _typed(source, record_batches(source, column, encoding))
        case "html":
            return ((batch.to_frame().to_arrow(), "text") for batch in read_posts(source, None, encoding))
        case _:
            return (
                (pa.table({"text": pa.array(lines, pa.string())}), "text") for lines in line_batches(source, encoding)
            )


def _typed(source: Path, batches: Iterable[Records]) -> Iterator[tuple[pa.Table, str]]:
    """JSON objects as tables, with the fields and types of the first batch."""
    schema = None
    for records in batches:
        data = io.BytesIO("\n".join(records.lines).encode())
        try:
            table = pl.read_ndjson(data, schema=schema, infer_schema_length=None).cast({pl.Null: pl.String})
        except pl.exceptions.PolarsError as error:
            raise MicrosegError(f"{source}: a field changes its type ({error}); write .jsonl instead") from None
        schema = table.schema
        if late := [field for field in records.fields if field not in schema]:
            raise MicrosegError(
                f'{source}: the field "{late[0]}" first appears far into the file; write .jsonl instead'
            )
        yield table.to_arrow(), records.name


def _unused(columns: dict[str, pa.ChunkedArray], taken: Iterable[str]) -> dict[str, pa.ChunkedArray]:
    """The new columns, under names that leave the user's own alone."""
    while not columns.keys().isdisjoint(taken):
        columns = {f"cut_{name}": values for name, values in columns.items()}
    return columns


def _appended(table: pa.Table, columns: dict[str, pa.ChunkedArray]) -> pa.Table:
    for name, values in _unused(columns, table.column_names).items():
        table = table.append_column(name, values)
    return table


def _extended(records: Records, columns: dict[str, pa.ChunkedArray]) -> pa.ChunkedArray:
    """Each object as it was written, with the new fields at its end."""
    added = pl.DataFrame(pa.table(_unused(columns, records.fields))).to_struct().struct.json_encode()
    opened = pl.Series(records.lines).str.strip_suffix("}").str.strip_chars_end()
    return pa.chunked_array([(opened.str.replace(r"[^{]$", "$0,") + added.str.strip_prefix("{")).to_arrow()])
