"""Changing single lines of files that people also edit. Every other line stays as they saved it."""

import csv
import io
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from copy import copy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, Self, TypeVar

import polars as pl

from microseg.errors import MicrosegError
from microseg.files.atomic import replacing
from microseg.files.decoding import text_chunks
from microseg.files.remarks import collected_remarks
from microseg.pairs.sheets import SHEET_LIMIT, write_sheet
from microseg.review.notices import NoticeError

T = TypeVar("T")

SPREADSHEET_ENCODINGS = ("gbk", "utf-16")  # Excel opens these rightly, as it does UTF-8 with a BOM
ATTEMPTS = 5


class Change(NamedTuple):
    """One line of a file, before and after. None is no line."""

    file: str
    place: int
    old: str | None
    new: str | None


class SavedMeanwhileError(Exception):
    """Someone saved the file after it was read."""


class Draft:
    """A text file's lines, to be changed and then saved in its own encoding and line ending."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._original = self._saved = _bytes_of(path)
        self._text = "".join(text_chunks(path, limit=SHEET_LIMIT, remedy="")) if self._saved else ""
        self._ending = next((ending for ending in ("\r\n", "\n", "\r") if ending in self._text), "\n")
        self.lines = [line.rstrip("\r\n") for line in io.StringIO(self._text, newline="")]
        self.changes: list[Change] = []

    def copy(self) -> Self:
        """A draft on which to try a change."""
        other = copy(self)
        other.lines, other.changes = list(self.lines), list(self.changes)
        return other

    def change(self, place: int, old: str | None, new: str | None) -> None:
        self.lines[place : place + (old is not None)] = [] if new is None else [new]
        self.changes.append(Change(self.path.name, place, old, new))

    def append(self, line: str) -> None:
        self.change(len(self.lines), None, line)

    def revert(self, change: Change) -> None:
        """Undo a change, wherever its line has moved to, and though a spreadsheet has padded or quoted its cells."""
        if change.new is None:
            self.change(min(change.place, len(self.lines)), None, change.old)
            return
        places = [place for place, line in enumerate(self.lines) if _bare(line) == _bare(change.new)]
        if not places:
            raise NoticeError("edited_since", file=change.file)
        self.change(places[-1], self.lines[places[-1]], change.old)

    def read_back(self, read: Callable[[Path], T]) -> T | None:
        """What a reader would make of the file once saved. None if it would refuse it."""
        with TemporaryDirectory(prefix="microseg-") as folder, suppress(MicrosegError), collected_remarks():
            (saved := Path(folder) / self.path.name).write_bytes(self._encoded())
            return read(saved)
        return None

    def save(self) -> None:
        self._write(self._encoded())

    def restore(self) -> None:
        """Take back `save`."""
        self._write(self._original)

    def _encoded(self) -> bytes:
        text = "".join(line + self._ending for line in self.lines)
        for encoding in SPREADSHEET_ENCODINGS:
            with suppress(UnicodeError):
                if not self._text.isascii() and self._text.encode(encoding) == self._original:
                    return text.encode(encoding)
        return text.encode("utf-8-sig")

    def _write(self, content: bytes) -> None:
        """Lines are appended where that is enough, so that even a program which has the file open loses nothing."""
        self.path.parent.mkdir(exist_ok=True)
        with self.path.open("ab") as file:  # which also fails where the file is read-only, or Excel has locked it
            if content.startswith(self._saved):
                self._require_unchanged()
                file.write(content.removeprefix(self._saved))
                _flush(file)
        if not content.startswith(self._saved):
            self._replace(content)
        self._saved = content

    def _replace(self, content: bytes) -> None:
        """A write between the last look and the rename goes to the old file, so it is fetched from there."""
        with self.path.open("rb") as old:
            with replacing(self.path.resolve()) as partial, partial.open("wb") as file:
                file.write(content)
                _flush(file)  # the slow part comes before the last look
                self._require_unchanged()
                if os.name == "nt":  # which cannot replace an open file
                    old.close()
            theirs = self._saved if old.closed else old.read()
        if theirs.startswith(self._saved):
            with self.path.open("ab") as file:
                file.write(theirs.removeprefix(self._saved))
        else:
            self.path.write_bytes(theirs)
            raise SavedMeanwhileError

    def _require_unchanged(self) -> None:
        if _bytes_of(self.path) != self._saved:
            raise SavedMeanwhileError


class Drafts(dict[str, Draft]):
    """The files of one folder that an edit touches, by name. Each is read when it is first asked for."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __missing__(self, name: str) -> Draft:
        return self.setdefault(name, Draft(self.folder / name))


def edit_files(folder: Path, edit: Callable[[Drafts], None]) -> list[Change]:
    """Make an edit to the files as they are now, and save all of it or none. Returns what `undo` needs."""
    for _ in range(ATTEMPTS):
        edit(drafts := Drafts(folder))
        with suppress(SavedMeanwhileError):
            _save_all([draft for draft in drafts.values() if draft.changes])
            return [change for draft in drafts.values() for change in draft.changes]
    raise NoticeError("busy_file")


def undo(folder: Path, changes: Sequence[Change]) -> None:
    def revert(drafts: Drafts) -> None:
        for change in reversed(changes):
            drafts[Path(change.file).name].revert(change)

    edit_files(folder, revert)


def sheet_line(cells: Iterable[str]) -> str:
    """Cells between tabs, none of which a spreadsheet takes for a formula, a number or a date."""
    sheet, line = io.BytesIO(), io.StringIO()
    write_sheet(pl.DataFrame({"cell": list(cells)}), sheet)
    _, *guarded = csv.reader(io.StringIO(sheet.getvalue().decode("utf-8-sig")))
    csv.writer(line, delimiter="\t", lineterminator="").writerow(cell for [cell] in guarded)
    return line.getvalue().rstrip("\t")


def _save_all(drafts: Sequence[Draft]) -> None:
    for count, draft in enumerate(drafts):
        try:
            draft.save()
        except (OSError, SavedMeanwhileError):
            for saved in drafts[:count]:
                saved.restore()
            raise


def _bytes_of(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""


def _bare(line: str) -> list[str]:
    return line.replace('"', " ").split()


def _flush(file: io.BufferedWriter) -> None:
    file.flush()
    os.fsync(file.fileno())
