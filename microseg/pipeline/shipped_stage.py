"""The model that an earlier commit shipped, from git's history, for a recipe to start from."""

import subprocess
from pathlib import Path

from microseg.errors import MicrosegError
from microseg.runtime.card import CARD, SHIPPED, read_card


def shipped_at(out: Path, *, commit: str) -> None:
    """Write the model's files. microseg must be running from a clone of its repository."""

    def copy(name: str) -> None:
        try:
            shown = subprocess.run(["git", "show", f"{commit}:./{name}"], cwd=SHIPPED, capture_output=True, check=True)
        except (OSError, subprocess.CalledProcessError):
            raise MicrosegError(
                f"shipped@{commit}: git cannot find that commit; install microseg from a full clone: pip install -e"
            ) from None
        (out / name).write_bytes(shown.stdout)

    copy(CARD)
    for name in read_card(out).files:
        copy(name)
