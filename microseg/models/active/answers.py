"""The answers file: one JSON object a line, each saying whether a word boundary falls at one gap of a text."""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from microseg.errors import MicrosegError
from microseg.files.atomic import replacing

FORMAT = 1


class Answer(NamedTuple):
    text: str
    gap: int  # the index of the character after the gap
    boundary: bool | None  # None where the question was skipped


def read_answers(path: Path) -> list[Answer]:
    """The answers in order. Where a gap has several, the last one counts."""
    answers = {}
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        if line.strip():
            try:
                answer = _parse(line)
            except ValueError as error:
                raise MicrosegError(f"{path}:{number}: {error}") from None
            answers[answer.text, answer.gap] = answer
    return list(answers.values())


def append_answer(path: Path, answer: Answer) -> None:
    """The answer is on the disk when this returns."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as stream:
        stream.seek(max(stream.tell() - 1, 0))
        unfinished = stream.read(1) not in (b"", b"\n")  # as an editor may leave it
        stream.write(b"\n" * unfinished + _line(answer))
        stream.flush()
        os.fsync(stream.fileno())


def remove_answer(path: Path, answer: Answer) -> None:
    """Take back the line that `append_answer` wrote, and keep any that were added since."""
    before, _, after = path.read_bytes().rpartition(_line(answer))
    with replacing(path.resolve()) as partial:
        partial.write_bytes(before + after)


def _line(answer: Answer) -> bytes:
    return json.dumps({"format": FORMAT, **answer._asdict()}, ensure_ascii=False).encode() + b"\n"


def _parse(line: bytes) -> Answer:
    try:
        record: Any = json.loads(line.decode("utf-8-sig"))
    except ValueError:
        raise ValueError("not a line of JSON in UTF-8; mend or delete the line") from None
    if not isinstance(record, dict) or type(record.get("format")) is not int:
        raise ValueError(f'not an answer, which is an object with "format": {FORMAT}; mend or delete the line')
    if record["format"] > FORMAT:
        raise ValueError(f"written by a newer microseg (format {record['format']}); upgrade microseg")
    text, gap, boundary = record.get("text"), record.get("gap"), record.get("boundary", "")
    if not isinstance(text, str) or len(text) < 2 or any("\ud800" <= character <= "\udfff" for character in text):
        raise ValueError('"text" is not a text of two or more characters; mend or delete the line')
    if type(gap) is not int or not 0 < gap < len(text):
        raise ValueError(f'"gap" is outside the text; write a whole number from 1 to {len(text) - 1}')
    if not isinstance(boundary, bool | None):
        raise ValueError('"boundary" is not an answer; write true, false, or null to skip it')
    return Answer(text, gap, boundary)
