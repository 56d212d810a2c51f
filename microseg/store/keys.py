"""An artifact's key: a hash of its inputs' contents, its settings, and the code that its stage imports."""

import ast
import hashlib
import json
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from microseg.runtime.checksums import file_hash, folder_hashes


def content_hash(path: Path) -> str:
    """A file's name counts, since it can tell the format; its place, and a folder's name, do not."""
    return digest(folder_hashes(path) if path.is_dir() else {path.name: file_hash(path)})


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def leaves(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Flatten nested arguments to (dotted name, path or JSON scalar)."""
    if hasattr(value, "model_dump"):
        value = value.model_dump()
    if isinstance(value, list | tuple):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, f"{name}.{key}" if name else str(key))
    else:
        yield name, value


def code_hashes(*modules: str) -> dict[str, str]:
    """A hash for each module, and for every microseg module that it imports at any depth."""
    hashes: dict[str, str] = {}
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        if module not in hashes and (path := _source(module)):
            hashes[module], imported = _parse(path.read_bytes())
            waiting += [name for name in imported if name.partition(".")[0] in ("microseg", module.partition(".")[0])]
    return hashes


def _source(module: str) -> Path | None:
    package, _, rest = module.partition(".")
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        return None
    path = Path(spec.origin).parent / f"{rest.replace('.', '/')}.py" if rest else Path(spec.origin)
    return path if path.is_file() and path.name != "__init__.py" else None


@cache
def _parse(source: bytes) -> tuple[str, list[str]]:
    """The syntax tree's hash, which comments and layout leave alone, and the names that may be imported modules."""
    tree = ast.parse(source)
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    return digest(ast.dump(tree)), names
