"""`microseg annotate`: one key for each uncertain boundary."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from microseg.cli.options import DEFAULT_STORAGE, Column, Encoding, ModelName, Posts, Storage
from microseg.errors import MicrosegError
from microseg.models.active.answers import Answer, append_answer, read_answers, remove_answer

if TYPE_CHECKING:
    import polars as pl

REPLIES = {"y": (True, "cut"), "n": (False, "joined"), "s": (None, "skipped")}
KEYS = "y: yes, cut here   n: no, inside a word   s: skip   u: undo   q: quit"
SHOWN = 14  # characters on each side of the gap, so that a question fits in 80 columns


def annotate(
    files: Posts,
    model: ModelName = None,
    answers: Annotated[Path, typer.Option(help="Where the answers are kept.")] = Path("annotations/answers.jsonl"),
    count: Annotated[int, typer.Option(min=1, help="Ask at most this many questions.")] = 200,
    column: Column = None,
    encoding: Encoding = None,
    storage: Storage = DEFAULT_STORAGE,
) -> None:
    """Ask about the least certain word boundaries, and keep the answers for training."""
    from microseg.files.decoding import STDIN
    from microseg.files.posts import files_in, read_posts
    from microseg.models.active.questions import context, questions
    from microseg.progress import progress
    from microseg.runtime.segmenter import Segmenter

    files = files_in(files)
    if STDIN in files:
        raise MicrosegError("annotate reads its keys from standard input; give the posts as a file")
    asked = {context(text, gap) for text, gap, _ in read_answers(answers)} if answers.exists() else set()
    segmenter = Segmenter.load(model, storage=storage)

    def posts() -> Iterator["pl.Series"]:
        with progress("reading posts", len(files)) as advance:
            for file in files:
                yield from read_posts(file, column, encoding)
                advance(1)

    if not (chosen := questions(posts(), segmenter.label, count, asked)):
        typer.echo("Nothing to ask: each gap is answered already, or the model is sure of it.")
        typer.echo("Give other posts. Only crf, fast and teacher models say how sure they are.")
        return
    given = ask(chosen, answers, _keys())
    kept = sum(answer.boundary is not None for answer in given)
    typer.echo(f"Saved {kept} answer{'s' * (kept != 1)} in {answers}." if given else "No answers given.")


def ask(chosen: Sequence[tuple[str, int]], path: Path, keys: Iterator[str]) -> list[Answer]:
    """Put the questions until the keys run out or say to quit. Each answer and each undo goes to the file at once."""
    typer.echo(f"Does one word end and another begin at the bar?\n{KEYS}\n")
    given: list[Answer] = []
    while True:
        waiting = len(given) < len(chosen)
        prompt = f"{len(given) + 1}/{len(chosen)}  {_shown(*chosen[len(given)])}" if waiting else "That is all: q or u"
        typer.echo(f"{prompt}  ", nl=False)
        key = next(keys, "q")
        if key == "q":
            typer.echo()
            return given
        if key == "u" and given:
            remove_answer(path, given.pop())
            typer.echo("back")
        elif key in REPLIES and waiting:
            boundary, reply = REPLIES[key]
            given.append(Answer(*chosen[len(given)], boundary))
            append_answer(path, given[-1])
            typer.echo(reply)
        else:
            typer.echo("nothing to undo" if key == "u" else f"\n{KEYS}")


def _shown(text: str, gap: int) -> str:
    text = "".join(character if character.isprintable() else "\ufffd" for character in text)  # posts may hold escapes
    near = typer.style(f"{text[gap - 1]}|{text[gap]}", bold=True, reverse=True)
    return text[max(gap - SHOWN, 0) : gap - 1] + near + text[gap + 1 : gap + SHOWN]


def _keys() -> Iterator[str]:
    """Keys from the terminal, with no Enter, or else the characters of standard input."""
    while True:
        try:
            typed = typer.getchar() if sys.stdin.isatty() else sys.stdin.read(1)
        except (KeyboardInterrupt, EOFError):
            return
        if not typed:
            return
        if not typed.startswith("\x1b"):  # an arrow or function key
            yield from "".join(typed.lower().split())
