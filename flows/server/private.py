"""Folders that only this account can enter: for a server's secret, database and log."""

import hashlib
import os
import sys
from contextlib import suppress
from pathlib import Path

from microseg.errors import MicrosegError

OWNER_ONLY = 0o700


def private_folder(wanted: Path, *, create: bool = False) -> Path:
    """Close `wanted` to other accounts, and return it.

    That cannot be done where another account owns it, or on a file system without permissions. A folder under
    ~/.microseg then stands in for it, the same one each time.
    """
    wanted = wanted.absolute()
    if _close(wanted, create):
        return wanted
    stand_in = Path.home() / ".microseg" / hashlib.sha256(os.fsencode(wanted.resolve())).hexdigest()[:16]
    if _close(stand_in, create):
        return stand_in
    raise MicrosegError(f"{wanted}: cannot be closed to other accounts, nor can {stand_in}; use a folder that you own")


def _close(folder: Path, create: bool) -> bool:
    """Whether other accounts are now kept out."""
    if create:
        folder.mkdir(OWNER_ONLY, parents=True, exist_ok=True)
    if sys.platform == "win32" or not folder.exists():  # on Windows, mkdir has set the access list
        return True
    if folder.stat().st_uid != os.geteuid():
        return False
    with suppress(OSError):
        folder.chmod(OWNER_ONLY)
    return not folder.stat().st_mode & 0o077
