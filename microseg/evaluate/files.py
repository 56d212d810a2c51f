"""Scoring any segmenter's output from files."""

from itertools import zip_longest
from pathlib import Path

from microseg.corpus.readers import Format, read_numbered
from microseg.corpus.schema import Sentence, corpus_table
from microseg.errors import MicrosegError
from microseg.evaluate.metrics import score

EXCERPT = 10  # characters


def score_files(
    gold: Path,
    predicted: Path,
    gold_format: Format | None = None,
    predicted_format: Format | None = None,
    encoding: str | None = None,
) -> dict[str, float]:
    """The files hold the same sentences in the same order. Blank lines do not count."""
    wanted = list(read_numbered(gold, gold_format, encoding))
    if not wanted:
        raise MicrosegError(f"{gold}: the corpus is empty; it needs one segmented sentence a line")
    found = list(read_numbered(predicted, predicted_format, encoding))
    for (line, sentence), (other_line, other) in zip_longest(wanted, found, fillvalue=(0, [])):
        if not (sentence and other):
            extra, short = (f"{gold}:{line}", predicted) if sentence else (f"{predicted}:{other_line}", gold)
            raise MicrosegError(f"{extra}: {short} ends before this sentence; both must hold the same sentences")
        if (text := _text(sentence)) != (other_text := _text(other)):
            at = next(at for at, (wanted, found) in enumerate(zip_longest(text, other_text)) if wanted != found)
            raise MicrosegError(
                f"{predicted}:{other_line}: the words do not spell {gold}:{line}: from character {at + 1} they have "
                f"{other_text[at : at + EXCERPT]!r} for {text[at : at + EXCERPT]!r}; cut the gold text unaltered, "
                "or name each file's format"
            )
    return score(*(corpus_table((sentence for _, sentence in each), "") for each in (wanted, found)))


def _text(sentence: Sentence) -> str:
    return "".join(text for text, _ in sentence)
