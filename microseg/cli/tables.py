"""microseg tables"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from microseg.cli.options import DEFAULT_STORAGE, Storage


def tables(
    sources: Annotated[
        list[str],
        Argument(
            metavar="RUN_OR_SCORES...",
            help="A run's id, a recipe's name for its latest run, an exported folder, or a scores.parquet.",
        ),
    ],
    export: Annotated[Path | None, Option(help="Save the figures, with no sentences, in this folder.")] = None,
    storage: Storage = DEFAULT_STORAGE,
) -> None:
    """Print a run's tables as Markdown, or export its figures."""
    from microseg.evaluate.report.export import Results
    from microseg.evaluate.report.tables import markdown_tables

    for results in [Results.find(source, storage) for source in sources]:
        if export:
            results.export(export)
            print(f"{export / results.name}: wrote scores.parquet, differences.parquet and curves.parquet")
        else:
            for key, markdown in markdown_tables(results.scores, results.differences).items():
                print(f"## {results.name}/{key}\n\n{markdown}")
