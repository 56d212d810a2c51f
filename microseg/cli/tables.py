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
    into: Annotated[Path | None, Option(help="Rewrite this Markdown page's marked regions, and its plots.")] = None,
    export: Annotated[Path | None, Option(help="Save the figures, with no sentences, in this folder.")] = None,
    storage: Storage = DEFAULT_STORAGE,
) -> None:
    """Print a run's tables as Markdown, write them into a page, or export its figures."""
    from microseg.evaluate.page import Results, rewrite_page
    from microseg.evaluate.report.tables import markdown_tables

    results = [Results.find(source, storage) for source in sources]
    if into:
        print(f"{into}: wrote {', '.join(rewrite_page(into, results))}")
    for each in results:
        if export:
            each.export(export)
            print(f"{export / each.name}: wrote scores.parquet and differences.parquet")
        elif not into:
            for key, markdown in markdown_tables(each.scores, each.differences).items():
                print(f"## {each.name}/{key}\n\n{markdown}")
