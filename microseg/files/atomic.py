"""Writing a file so that a reader sees the old one or the new one, never a part."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` if the block ends well, with its permissions unless `private`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        if (old := path.stat() if path.exists() else None) or private:
            partial.touch(0o600)
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())  # or a power cut could leave the new name on an empty file
        if old and not private:
            with suppress(OSError, AttributeError):  # only root gives a file away, and Windows has no chown
                os.chown(partial, -1, old.st_gid)
                os.chown(partial, old.st_uid, -1)
            partial.chmod(old.st_mode & (0o777 if partial.stat().st_gid == old.st_gid else 0o707))
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
