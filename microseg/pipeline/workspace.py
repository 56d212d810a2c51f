"""Where a run reads and writes."""

from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from microseg.corpus.download import Fetcher
from microseg.store.artifacts import Store


def packaged(folder: str) -> Path:
    """`dictionaries` or `flows`, wherever they were installed."""
    return Path(str(resources.files(f"microseg.{folder}")))


@dataclass(frozen=True)
class Workspace:
    root: Path  # holds the user's dictionaries/ and annotations/
    storage: Path
    data: Path | None = None
    offline: bool = False

    @property
    def store(self) -> Store:
        return Store(self.storage)

    @property
    def fetcher(self) -> Fetcher:
        return Fetcher(self.storage / "downloads", self.data, self.offline)

    @property
    def answers(self) -> Path:
        return self.root / "annotations" / "answers.jsonl"

    @property
    def must_hold(self) -> Path | None:
        path = self.root / "dictionaries" / "must-hold.txt"
        return path if path.is_file() else None
