"""Searching as a stage. Its result depends on the day, so the round of searching is one of its settings."""

import shutil
from pathlib import Path

from microseg.pairs.search.queries import SearchSettings, search

DAY_SECONDS = 86_400


def search_stage(out: Path, *, settings: SearchSettings, replies: str, offline: bool, round: int) -> None:
    """Write search.parquet. `replies` is the folder of stored replies: a cache of its own, and no input."""
    shutil.copyfile(search((), settings, Path(replies), offline), out / "search.parquet")


def search_round(settings: SearchSettings, time: float) -> int:
    """A number that changes each day, or as often as replies expire if that is sooner."""
    return int(time // max(1, DAY_SECONDS * min(1, settings.expiry_days)))
