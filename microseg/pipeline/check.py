"""Refusing bad input before anything is stored."""

from collections import deque
from importlib.util import find_spec
from typing import TYPE_CHECKING

from microseg.corpus import sources
from microseg.corpus.download import UnavailableError
from microseg.corpus.load import load, read_source
from microseg.errors import MicrosegError
from microseg.files.posts import read_posts
from microseg.pairs import read
from microseg.pipeline.data import DataSteps
from microseg.runtime.card import read_card
from microseg.store.artifacts import Step, read_manifest

if TYPE_CHECKING:
    from microseg.pipeline.models import ModelSteps


def check_inputs(steps: "ModelSteps", gating: bool) -> dict[str, str]:
    recipe = steps.recipe
    if recipe.dask and not find_spec("prefect_dask"):
        raise MicrosegError("the recipe asks for Dask; install it with: pip install 'microseg[dask]'")
    _check_files(steps)
    _check_models(steps)
    segmented = steps.segmented_sources(gating)
    for name in segmented:
        if name in recipe.sources:
            _check_corpus(steps, name)
    raw = [
        *recipe.embeddings.raw,
        *(name for spec in recipe.models.values() if spec.distil for name in spec.distil.raw),
    ]
    published = ["published" for spec in recipe.dictionaries.values() if spec.published]
    return _fetch(steps, [*segmented, *raw, *published])


def _check_files(steps: DataSteps) -> None:
    recipe, (shipped, own) = steps.recipe, steps.dictionary_files
    specs, segmented = recipe.dictionaries.values(), steps.segmented_sources(gating=True)
    named = [file for spec in specs for file in (*spec.files, *spec.mine)]
    named += [spec.search.words_file for spec in specs if spec.search and spec.search.words_file]
    named += [file for part in (*recipe.sources.values(), recipe.cut) if part for file in part.files]
    for file in named:
        if not file.is_file():
            raise MicrosegError(f"{file}: no such file; a recipe's paths start from the recipe's own folder")
    lists = [(file, spec.clean.encoding) for spec in specs for file in (*spec.files, *(shipped + own) * spec.packaged)]
    for file, encoding in dict.fromkeys(lists):
        read.check([file], encoding)
    for part in (*(source for name, source in recipe.sources.items() if name not in segmented), recipe.cut):
        for file in part.files if part else ():  # these may be huge, so only how they begin
            if part and next(read_posts(file, part.column, part.encoding), None) is None:
                raise MicrosegError(f"{file}: no text in this file")


def _check_models(steps: "ModelSteps") -> None:
    recipe = steps.recipe
    if recipe.cut and recipe.cut.model not in recipe.models:
        steps.existing(recipe.cut.model)
    for name, spec in recipe.models.items():
        if spec.artifact:
            steps.existing(spec.artifact)
        elif spec.base:
            kind = (recipe.models.get(spec.base) or read_card(steps.existing(spec.base))).kind
            if kind != spec.kind:
                raise MicrosegError(f"models.{name}.base: a {kind} model cannot be the base of a {spec.kind} model")


def _check_corpus(steps: DataSteps, name: str) -> None:
    """Read a user's corpus through, unless these very bytes have been loaded before."""
    arguments = steps.source_arguments(name)
    if read_manifest(steps.workspace.store.folder(Step("source", load, arguments))) is None:
        for file in arguments["files"]:
            deque(read_source(name, file, arguments["format"], arguments["encoding"]), maxlen=0)


def _fetch(steps: DataSteps, names: list[str]) -> dict[str, str]:
    """Last of all, since a download is kept in storage. Only Weibo's held-out splits may be missing."""
    unscored: dict[str, str] = {}
    for name in dict.fromkeys(names):
        try:
            if unscored and name.startswith("weibo-"):  # the splits share one file: do not wait for it twice
                raise UnavailableError(next(iter(unscored.values())))
            steps.files(name)
        except UnavailableError as error:
            if not (name.startswith("weibo-") and name in sources.HELD_OUT):
                raise
            unscored[name] = str(error)
    return unscored
