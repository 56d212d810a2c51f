"""A Prefect plugin for the `prefect` command: it finds `microseg serve`, and knows our deployments by their bare names.

Prefect loads it on every import where prefect.toml enables plugins, so it stays tiny.
"""

import os
import sys
from pathlib import Path

from prefect.plugins import HookContext, register_hook

FLOW_NAME = "microseg"
DEPLOYMENTS = ("mine-pairs", "build-corpus", "train", "evaluate", "retrain")
ABOUT_OTHER_SERVERS = ("-p", "profile", "profiles", "cloud", "transfer")  # -p means --profile only before the command


@register_hook
def setup_environment(*, ctx: HookContext) -> None:
    program = Path(sys.argv[0])
    if program.stem != "prefect" and program.parts[-2:] != ("prefect", "__main__.py"):
        return
    sys.argv[1:] = complete_name(sys.argv[1:])

    from microseg.flows.server.address import WORKSPACE_FOLDER, served_address
    from microseg.flows.server.proxies import bypass_proxy_for_loopback
    from microseg.flows.server.settings import client_settings

    bypass_proxy_for_loopback()
    if os.environ.get("PREFECT_PROFILE") or chooses_server(sys.argv[1:]):
        return
    if address := served_address(Path(WORKSPACE_FOLDER), os.environ.get("PREFECT_API_URL")):
        os.environ.update(client_settings(address))  # Prefect reads its settings again after this hook


def chooses_server(arguments: list[str]) -> bool:
    """Whether a command line names a profile, or is about other servers, which must not be sent our secret."""
    words = [argument for argument in arguments if argument not in ("--prompt", "--no-prompt")]
    names_profile = any(word.partition("=")[0] == "--profile" for word in words)
    return names_profile or any(first in ABOUT_OTHER_SERVERS for first in words[:1])


def complete_name(arguments: list[str]) -> list[str]:
    """`deployment run train` becomes `deployment run microseg/train`. An option's value is left alone."""
    if arguments[:2] == ["deployment", "run"]:
        for place, argument in enumerate(arguments[2:], 2):
            before = arguments[place - 1]
            if argument in DEPLOYMENTS and (before == "--watch" or "=" in before or not before.startswith("-")):
                return [*arguments[:place], f"{FLOW_NAME}/{argument}", *arguments[place + 1 :]]
    return arguments
