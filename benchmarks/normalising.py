"""How often `normalize` changes standard text, and how often a plain dictionary form is cut whole and flagged."""

import polars as pl
from samples import files_of, gold

import microseg
from microseg.corpus.marked import INFORMAL_LABELS, marks_file, read_marks, with_text
from microseg.pairs.clean import PACKAGED_FOLDER
from microseg.pairs.read import dictionary_files, read_entries
from microseg.pairs.schema import folded

STANDARD_SETS = ("gcdt-test", "ud-gsdsimp-test", "people-daily-test")


def main() -> None:
    marks = read_marks(marks_file("real-test"))
    marks = with_text(marks, {name: files_of(name) for name in marks["source"].unique()}).drop_nulls("text")
    print(f"edited sentences: {changed(pl.concat(map(gold, STANDARD_SETS))['text'])}")
    print(f"real posts with no informal word: {changed(marks.filter(label='standard')['text'])}")
    print(f"uses of plain forms that are cut whole and flagged: {plain_forms_flagged(marks)}")


def changed(texts: pl.Series) -> str:
    return f"{(microseg.normalize_column(texts) != texts).sum()} of {len(texts):,} changed"


def plain_forms_flagged(marks: pl.DataFrame) -> str:
    """A flagged word that holds the form counts: 小破站 for 破站."""
    entries = pl.concat(map(read_entries, dictionary_files(PACKAGED_FOLDER)))
    plain = entries.filter(~pl.col("ordinary")).select(folded(pl.col("informal"))).to_series()
    word = folded(pl.col("text").str.slice(pl.col("start"), pl.col("end") - pl.col("start")))
    uses = marks.filter(pl.col("label").is_in(INFORMAL_LABELS), word.is_in(plain.implode()))
    flagged = sum(
        any(token.informal and token.start <= start and token.end >= end for token in microseg.tokenize(text))
        for text, start, end in uses.select("text", "start", "end").rows()
    )
    return f"{flagged} of {uses.height} ({flagged / uses.height:.1%})"


if __name__ == "__main__":
    main()
