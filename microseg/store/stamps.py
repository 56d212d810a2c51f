"""Telling whether files were written to, without reading them."""

from collections.abc import Iterable
from pathlib import Path

Stamps = dict[str, list[int] | None]


def stamps(paths: Iterable[Path]) -> Stamps:
    """By path, what any write changes: even one that puts the same bytes and time back. None for a missing file."""
    found: Stamps = {}
    for path in paths:
        try:
            status = path.stat()
            found[str(path)] = [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]
        except OSError:
            found[str(path)] = None
    return found


def with_contents(paths: Iterable[Path]) -> list[Path]:
    """The files among these paths, and those at any depth in the folders among them."""
    return [file for path in paths for file in (path, *path.rglob("*")) if not file.is_dir()]
