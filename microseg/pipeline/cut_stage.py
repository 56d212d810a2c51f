"""The stage that segments one file of posts."""

from pathlib import Path

from microseg.files.cutting import cut_file
from microseg.runtime.segmenter import Segmenter


def cut_stage(out: Path, *, model: Path, file: Path, informal: bool, column: str | None, encoding: str | None) -> None:
    """Write cut.parquet: the file's own columns, and `words`."""
    cut_file(Segmenter.load(model), file, out / "cut.parquet", column=column, informal=informal, encoding=encoding)
