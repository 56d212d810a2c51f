"""The artifact store: the one truth about what is cached.

An artifact is built in work/, under a lock that the OS releases, and renamed into artifacts/: it is whole or absent.
"""

import json
import os
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl
from filelock import FileLock

from microseg.errors import MicrosegError
from microseg.runtime.checksums import MANIFEST, folder_hashes
from microseg.store.keys import code_hashes, content_hash, digest, leaves

FORMAT = 1
FULL_BYTES = 1 << 20


@dataclass(frozen=True)
class Step:
    """One call of a stage: `stage(out, **arguments)` writes the artifact's files into the empty folder `out`.

    Every Path among the arguments, at any depth, is an input and is hashed by content. The rest are settings.
    """

    name: str
    stage: Callable[..., None]
    arguments: dict[str, Any]
    modules: tuple[str, ...] = field(default=())  # what the stage imports by name at run time


@dataclass(frozen=True)
class Built:
    name: str
    cached: bool
    seconds: float
    path: Path


def checkpoint_folder(out: Path) -> Path:
    """A folder that outlives a killed stage, so that the same step can resume. It goes when the step ends."""
    folder = out.with_name(f"{out.name}.checkpoint")
    folder.mkdir(exist_ok=True)
    return folder


def read_manifest(folder: Path) -> dict[str, Any] | None:
    """None where the folder is no readable artifact."""
    try:
        manifest = json.loads((folder / MANIFEST).read_text("utf-8"))
        version = int(manifest["format"])
    except (OSError, ValueError, KeyError, TypeError):
        return None
    if version > FORMAT:
        raise MicrosegError(f"{folder}: written by a newer microseg (format {version}); upgrade microseg")
    return dict(manifest)


def is_whole(folder: Path) -> bool:
    manifest = read_manifest(folder)
    return manifest is not None and manifest.get("files") == folder_hashes(folder)


@dataclass(frozen=True)
class Store:
    root: Path

    @property
    def artifacts(self) -> Path:
        return self.root / "artifacts"

    def folder(self, step: Step) -> Path:
        """Where the step's artifact is, or would be, given its inputs as they are now."""
        return self.artifacts / _folder_name(step, _describe(step))

    def lock(self, name: str) -> FileLock:
        (self.root / "locks").mkdir(parents=True, exist_ok=True)
        return FileLock(self.root / "locks" / name)

    def build(self, step: Step) -> Built:
        """Return the step's artifact, computing it only if no whole one exists."""
        started = time.monotonic()
        while True:
            description = _describe(step)
            folder = self.artifacts / _folder_name(step, description)
            with self.lock(folder.name):
                cached = is_whole(folder)
                if cached or self._compute(step, description, folder):
                    return Built(step.name, cached, round(time.monotonic() - started, 3), folder)

    def _compute(self, step: Step, description: dict[str, Any], folder: Path) -> bool:
        """False where an input was saved meanwhile: the result then belongs to no key."""
        work = self.root / "work" / folder.name
        out = work / "out"
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir(parents=True)
        started = time.monotonic()
        try:
            step.stage(out, **step.arguments)
            if unchanged := bool(_describe(step)["inputs"] == description["inputs"]):
                _write_manifest(out, step, description, time.monotonic() - started)
        except MicrosegError:
            shutil.rmtree(work)
            raise
        except BaseException as error:
            is_full = shutil.disk_usage(work).free < FULL_BYTES  # every library words this differently
            shutil.rmtree(out, ignore_errors=True)  # the checkpoint stays
            if isinstance(error, Exception) and (is_full or "No space left on device" in str(error)):
                raise MicrosegError(
                    f"{self.root}: the disk filled up during {step.name}; free some space, as with `microseg prune`,"
                    " and run again"
                ) from None
            raise
        if unchanged:
            self.artifacts.mkdir(exist_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            out.rename(folder)
        shutil.rmtree(work)
        return unchanged


def _describe(step: Step) -> dict[str, Any]:
    arguments = dict(leaves(step.arguments))
    return {
        "function": f"{step.stage.__module__}.{step.stage.__qualname__}",
        "inputs": {name: content_hash(value) for name, value in arguments.items() if isinstance(value, Path)},
        "settings": {name: value for name, value in arguments.items() if not isinstance(value, Path)},
        "code": code_hashes(step.stage.__module__, *step.modules),
    }


def _folder_name(step: Step, description: dict[str, Any]) -> str:
    """Only the first word of a step's name counts, so that equal steps of different recipes share one artifact."""
    return f"{step.name.partition('-')[0]}-{digest(description)[:16]}"


def _write_manifest(out: Path, step: Step, description: dict[str, Any], seconds: float) -> None:
    files = folder_hashes(out)
    paths = {name: value.resolve() for name, value in leaves(step.arguments) if isinstance(value, Path)}
    manifest = {
        "format": FORMAT,
        "stage": step.name,
        "key": digest(description),
        "created": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "seconds": round(seconds, 3),
        **description,
        "paths": {name: os.fspath(path) for name, path in paths.items()},
        "files": files,
        "rows": {name: _rows(out / name) for name in files if name.endswith(".parquet")},
    }
    (out / MANIFEST).write_text(json.dumps(manifest, ensure_ascii=False, indent=1), "utf-8")


def _rows(path: Path) -> int:
    return int(pl.scan_parquet(path, glob=False).select(pl.len()).collect().item())
