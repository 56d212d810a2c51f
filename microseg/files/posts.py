"""Raw text from any ordinary file, streamed in batches."""

import io
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl
import pyarrow as pa

from microseg.errors import MicrosegError
from microseg.files.decoding import OR_GIVE_ENCODING, line_batches, read_text
from microseg.files.records import record_batches
from microseg.files.rows import delimited_rows, workbook_sheets
from microseg.files.tables import Batch, parquet_batches, sheet_batches

TABLE_FORMATS = ("csv", "tsv", "xlsx", "json", "jsonl", "parquet")
FORMATS = {f".{name}": name for name in (*TABLE_FORMATS, "markdown", "html")}
FORMATS |= {".md": "markdown", ".htm": "html", ".xhtml": "html", ".ndjson": "jsonl", ".pq": "parquet"}
UNREADABLE = (".xls", ".doc", ".docx", ".pdf", ".ods", ".zip", ".tar", ".tgz", ".bz2", ".xz", ".zst")
HTML_LIMIT = 32 << 20  # bytes
_HTML_MARKS = (
    ("p,div,li,br,blockquote,pre,section,article,title,caption,ul,ol,dl", "\n", "\n"),
    ("h1,h2,h3,h4,h5,h6", "\n# ", "\n"),
    ("tr", "\n", "|\n"),
    ("td,th", "|", ""),
    ("dt", "\n", "："),
    ("b,strong,dfn,dt:not(:has(b,strong,dfn))", "**", "**"),
)


def files_in(paths: Sequence[Path]) -> list[Path]:
    """The paths, with each folder replaced by the files in it, apart from those that start with `.`, `_` or `~`."""
    files = []
    for path in paths:
        inside = sorted(path.glob("[!._~]*")) if path.is_dir() else [path]
        for folder in filter(Path.is_dir, inside):
            print(f"{folder}: not read, as it is a folder within a folder; name it too", file=sys.stderr)
        if all(map(Path.is_dir, inside)):
            raise MicrosegError(f"{path}: no files in this folder")
        files += [file for file in inside if not file.is_dir()]
    return files


def file_format(path: Path) -> str:
    """By the name's ending, before any .gz. Any other file, and standard input, is text."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in UNREADABLE:
        raise MicrosegError(f"{path}: cannot read {suffix} files; unpack it, or save it as text, CSV or .xlsx")
    return FORMATS.get(suffix, "text")


def read_posts(path: Path, column: str | None = None, encoding: str | None = None) -> Iterator[pl.Series]:
    """Batches named `text`, with one trimmed post for each line, row or HTML block that is not blank.

    `column` names a table's text column. `encoding` is needed only where it is not UTF-8, GBK or UTF-16.
    Markdown keeps only the marks that tell a glossary's words apart: `#`, `|` and `**`. HTML gets the same marks.
    """
    for batch in read_batches(path, format := file_format(path), column, encoding, posts_only=True):
        texts = post_texts(batch, format)
        if len(texts := texts.filter(texts != "")):
            yield texts


def post_texts(batch: Batch, format: str) -> pl.Series:
    """The trimmed `text` of every row, blank or not."""
    texts = pl.Series(batch.table[batch.column]).cast(pl.String).rename("text")
    return (_without_markdown(texts) if format == "markdown" else texts).str.strip_chars()


def read_batches(
    path: Path, format: str, column: str | None, encoding: str | None, *, posts_only: bool = False
) -> Iterator[Batch]:
    """Every row or line as it is. With `posts_only`, the other columns may be left unread."""
    match format:
        case "csv" | "tsv":
            blocks = ("\n".join([*batch, ""]) for batch in line_batches(path, encoding, keep_cr=True))
            lines = (line for block in blocks for line in io.StringIO(block, newline=""))
            rows = delimited_rows(path, lines, "\t,;" if format == "tsv" else ",\t;")
            return sheet_batches({str(path): rows}, column)
        case "xlsx":
            return sheet_batches(workbook_sheets(path), column)
        case "parquet":
            return parquet_batches(path, column, posts_only=posts_only)
        case "json" | "jsonl":
            return record_batches(path, column, encoding)
        case "html":
            page = read_text(path, encoding, limit=HTML_LIMIT, remedy=OR_GIVE_ENCODING)
            batches = iter([list(filter(None, html_lines(page)))])
        case _:
            batches = line_batches(path, encoding)
    return (Batch(pa.table({"text": pa.array(lines, pa.string())}), "text") for lines in batches)


def _without_markdown(lines: pl.Series) -> pl.Series:
    return (
        lines.str.replace(r"^\s*(?:>\s*|[-*+]\s+|\d+[.)]\s+)+", "")
        .str.replace_all(r"!?\[([^\[\]]*)\]\([^()]*\)", "$1")
        .str.replace_all(r"__([^_]+)__|`([^`]+)`", "**$1$2**")
        .str.replace_all(r"(^|[^*])\*([^*\s][^*]*)\*", "$1$2")
        .str.replace_all(r"\[\^[^\]]*\]|</?[a-zA-Z][^<>]*>", "")
    )


def html_lines(html: str) -> list[str]:
    """The text that a reader sees, a line for each block."""
    from selectolax.lexbor import LexborHTMLParser

    tree = LexborHTMLParser(html.replace("\n", " "))
    tree.strip_tags(["script", "style", "template", "noscript", "rt", "rp"])
    for selector, before, after in _HTML_MARKS:
        for node in tree.css(selector):
            node.insert_before(before)
            node.insert_after(after)
    return [" ".join(line.split()) for line in tree.root.text().split("\n")] if tree.root else []
