"""Raw text from any ordinary file, streamed in batches."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from microseg.errors import MicrosegError
from microseg.files.decoding import line_batches, read_text
from microseg.files.tables import parquet_batches, record_batches, sheet_batches

FORMATS = {
    **dict.fromkeys((".md", ".markdown"), "markdown"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **{f".{name}": name for name in ("csv", "tsv", "xlsx")},
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
}
UNREADABLE = (".xls", ".doc", ".docx", ".pdf", ".ods", ".zip", ".gz", ".bz2", ".xz", ".zst")
HTML_LIMIT = 32 << 20  # bytes
_HTML_MARKS = (
    ("p,div,li,br,blockquote,pre,section,article,title,caption,ul,ol,dl", "\n", "\n"),
    ("h1,h2,h3,h4,h5,h6", "\n# ", "\n"),
    ("tr", "\n", "|\n"),
    ("td,th", "|", ""),
    ("dt", "\n", "："),
    ("b,strong,dfn,dt:not(:has(b,strong,dfn))", "**", "**"),
)


def file_format(path: Path) -> str:
    """By the name's ending. Any other file, and standard input, is text."""
    if path.suffix.lower() in UNREADABLE:
        raise MicrosegError(f"{path}: cannot read {path.suffix} files; unpack it, or save it as text, CSV or .xlsx")
    return FORMATS.get(path.suffix.lower(), "text")


def unpacked_size(paths: Sequence[Path]) -> int | None:
    """Roughly the bytes that reading these files gives, for a progress bar. None where their sizes do not tell."""
    if all(path.is_file() and file_format(path) not in ("xlsx", "parquet") for path in paths):
        return sum(path.stat().st_size for path in paths)
    return None


def read_posts(path: Path, column: str | None = None, encoding: str | None = None) -> Iterator[pl.Series]:
    """Batches named `text`, with one trimmed post for each line, row or HTML block that is not blank.

    Markdown keeps only the marks that tell a glossary's words apart: `#`, `|` and `**`. HTML gets the same marks.
    """
    for batch in _batches(path, column, encoding):
        texts = batch.cast(pl.String).str.strip_chars().rename("text")
        if len(texts := texts.filter(texts != "")):
            yield texts


def _batches(path: Path, column: str | None, encoding: str | None) -> Iterator[pl.Series]:
    match file_format(path):
        case "csv" | "tsv" | "xlsx" as format:
            yield from (pl.Series(table[name]) for table, name in sheet_batches(path, column, encoding, format))
        case "parquet":
            yield from (pl.Series(table[name]) for table, name in parquet_batches(path, column, alone=True))
        case "jsonl":
            yield from (pl.Series(records.texts, dtype=pl.String) for records in record_batches(path, column, encoding))
        case "html":
            yield pl.Series(html_lines(read_text(path, encoding, limit=HTML_LIMIT)), dtype=pl.String)
        case kind:
            for lines in line_batches(path, encoding):
                batch = pl.Series(lines, dtype=pl.String)
                yield _without_markdown(batch) if kind == "markdown" else batch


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
