"""A Prefect plugin for the `prefect` command: it finds `microseg serve`, and knows our deployments by their bare names.

Prefect loads it on every import where prefect.toml enables plugins, so it stays tiny.
"""

import os
import sys
from pathlib import Path

from prefect.plugins import HookContext, register_hook

FLOW_NAME = "microseg"
DEPLOYMENTS = ("mine-pairs", "build-corpus", "train", "evaluate", "retrain")


@register_hook
def setup_environment(*, ctx: HookContext) -> None:
    program = Path(sys.argv[0])
    if program.stem != "prefect" and program.parts[-2:] != ("prefect", "__main__.py"):
        return
    sys.argv[1:] = complete_name(sys.argv[1:])

    from microseg.flows.server.address import WORKSPACE_NOTES, served_url

    if not os.environ.get("PREFECT_API_URL") and (url := served_url(Path(WORKSPACE_NOTES))):
        os.environ["PREFECT_API_URL"] = url  # Prefect reads its settings again after this hook


def complete_name(arguments: list[str]) -> list[str]:
    """`deployment run train` becomes `deployment run microseg/train`. An option's value is left alone."""
    if arguments[:2] == ["deployment", "run"]:
        for place, argument in enumerate(arguments[2:], 2):
            before = arguments[place - 1]
            if argument in DEPLOYMENTS and (before == "--watch" or "=" in before or not before.startswith("-")):
                return [*arguments[:place], f"{FLOW_NAME}/{argument}", *arguments[place + 1 :]]
    return arguments
