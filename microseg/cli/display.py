"""Tables and sentences for the terminal. Users' text is never read as markup, nor as control codes."""

import io
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # main() imports this module, and --help should not wait for rich
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

PIPE_WIDTH = 200
INFORMAL_STYLE = "bold yellow"


def escape_what_cannot_be_shown() -> None:
    """Make standard output write an escape for what its encoding lacks, as GBK lacks emoji, instead of failing."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def unpacked_size(paths: Sequence[Path]) -> int | None:
    """Roughly the bytes that reading these files gives, for a progress bar. None where their sizes do not tell."""
    if all(path.is_file() and path.suffix.lower() not in (".xlsx", ".parquet", ".pq", ".gz") for path in paths):
        return sum(path.stat().st_size for path in paths)
    return None


def terminal() -> "Console":
    from rich.console import Console

    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = PIPE_WIDTH
    return console


def plain(value: object, style: str = "") -> "Text":
    from rich.text import Text

    if isinstance(value, Text):
        return value
    text = "" if value is None else f"{value:,}" if type(value) is int else str(value)
    return Text(re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text), style)


def grid(header: Sequence[str], rows: Iterable[Sequence[object]]) -> "Table":
    from rich import box
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in header:
        table.add_column(plain(name), overflow="fold")
    for row in rows:
        table.add_row(*map(plain, row))
    return table


def sentence(words: Sequence[str], formal: Sequence[str | None]) -> "Text":
    """Words between spaces. An informal one is highlighted, and written word|formal so that it shows in a pipe too."""
    return plain(" ").join(
        plain(word) if form is None else plain(f"{word}|{form}", INFORMAL_STYLE)
        for word, form in zip(words, formal, strict=True)
    )
