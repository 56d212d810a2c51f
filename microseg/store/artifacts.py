"""The artifact store: the one truth about what is cached.

An artifact is built in work/, under a lock that the OS releases, and renamed into artifacts/: it is whole or absent.
"""

import json
import os
import shutil
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from microseg.errors import MicrosegError
from microseg.runtime.checksums import MANIFEST, folder_hashes
from microseg.store.locks import waiting_for
from microseg.store.manifests import FORMAT, clear_away, is_whole, read_manifest
from microseg.store.records import now
from microseg.store.stamps import stamps, with_contents
from microseg.store.steps import Step, digest

FULL_BYTES = 1 << 20
ATTEMPTS = 3  # at a step whose inputs are saved while it runs


@dataclass(frozen=True)
class Built:
    name: str
    cached: bool
    seconds: float
    path: Path


@dataclass(frozen=True)
class Store:
    root: Path

    @property
    def artifacts(self) -> Path:
        return self.root / "artifacts"

    def folder(self, step: Step, description: dict[str, Any]) -> Path:
        """Where a step's artifact is, or would be. Only its family counts, so equal steps of two recipes share one."""
        return self.artifacts / f"{step.family}-{digest(description)[:16]}"

    def lock(self, name: str) -> FileLock:
        (self.root / "locks").mkdir(parents=True, exist_ok=True)
        return FileLock(self.root / "locks" / name)

    def build(self, step: Step) -> Built:
        """Return the step's artifact, computing it only if no whole one exists.

        A result is thrown away if an input was written to meanwhile, since it then belongs to no key.
        """
        started = time.monotonic()
        for _ in range(ATTEMPTS):
            before = stamps(with_contents(step.inputs.values()))
            description = step.describe()
            folder = self.folder(step, description)
            with waiting_for(self.lock(folder.name), f"another run that is building {step.name}"):
                if not (cached := is_whole(folder)):
                    work = self.root / "work" / folder.name
                    try:
                        self._compute(step, description, work)
                    except Exception:  # as a half-saved input may well cause
                        if stamps(map(Path, before)) == before:
                            raise
                    if changed := [path for path, stamp in stamps(map(Path, before)).items() if stamp != before[path]]:
                        shutil.rmtree(work, ignore_errors=True)
                        continue
                    self._put_in_place(work, folder)
                return Built(step.name, cached, round(time.monotonic() - started, 3), folder)
        raise MicrosegError(f"{changed[0]}: it keeps changing while {step.name} reads it; run again once it is saved")

    def _compute(self, step: Step, description: dict[str, Any], work: Path) -> None:
        out = work / "out"
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir(parents=True)
        started = time.monotonic()
        try:
            step.stage(out, **step.arguments)
            step.describe()  # which refuses code that was edited before the stage imported it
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
            if isinstance(error, MemoryError):
                raise MicrosegError(f"memory ran out during {step.name}; allow more, and run again") from None
            raise

    def _put_in_place(self, work: Path, folder: Path) -> None:
        self.artifacts.mkdir(exist_ok=True)
        if folder.exists():
            manifest = read_manifest(folder) or read_manifest(work / "out")
            clear_away(folder, manifest["files"] if manifest else {}, self.root)
        (work / "out").rename(folder)
        shutil.rmtree(work)


def provenance(step: Step, description: dict[str, Any]) -> dict[str, Any]:
    """The part of a manifest that is known before its step runs."""
    paths = {name: os.fspath(path.resolve()) for name, path in step.inputs.items()}
    about = {"format": FORMAT, "stage": step.name, "key": digest(description), "created": now()}
    return {**about, **description, "paths": paths}


def _write_manifest(out: Path, step: Step, description: dict[str, Any], seconds: float) -> None:
    from pyarrow.parquet import ParquetFile  # a retrain that finds nothing changed need not wait for it

    files = folder_hashes(out)
    rows = {name: ParquetFile(out / name).metadata.num_rows for name in files if name.endswith(".parquet")}
    manifest = {**provenance(step, description), "seconds": round(seconds, 3), "files": files, "rows": rows}
    (out / MANIFEST).write_text(json.dumps(manifest, ensure_ascii=False, indent=1), "utf-8")
