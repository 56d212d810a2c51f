"""Lines of the published dictionary. Its first 600 give away the Weibo test split: see docs/data.md."""

from pathlib import Path

from microseg.corpus.hidden_rows import PUBLISHED_PAIRS

LAST_LEAKING_LINE = 600


def excerpt(out: Path, *, file: Path, first: int, last: int) -> None:
    """Write published.txt: the lines from `first` to `last`, counted from 1."""
    lines = file.read_text("utf-8").splitlines()[first - 1 : last]
    (out / PUBLISHED_PAIRS).write_text("".join(f"{line}\n" for line in lines), "utf-8")
