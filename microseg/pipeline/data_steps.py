"""The steps from files to corpora: sources, dictionaries and substitution.

Each function lists the steps that its result needs, and returns the path that the result will have.
"""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from microseg.corpus import marked, sources
from microseg.corpus.hidden_rows import PUBLISHED_PAIRS
from microseg.corpus.homophones import invent_homophones
from microseg.corpus.load import load
from microseg.corpus.published import excerpt
from microseg.corpus.raw import gather, gather_readable
from microseg.corpus.shards import join_shards, substitute_shard
from microseg.corpus.substitute import LATER_DRAW, build_corpus
from microseg.pairs.clean import clean
from microseg.pairs.mining.mine import mine
from microseg.pairs.own import CASE_PAIRS
from microseg.pipeline.must_hold import teach_cases
from microseg.pipeline.planned import StepList
from microseg.pipeline.recipe import DEFAULT, HOMOPHONES, SEEDS, Dictionary, Recipe
from microseg.pipeline.search_stage import search_round, search_stage
from microseg.pipeline.workspace import Workspace, packaged_glossaries


@dataclass(frozen=True)
class Draft:
    """What a plan is drawn up from, and its steps so far."""

    recipe: Recipe
    workspace: Workspace
    packaged_lists: list[Path]
    own_lists: list[Path]  # the workspace's, listed once, so that a file which appears during a run waits for the next
    must_hold: list[Path]  # likewise
    posts: list[Path]
    unscored: Collection[str]  # Weibo sets that cannot be had
    started: float = field(default_factory=time.time)
    steps: StepList = field(default_factory=StepList)

    def files(self, source: str) -> list[Path]:
        own, downloads = self.recipe.sources.get(source), self.workspace.storage / "downloads"
        return list(own.files) if own else sources.source_files(source, self.workspace.data_sets, downloads)


def source(draft: Draft, name: str) -> Path:
    """A segmented source's corpus table."""
    own = draft.recipe.sources.get(name)
    folder = draft.steps.add(f"source-{name}", load)(
        name=name, files=draft.files(name), format=own.format if own else None, encoding=own.encoding if own else None
    )
    return folder / "corpus.parquet"


def scored_sets(draft: Draft, names: Sequence[str]) -> dict[str, Path]:
    return {name: source(draft, name) for name in names if name not in draft.unscored}


def raw_text(draft: Draft, name: str) -> Path:
    """A source's text, in pieces. A source of the user's is raw unless the recipe also takes it as segmented."""
    own, add = draft.recipe.sources.get(name), draft.steps.add(f"text-{name}", gather)
    if own and name not in draft.recipe.segmented_sources():
        return add(files=own.files, column=own.column, encoding=own.encoding) / "text.parquet"
    if name in sources.RAW:
        return add(files=draft.files(name), held_out=list(map(marked.marks_file, marked.HELD_OUT))) / "text.parquet"
    return add(files=[source(draft, name)]) / "text.parquet"


def marked_posts(draft: Draft, name: str) -> Path:
    """One of the project's files of marks, joined to the text that they are on."""
    marks = marked.marks_file(name)
    names = marked.read_marks(marks)["source"].unique().sort()
    add = draft.steps.add(f"marks-{name}", marked.join_marks)
    return add(marks=marks, sources={each: draft.files(each) for each in names}) / "marks.parquet"


def dictionary(draft: Draft, name: str = DEFAULT) -> Path:
    """Search, mine and clean: the folder with pairs.parquet."""
    if name == HOMOPHONES:
        return draft.steps.add(HOMOPHONES, invent_homophones)(seed=draft.recipe.seed)
    spec, suffix = draft.recipe.dictionaries[name], "" if name == DEFAULT else f"-{name}"
    lists = list(draft.packaged_lists) if spec.packaged else []
    glossaries = packaged_glossaries() if spec.packaged else []
    mined = [pairs for file in glossaries for pairs in _mined(draft, file, Dictionary())]
    mined += [pairs for file in spec.mine for pairs in _mined(draft, file, spec)]
    if spec.search:
        hits = draft.steps.add(f"search{suffix}", search_stage)(
            settings=spec.search,
            replies=str(draft.workspace.storage / "search"),
            offline=draft.workspace.offline,
            round=search_round(spec.search, draft.started),
        )
        mined += _mined(draft, hits / "search.parquet", Dictionary())
    if spec.published:
        first, last = spec.published
        add = draft.steps.add(f"published-{first}-{last}", excerpt)
        lists.append(add(file=draft.files("published")[0], first=first, last=last) / PUBLISHED_PAIRS)
    cases = [must_hold_cases(draft) / CASE_PAIRS] if spec.packaged and draft.must_hold else []
    return draft.steps.add(f"clean{suffix}", clean)(
        dictionaries=[*lists, *spec.files, *cases],
        user_dictionaries=draft.own_lists if spec.packaged else [],
        mined=mined,
        settings=spec.clean,
    )


def must_hold_cases(draft: Draft) -> Path:
    return draft.steps.add("cases", teach_cases)(files=draft.must_hold)


def own_posts(draft: Draft) -> Path:
    return draft.steps.add("posts", gather_readable)(files=draft.posts) / "text.parquet"


def _mined(draft: Draft, file: Path, spec: Dictionary) -> list[Path]:
    tables = []
    for shard in range(spec.shards):
        add = draft.steps.add(f"mine-{file.stem}" + (f"-{shard + 1}of{spec.shards}" if spec.shards > 1 else ""), mine)
        folder = add(file=file, shard=shard, shards=spec.shards, column=spec.column, encoding=spec.encoding)
        tables.append(folder / "pairs.parquet")
    return tables


def main_corpus(draft: Draft, rho: float, dictionary_name: str = DEFAULT, draw: int = 0) -> Path:
    """The recipe's main corpus at one rho."""
    name = f"corpus-{rho:g}" + (f"-{dictionary_name}" if rho and dictionary_name != DEFAULT else "")
    corpus = draft.recipe.corpus
    return substituted(draft, name, corpus.sources, rho, dictionary_name, corpus.shards, draw)


def substituted(
    draft: Draft,
    name: str,
    source_names: Sequence[str],
    rho: float,
    dictionary_name: str,
    shards: int = 1,
    draw: int = 0,
) -> Path:
    """The sources end to end, with words swapped at this rho. Each `draw` swaps other words."""
    tables, seed = [source(draft, each) for each in source_names], draft.recipe.seed + draw * SEEDS
    name += f"{LATER_DRAW}{draw + 1}" if draw else ""
    pairs = dictionary(draft, dictionary_name) / "pairs.parquet" if rho else None  # rho 0 outlives any dictionary
    if pairs is None or shards == 1:
        return draft.steps.add(name, build_corpus)(sources=tables, pairs=pairs, rho=rho, seed=seed) / "corpus.parquet"
    folders = [
        draft.steps.add(f"substitute-{name}-{shard + 1}of{shards}", substitute_shard)(
            sources=tables, pairs=pairs, rho=rho, seed=seed, shard=shard, shards=shards
        )
        for shard in range(shards)
    ]
    return draft.steps.add(name, join_shards)(shards=folders, rho=rho) / "corpus.parquet"
