"""microseg inspect"""

from typing import Annotated

from typer import Argument, Option

from microseg.cli.options import DEFAULT_STORAGE, Storage


def inspect(
    artifact: Annotated[
        str | None, Argument(help="An artifact's name or its start, a stage's name for its newest, or a folder.")
    ] = None,
    other: Annotated[str | None, Argument(help="A second artifact, to compare with the first.")] = None,
    rows: Annotated[int, Option(min=0, help="Sample rows to show.")] = 5,
    storage: Storage = DEFAULT_STORAGE,
) -> None:
    """List the artifacts and runs, show one artifact with its lineage, or compare two."""
    from microseg.cli import comparison, views
    from microseg.cli.display import terminal
    from microseg.store.artifacts import Store
    from microseg.store.lineage import find

    store, console = Store(storage), terminal()
    if artifact is None:
        parts = views.listing(store)
    elif other is None:
        parts = views.describe(find(store, artifact), rows)
    else:
        parts = comparison.compare(find(store, artifact), find(store, other), rows)
    for part in parts:
        console.print(part)
