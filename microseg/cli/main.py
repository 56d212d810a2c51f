"""The entry point. Command modules import their heavy libraries inside the command, so that --help is quick."""

import os
import sys

import typer

from microseg.cli.annotate import annotate
from microseg.errors import MicrosegError

app = typer.Typer(
    help="Segment Chinese microblog text, and keep the segmenter current with slang.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(annotate)


def main() -> None:
    try:
        app()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit complains
        sys.exit(1)
    except MicrosegError as error:
        sys.exit(f"microseg: {error}")
    except OSError as error:
        sys.exit(f"microseg: {error.filename}: {error.strerror}" if error.filename else f"microseg: {error}")
