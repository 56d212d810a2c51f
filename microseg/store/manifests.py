"""An artifact's manifest, which tells the files that microseg wrote from those that somebody added or edited."""

import json
import shutil
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from microseg.errors import MicrosegError
from microseg.runtime.checksums import MANIFEST, file_hash

FORMAT = 1
FIELDS = {"stage", "created", "seconds", "function", "inputs", "settings", "code", "paths", "files", "rows"}


def read_manifest(folder: Path) -> dict[str, Any] | None:
    """None where the folder is no readable artifact."""
    try:
        manifest = json.loads((folder / MANIFEST).read_text("utf-8"))
        version = int(manifest["format"])
    except (OSError, ValueError, KeyError, TypeError):
        return None
    if version > FORMAT:
        raise MicrosegError(f"{folder}: written by a newer microseg (format {version}); upgrade microseg")
    return dict(manifest) if manifest.keys() >= FIELDS else None


def is_whole(folder: Path) -> bool:
    """Whether each file of the manifest is as it was written. Other files in the folder do not matter."""
    manifest = read_manifest(folder)
    return manifest is not None and all(_matches(folder / name, digest) for name, digest in manifest["files"].items())


def users_files(folder: Path, written: Mapping[str, str]) -> list[Path]:
    """The files in a folder that are not as microseg wrote them. `written` has the hash of each file that it wrote."""
    files = (path for path in folder.rglob("*") if path.is_file() and path != folder / MANIFEST)
    return [path for path in files if not _matches(path, written.get(path.relative_to(folder).as_posix()))]


def clear_away(folder: Path, written: Mapping[str, str], storage: Path) -> None:
    """Remove a folder that is to be replaced. What may be somebody's work goes to rescued/ in the storage."""
    if rescued := users_files(folder, written):
        (storage / "rescued").mkdir(exist_ok=True)
        target = Path(tempfile.mkdtemp(prefix=f"{folder.name}-", dir=storage / "rescued"))
        for path in rescued:
            (target / path.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(path, target / path.relative_to(folder))
        print(f"{folder} was changed, and is made again; the files that differed are in {target}", file=sys.stderr)
    shutil.rmtree(folder, ignore_errors=True)


def _matches(path: Path, digest: str | None) -> bool:
    return digest is not None and path.is_file() and file_hash(path) == digest
