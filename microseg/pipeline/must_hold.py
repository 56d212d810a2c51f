"""The user's must-hold cases: sentences, one a line, written as the model has to segment them."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from microseg.corpus.readers import parse_word
from microseg.corpus.schema import CASES, Sentence, corpus_table
from microseg.errors import MicrosegError
from microseg.evaluate.stage import as_corpus
from microseg.files.decoding import read_text
from microseg.pairs.own import CASE_PAIRS
from microseg.pairs.sheets import write_sheet
from microseg.runtime.segmenter import Segmenter

MAX_BYTES = 16 << 20
WEIGHT = 30.0  # of a case in training, against any other sentence


def read_cases(paths: Sequence[Path]) -> dict[str, Sentence]:
    """By file name and line. A line that begins with "# " is a comment, since "#" alone can begin a hashtag."""
    cases: dict[str, Sentence] = {}
    for path in paths:
        for number, line in enumerate(read_text(path, limit=MAX_BYTES).split("\n"), 1):
            if (tokens := line.split()) and not (tokens[0] == "#" and "#" not in tokens[1:]):
                if "\0" in line:
                    raise MicrosegError(f"{path}:{number}: this is not text; save the file as plain UTF-8")
                cases[f"{path.name}:{number}"] = [parse_word(token) for token in tokens]
    return cases


def teach_cases(out: Path, *, files: Sequence[Path]) -> None:
    """Write the cases as corpus.parquet, and their pairs as a list. A word without a bar teaches only its cut."""
    corpus = corpus_table(read_cases(files).values(), CASES).with_row_index("case")
    words = corpus.explode("words", "informal", "formal")
    is_standard = pl.col("formal") == pl.col("words")
    words = words.with_columns(informal=~is_standard, formal=pl.when(~is_standard).then("formal"))
    lists = words.group_by("case", maintain_order=True).agg("informal", "formal").drop("case")
    corpus.drop("case").with_columns(lists).write_parquet(out / "corpus.parquet")
    with (out / CASE_PAIRS).open("wb") as stream:
        write_sheet(words.filter(pl.col("formal") != "").select(informal="words", formal="formal"), stream)


def broken_cases(segmenter: Segmenter, cases: Mapping[str, Sentence]) -> dict[str, str]:
    """What the segmenter gives for each case that it fails.

    Every cut must match. `word|formal` must also be normalised so, `word|` flagged, and `word|word` left unflagged.
    """
    tokens = segmenter.tokenize_many(list(map(sentence_of, cases.values())))
    predicted = as_corpus([token for token in each if not token.text.isspace()] for each in tokens)
    return {
        place: line
        for (place, case), (words, formals), line in zip(
            cases.items(), predicted.select("words", "formal").rows(), written(predicted), strict=True
        )
        if words != [word for word, _ in case] or not all(map(_holds, case, formals))
    }


def written(corpus: pl.DataFrame) -> pl.Series:
    """Each sentence as a line of a corpus file."""
    lines = [
        " ".join(word if formal is None else f"{word}|{formal}" for word, formal in zip(words, formals, strict=True))
        for words, formals in corpus.select("words", "formal").rows()
    ]
    return pl.Series(lines, dtype=pl.String)


def sentence_of(case: Sentence) -> str:
    """The words, joined. Only two Latin words keep the space between them."""
    return re.sub("(?<![A-Za-z]) | (?![A-Za-z])", "", " ".join(word for word, _ in case))


def _holds(expected: tuple[str, str | None], formal: str | None) -> bool:
    word, wanted = expected
    if wanted == word:
        return formal is None
    return wanted is None or (formal is not None and wanted in ("", formal))
