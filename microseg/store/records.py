"""Writing small versioned JSON files, which a reader sees whole or not at all."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from microseg.files.atomic import replacing


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def write_record(path: Path, version: int, fields: dict[str, Any]) -> None:
    with replacing(path) as partial:
        partial.write_text(json.dumps({"format": version, **fields}, ensure_ascii=False, indent=1) + "\n", "utf-8")
