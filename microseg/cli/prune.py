"""microseg prune"""

import sys
from typing import Annotated

import typer
from typer import Option

from microseg.cli.options import DEFAULT_STORAGE, Storage


def prune(
    keep: Annotated[int, Option(min=0, help="Runs to keep, of each recipe and command.")] = 3,
    unfinished: Annotated[
        bool, Option("--unfinished", help="Also delete what a killed run would resume from.")
    ] = False,
    yes: Annotated[bool, Option("--yes", "-y", help="Delete without asking.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show what would be deleted.")] = False,
    storage: Storage = DEFAULT_STORAGE,
) -> None:
    """Free the storage that no kept run or model needs. Shows what it would delete, then asks."""
    from rich.filesize import decimal

    from microseg.cli.display import grid, terminal
    from microseg.store import prune as pruning
    from microseg.store.artifacts import Store

    store, console = Store(storage), terminal()
    items = pruning.unneeded(store, keep=keep, unfinished=unfinished)
    if not items:
        console.print(f"Nothing to delete in {storage}.")
        return
    rows = [[item.path.relative_to(storage), item.what, decimal(item.size)] for item in items]
    console.print(grid(["would delete", "what", "size"], rows))
    console.print(f"{len(items)} folders, {decimal(sum(item.size for item in items))}.")
    if dry_run or not (yes or (sys.stdin.isatty() and typer.confirm("Delete them?"))):
        console.print("Nothing was deleted. To delete without being asked, add --yes.")
        return
    deleted = pruning.prune(store, items, keep=keep, unfinished=unfinished)
    skipped = f" {len(items) - len(deleted)} came into use, and stay." if len(deleted) < len(items) else ""
    console.print(f"Deleted {len(deleted)} folders, {decimal(sum(item.size for item in deleted))}.{skipped}")
