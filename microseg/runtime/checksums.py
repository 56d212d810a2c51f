"""SHA-256 checksums of files, by which models and artifacts are known to be whole."""

import hashlib
from pathlib import Path

from microseg.errors import MicrosegError

MANIFEST = "manifest.json"


def file_hash(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError as error:
        raise MicrosegError(f"{path}: {error.strerror}") from None


def folder_hashes(folder: Path) -> dict[str, str]:
    """Each file's hash. An artifact's manifest holds times and paths, so it is no part of the contents."""
    files = sorted(path for path in folder.rglob("*") if path.is_file() and path.name != MANIFEST)
    return {path.relative_to(folder).as_posix(): file_hash(path) for path in files}
