"""Reading a recipe from TOML, with its three shorthands: `extends`, `like` and `sweep`."""

import tomllib
from functools import reduce
from itertools import product
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from microseg.errors import MicrosegError
from microseg.files.decoding import read_text
from microseg.pipeline.recipe import Recipe
from microseg.pipeline.workspace import packaged_recipes

TomlTable = dict[str, Any]

DEFAULT_RECIPE = "starter"
MAX_BYTES = 1 << 20


def find_recipe(name: str | None, root: Path) -> Path:
    """A packaged recipe, or a file by its path from `root`. With no name: recipe.toml there, or else `starter`."""
    name = name or ("recipe.toml" if (root / "recipe.toml").is_file() else DEFAULT_RECIPE)
    path = packaged_recipes().get(name, root / name)
    if not path.is_file():
        raise MicrosegError(f'no recipe "{name}"; name a TOML file, or one of: {", ".join(packaged_recipes())}')
    return path


def read_recipe(path: Path, changes: TomlTable | None = None) -> Recipe:
    """Read and validate a recipe, with `changes` set over its keys."""
    table = merge(_read(path), changes or {})
    sources = list(table["sources"]) if isinstance(table.get("sources"), dict) else []
    try:
        if isinstance(table.get("models"), dict):
            table["models"] = _expand_models(table["models"])
        return Recipe.model_validate({"name": path.stem, **table}, context={"folder": path.parent, "sources": sources})
    except ValidationError as error:
        raise MicrosegError(f"{path}: {_explain(error)}") from None
    except ValueError as error:
        raise MicrosegError(f"{path}: {error}") from None


def merge(base: TomlTable, changes: TomlTable) -> TomlTable:
    """Tables merge key by key. Anything else is replaced."""
    return base | {
        key: merge(base[key], value) if isinstance(value, dict) and isinstance(base.get(key), dict) else value
        for key, value in changes.items()
    }


def _read(path: Path) -> TomlTable:
    try:
        table = tomllib.loads(read_text(path, limit=MAX_BYTES))
    except tomllib.TOMLDecodeError as error:
        raise MicrosegError(f"{path}: not valid TOML: {error}") from None
    if (parent := table.pop("extends", None)) is None:
        return table
    if str(parent) not in packaged_recipes():
        raise MicrosegError(f'{path}: extends: no recipe "{parent}"; choose from: {", ".join(packaged_recipes())}')
    return merge(_read(packaged_recipes()[parent]), table)


def _expand_models(models: TomlTable) -> TomlTable:
    written: TomlTable = {}
    expanded: TomlTable = {}
    for name, model in models.items():
        if model is False:  # drops a model of the recipe that this one extends
            continue
        if not isinstance(model, dict):
            raise ValueError(f"models.{name}: must be a table, such as [models.{name}]")
        like, sweep = model.pop("like", None), model.pop("sweep", {})
        if like is not None and str(like) not in written:
            raise ValueError(f'models.{name}.like: no model "{like}" above this one')
        if not isinstance(sweep, dict) or not all(isinstance(values, list) and values for values in sweep.values()):
            raise ValueError(f'models.{name}.sweep: write it as sweep = {{ rho = [0, 0.1], "settings.beam" = [1, 4] }}')
        written[name] = merge(written[like] if like else {"kind": name}, model)
        for values in product(*sweep.values()):
            chosen = dict(zip(sweep, values, strict=True))
            swept = {key.rpartition(".")[2]: value for key, value in chosen.items()}
            variant = reduce(merge, (_nested(key, value) for key, value in chosen.items()), written[name])
            expanded["-".join([name, *(f"{key}={value}" for key, value in swept.items())])] = variant | {"swept": swept}
    return expanded


def _nested(key: str, value: Any) -> TomlTable:
    first, _, rest = key.partition(".")
    return {first: _nested(rest, value) if rest else value}


def _explain(error: ValidationError) -> str:
    first = error.errors()[0]
    key = ".".join(map(str, first["loc"]))
    if first["type"] == "extra_forbidden":
        return f"{key}: unknown key; check its spelling against docs/recipes.md"
    if key.endswith("rho") or "rhos" in first["loc"]:
        return f"{key}: rho must be a number from 0 to 1, not {first['input']!r}"
    if first["type"] == "value_error":
        return f"{key}: {first['ctx']['error']}".removeprefix(": ")
    return f"{key}: {first['msg']}" + ("" if isinstance(first["input"], dict) else f", not {first['input']!r}")
