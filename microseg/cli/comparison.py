"""What `microseg inspect` shows of two artifacts."""

import polars as pl

from microseg.cli.display import grid, plain, sentence
from microseg.cli.views import Parts, heading, require_whole
from microseg.corpus.hidden_rows import without_test_rows
from microseg.evaluate.results import LABELS
from microseg.evaluate.significance import compare as test_lead
from microseg.evaluate.significance import sentence_counts
from microseg.store.lineage import Artifact, changes, open_artifacts

PAIR = ["informal", "formal"]


def compare(first: Artifact, second: Artifact, rows: int) -> Parts:
    yield plain(f"From {first.stage} ({first.name}) to {second.stage} ({second.name})", "bold")
    scored = [_evaluation(each) for each in (first, second)]
    for each in (first, second, *scored):
        require_whole(each)
    if all("pairs.parquet" in each.manifest["files"] for each in (first, second)):
        yield from _dictionaries(first.table("pairs.parquet"), second.table("pairs.parquet"), rows)
    if all("predictions.parquet" in each.manifest["files"] for each in scored):
        yield from _predictions(scored[0], scored[1], rows)
    if first.manifest["function"] == second.manifest["function"]:
        yield heading("How they were made")
        yield from map(plain, dict.fromkeys(changes(first, second)) or ["From the same inputs, settings and code."])
    else:
        yield heading(
            f"They were made by different stages: {first.manifest['function']}, {second.manifest['function']}"
        )


def _evaluation(artifact: Artifact) -> Artifact:
    """A model stands for its latest evaluation."""
    if "model.json" not in artifact.manifest["files"]:
        return artifact
    evaluations = [
        each
        for each in open_artifacts(artifact.folder.parent.glob("evaluate-*"))
        if "model" in each.manifest["paths"] and each.inputs()["model"].name == artifact.name
    ]
    return max(evaluations, key=lambda each: each.manifest["created"], default=artifact)


def _dictionaries(first: pl.DataFrame, second: pl.DataFrame, rows: int) -> Parts:
    yield plain(f"{first.join(second, on=PAIR, how='semi').height:,} pairs are in both")
    for what, these, those in (("added", second, first), ("removed", first, second)):
        only = these.join(those, on=PAIR, how="anti", maintain_order="left")
        yield heading(f"{only.height:,} {what}")
        if (shown := without_test_rows(only).select(pl.col("^(informal|formal|kind|source)$")).head(rows)).height:
            yield grid(shown.columns, shown.rows())


def _predictions(first: Artifact, second: Artifact, rows: int) -> Parts:
    old, new = first.table("predictions.parquet"), second.table("predictions.parquet")
    both = old.join(
        new.select("set", "id", "text", pl.col("^predicted_.*$")),
        on=["set", "id", "text"],
        suffix="_new",
        maintain_order="left",
    )
    if both.is_empty():
        yield plain("The two were scored on no common sentence.")
        return
    names = [
        each.table("scores.parquet").select(pl.format("{} ({})", "model", LABELS))[0, 0] for each in (first, second)
    ]
    differs = pl.any_horizontal(
        pl.col(f"predicted_{name}").ne_missing(pl.col(f"predicted_{name}_new")) for name in ("words", "formal")
    )
    summary = []
    for (name,), table in both.group_by("set", maintain_order=True):
        after = table.select("text", pl.col("^gold_.*$"), pl.col("^predicted_.*_new$").name.replace("_new$", ""))
        counts = {"old": sentence_counts(table.drop("^.*_new$"))[None], "new": sentence_counts(after)[None]}
        (lead,) = test_lead(counts, [("new", "old")], seed=0)
        interval = f"{lead['low']:+.2f} to {lead['high']:+.2f}"
        summary.append([name, table.height, table.filter(differs).height, f"{lead['difference']:+.2f}", interval])
    yield heading(f"From {names[0]} to {names[1]}")
    yield grid(["set", "sentences", "changed", "change in F", "95% interval"], summary)
    for row in without_test_rows(both).filter(differs).head(rows).to_dicts():
        yield plain("")
        yield grid(
            [row["set"], f"sentence {row['id']}"],
            [
                ["gold", sentence(row["gold_words"], row["gold_formal"])],
                [names[0], sentence(row["predicted_words"], row["predicted_formal"])],
                [names[1], sentence(row["predicted_words_new"], row["predicted_formal_new"])],
            ],
        )
