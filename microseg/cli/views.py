"""What `microseg inspect` shows of the storage, and of one artifact."""

from collections.abc import Iterator

import polars as pl
from rich.console import RenderableType
from rich.filesize import decimal
from rich.text import Text
from rich.tree import Tree

from microseg.cli.display import grid, plain, sentence
from microseg.corpus.hidden_rows import without_test_rows
from microseg.corpus.tally import tally
from microseg.errors import MicrosegError
from microseg.store.artifacts import Store
from microseg.store.lineage import Artifact, changes, predecessor, stored
from microseg.store.manifests import is_whole
from microseg.store.runs import read_runs

Parts = Iterator[RenderableType]

RUNS_LISTED = 10
SAMPLED_FROM = 100_000  # a table's first rows
CELL_CHARS = 60
SCORE_COLUMNS = ("model", "set", "seed", "adapted", "precision", "recall", "f", "detection_f")


def heading(text: str) -> Text:
    return Text("\n") + plain(text, "bold")


def listing(store: Store) -> Parts:
    if not (artifacts := stored(store)):
        yield plain(f"No artifacts in {store.root}. `microseg run` makes some; --storage names another place.")
        return
    rows = [
        [each.name, each.stage, _time(each.manifest["created"]), _rows(each), decimal(each.size)] for each in artifacts
    ]
    yield grid(["artifact", "stage", "built (UTC)", "rows", "size"], rows)
    if runs := read_runs(store.root)[-RUNS_LISTED:]:
        yield heading("Latest runs")
        yield grid(
            ["run", "command", "recipe", "built", "cached", "error"],
            (
                [run.id, run.command, run.recipe, *(sum(s.cached == c for s in run.stages) for c in (0, 1)), run.error]
                for run in runs
            ),
        )


def describe(artifact: Artifact, rows: int) -> Parts:
    require_whole(artifact)
    manifest = artifact.manifest
    yield plain(f"{artifact.name}: stage {artifact.stage}", "bold")
    yield plain(f"Built {_time(manifest['created'])} UTC in {manifest['seconds']:.1f} s, by {manifest['function']}")
    yield plain(f"{artifact.folder} ({decimal(artifact.size)}): {', '.join(manifest['files'])}")
    if settings := {name: value for name, value in manifest["settings"].items() if value is not None}:
        yield plain("Settings: " + ", ".join(f"{name} = {value!r}" for name, value in settings.items()))
    for file, count in manifest["rows"].items():
        table = pl.read_parquet(artifact.folder / file, n_rows=SAMPLED_FROM, glob=False)
        yield heading(f"{file}: {count:,} rows")
        yield plain("Schema: " + ", ".join(f"{name} {dtype}" for name, dtype in table.schema.items()))
        if file == "corpus.parquet":
            yield from _counts(artifact)
        if "reason" in table.columns and count:
            reasons = artifact.table(file).group_by("reason").len().sort("len", "reason", descending=[True, False])
            yield plain("Reasons: " + ", ".join(f"{reason} {number:,}" for reason, number in reasons.rows()))
        yield from _sample(table, rows) if file != "scores.parquet" else _scores(table)
    yield heading("Lineage")
    yield _lineage(artifact, Tree(plain(f"{artifact.stage} ({artifact.name})")), set())
    if earlier := predecessor(artifact):
        yield heading(f"Why it ran again after {earlier.name}")
        yield from map(plain, dict.fromkeys(changes(earlier, artifact)))


def require_whole(artifact: Artifact) -> None:
    if not is_whole(artifact.folder):
        raise MicrosegError(f"{artifact.folder}: its files differ from its manifest; the next run builds it again")


def _counts(corpus: Artifact) -> Parts:
    counts = tally(corpus)
    yield plain(f"{counts.sentences:,} sentences, {counts.words:,} words, {counts.informal:,} of them informal")
    if counts.rate is not None:
        yield plain(
            f"Actual substitution rate: {counts.rate:.4f} of the words with an informal form (ρ = {counts.rho})"
        )
    elif counts.rho is not None:
        yield plain(f"Actual substitution rate: unknown, since the inputs are gone (ρ = {counts.rho})")


def _sample(table: pl.DataFrame, count: int) -> Parts:
    shown = without_test_rows(table)
    if hidden := table.height - shown.height:
        yield plain(f"{hidden:,} rows would give away a test set, and are never shown.")
    if not (count and shown.height):
        return
    sides = [name.removesuffix("words") for name in shown.columns if name in ("words", "gold_words", "predicted_words")]
    if sides:
        shown = shown.sort(~pl.col(f"{sides[0]}informal").list.any(), maintain_order=True).head(count)
        keys = [name for name in ("set", "source", "id") if name in shown.columns]
        rows = (
            [*(row[key] for key in keys), *(sentence(row[f"{side}words"], row[f"{side}formal"]) for side in sides)]
            for row in shown.to_dicts()
        )
        yield grid([*keys, *(f"{side}words" for side in sides)], rows)
    else:
        yield grid(shown.columns, ([_clipped(value) for value in row] for row in shown.head(count).rows()))


def _scores(scores: pl.DataFrame) -> Parts:
    if scores.height:
        yield grid(SCORE_COLUMNS, scores.select(SCORE_COLUMNS).rows())


def _lineage(artifact: Artifact, tree: Tree, seen: set[str]) -> Tree:
    """An artifact that several others share is unfolded once."""
    parents = set()
    for argument, path in artifact.inputs().items():
        if (parent := artifact.parent(argument)) is None:
            tree.add(plain(f"{path} ({artifact.input_state(argument)})"))
        elif parent.name not in parents:
            parents.add(parent.name)
            branch = tree.add(plain(f"{parent.stage} ({parent.name})" + (", as above" if parent.name in seen else "")))
            if parent.name not in seen:
                seen.add(parent.name)
                _lineage(parent, branch, seen)
    return tree


def _rows(artifact: Artifact) -> str:
    return ", ".join(f"{count:,} {file.removesuffix('.parquet')}" for file, count in artifact.manifest["rows"].items())


def _time(stamp: str) -> str:
    return stamp[:19].replace("T", " ")


def _clipped(value: object) -> str:
    text = "" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)
    return text if len(text) <= CELL_CHARS else f"{text[: CELL_CHARS - 1]}…"
