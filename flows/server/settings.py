"""Prefect's settings for a client, as environment variables: these outrank .env, prefect.toml and profiles.

Prefect reads them when it is imported, so nothing here imports it.
"""

import base64
import json
import os
from pathlib import Path

from microseg.flows.server.address import Address

NO_TELEMETRY = {"PREFECT_SERVER_ANALYTICS_ENABLED": "false", "DO_NOT_TRACK": "1"}
NO_LISTENERS = {
    "PREFECT_RUNNER_SERVER_ENABLE": "false",
    "PREFECT_CLIENT_METRICS_ENABLED": "false",
}  # they take no secret
NO_NEEDLESS_REQUESTS = {
    "PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED": "false",
    "PREFECT_CLIENT_CSRF_SUPPORT_ENABLED": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
}
HARMLESS = ("PREFECT_LOGGING_", "PREFECT_DEBUG_MODE", "PREFECT_RUNNER_PROCESS_LIMIT")


def client_settings(address: Address) -> dict[str, str]:
    """What the `prefect` command, or any other client, needs to reach our server."""
    return {
        "PREFECT_API_URL": address.url,
        "PREFECT_API_AUTH_STRING": address.secret,
        # Custom headers displace the auth string. Quoted, this replaces those of the files; a table would join them.
        "PREFECT_CLIENT_CUSTOM_HEADERS": '"{}"',
    }


def use_our_server(address: Address, home: Path) -> None:
    """Point this process and its children at our server. The user's settings are meant for another, and are dropped."""
    for name in list(os.environ):
        if is_prefect_setting(name) and not name.startswith(HARMLESS):
            del os.environ[name]
    os.environ.update(client_settings(address) | NO_NEEDLESS_REQUESTS, PREFECT_HOME=os.fspath(home))
    # Prefect passes the headers on to a deployment's run as a table, so here ours has to win over those of the files.
    authorization = f"Basic {base64.b64encode(address.secret.encode()).decode()}"
    os.environ["PREFECT_CLIENT_CUSTOM_HEADERS"] = json.dumps({"Authorization": authorization})
    _run_quietly()


def use_their_server(url: str) -> None:
    """Point this process and its children at the user's server, with the user's own key or auth string."""
    os.environ["PREFECT_API_URL"] = url
    _run_quietly()


def is_prefect_setting(variable: str) -> bool:
    return variable.upper().startswith("PREFECT_")


def _run_quietly() -> None:
    os.environ.update(NO_TELEMETRY | NO_LISTENERS)
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")  # the UI still gets every line
