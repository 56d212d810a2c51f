"""The small, versioned JSON files of a storage folder. A reader sees each whole or not at all."""

import json
import sys
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

from microseg.files.atomic import replacing
from microseg.runtime.records import DamagedRecordError, read_record

T = TypeVar("T")


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def write_record(path: Path, version: int, fields: dict[str, Any]) -> None:
    with replacing(path) as partial:
        partial.write_text(json.dumps({"format": version, **fields}, ensure_ascii=False, indent=1) + "\n", "utf-8")


def sound_records(paths: Iterable[Path], version: int, parse: Callable[..., T]) -> list[T]:
    """The records that can be read. A damaged one is named on standard error, and does not hide the rest."""
    records = []
    for path in paths:
        try:
            records.append(read_record(path, version, parse))
        except DamagedRecordError as error:
            print(f"microseg: {error}", file=sys.stderr)
    return records
