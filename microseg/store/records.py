"""Small versioned JSON files, which a reader sees whole or not at all."""

import json
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

from microseg.errors import MicrosegError
from microseg.files.atomic import replacing

T = TypeVar("T")


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def write_record(path: Path, version: int, fields: dict[str, Any]) -> None:
    with replacing(path) as partial:
        partial.write_text(json.dumps({"format": version, **fields}, ensure_ascii=False, indent=1) + "\n", "utf-8")


def read_record(path: Path, version: int, parse: Callable[..., T]) -> T:
    """Pass the record's fields to `parse` by keyword."""
    try:
        fields = json.loads(path.read_bytes())
        if (found := fields.pop("format")) > version:
            raise MicrosegError(f"{path}: written by a newer microseg (format {found}); upgrade microseg")
        return parse(**fields)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise MicrosegError(f"{path}: this record is damaged; restore it or delete it") from None
