"""Reading the small, versioned JSON files of a storage folder."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from microseg.errors import MicrosegError

T = TypeVar("T")


class DamagedRecordError(MicrosegError):
    """A record cannot be parsed."""


def read_record(path: Path, version: int, parse: Callable[..., T]) -> T:
    """Pass the record's fields to `parse` by keyword."""
    try:
        fields = json.loads(path.read_bytes())
        if (found := fields.pop("format")) > version:
            raise MicrosegError(f"{path}: written by a newer microseg (format {found}); upgrade microseg")
        return parse(**fields)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise DamagedRecordError(f"{path}: this record is damaged; restore it or delete it") from None
