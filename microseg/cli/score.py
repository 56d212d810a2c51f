"""microseg score"""

import json
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from microseg.cli.options import Encoding

Format = Annotated[
    Literal["words", "word/pos", "word_pos", "conllu"] | None, Option(help="Default: told from the first lines.")
]


def score(
    gold: Annotated[Path, Argument(help="The right cuts: words between spaces, word/POS, word_POS or CoNLL-U.")],
    predicted: Annotated[Path, Argument(help="The same sentences as a segmenter cut them; - is standard input.")],
    gold_format: Format = None,
    predicted_format: Format = None,
    encoding: Encoding = None,
) -> None:
    """Print the metrics for any segmenter's output, as JSON. An informal word is written word|formal."""
    from microseg.evaluate.files import score_files
    from microseg.files.writing import refuse_overwriting

    refuse_overwriting(None, [gold, predicted])
    print(json.dumps(score_files(gold, predicted, gold_format, predicted_format, encoding), indent=1))
