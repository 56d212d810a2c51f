"""The code behind a stage, for its key: a hash of each module that it imports, and the version of each library."""

import ast
import hashlib
import sys
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from microseg.errors import MicrosegError

DISTRIBUTIONS = {"pycrfsuite": "python-crfsuite"}  # libraries that are not imported by their own name
WITHOUT_EFFECT = {"filelock", "requests", "rich", "typer", "urllib3"}  # no result depends on their versions


class Code(NamedTuple):
    modules: dict[str, str]  # the hash of each
    libraries: dict[str, str | None]  # the version of each, or None where it is not installed


class _Parsed(NamedTuple):
    digest: str
    imports: list[str]  # names that may be modules


# Python runs a module as it was when it was imported, so that is how it is hashed: not as it is on the disk now.
_sources_at_start = {path: path.read_bytes() for path in Path(__file__).parents[1].rglob("*.py")}
_imported_unedited: set[Path] = set()


def code_of(*modules: str) -> Code:
    """These modules, and all that they import at any depth from microseg, from their own package and from libraries."""
    code = Code({}, {"python": f"{sys.version_info.major}.{sys.version_info.minor}"})
    own_packages = {"microseg", *(module.partition(".")[0] for module in modules)}
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        package = module.partition(".")[0]
        if package not in own_packages:
            if package not in sys.stdlib_module_names and package not in WITHOUT_EFFECT:
                code.libraries[package] = _version(package)
        elif module not in code.modules and (path := _source_file(module)):
            parsed = _as_it_runs(module, path)
            code.modules[module] = parsed.digest
            waiting += parsed.imports
    return code


def _as_it_runs(module: str, path: Path) -> _Parsed:
    """Raise where an edit came before we saw the module imported: nobody can tell which text Python has."""
    on_disk = path.read_bytes()
    at_start = _parse(_sources_at_start.setdefault(path, on_disk))
    if path not in _imported_unedited:
        if _parse(on_disk) != at_start:
            raise MicrosegError(f"{path}: this code changed while microseg was running; start it again")
        if module in sys.modules:
            _imported_unedited.add(path)
    return at_start


@cache
def _source_file(module: str) -> Path | None:
    package, _, rest = module.partition(".")
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        return None
    path = Path(spec.origin).parent / f"{rest.replace('.', '/')}.py" if rest else Path(spec.origin)
    return path if path.is_file() and path.name != "__init__.py" else None


@cache
def _parse(source: bytes) -> _Parsed:
    """The hash is of the syntax tree, so that comments, docstrings and layout leave it alone."""
    tree, imports = ast.parse(source), []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            imports += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node) is not None:
            del node.body[0]
    return _Parsed(hashlib.sha256(ast.dump(tree).encode()).hexdigest(), imports)


@cache
def _version(library: str) -> str | None:
    try:
        return metadata.version(DISTRIBUTIONS.get(library, library))
    except metadata.PackageNotFoundError:
        return None
