"""What pip put beside microseg, and what to install where microseg-lite lacks something."""

from importlib.util import find_spec
from pathlib import Path

from microseg.errors import MicrosegError

NEEDS_FILES = "needs the files extra: run `pip install 'microseg-lite[files]'`"
NEEDS_ALL = "needs the whole of microseg: run `pip uninstall microseg-lite`, then `pip install .` in microseg's source"


def installed_file(package: str, name: str) -> Path:
    """A file inside a package, found without importing the package."""
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise MicrosegError(f"the package {package} is missing; reinstall microseg")
    return Path(spec.origin).parent / name
