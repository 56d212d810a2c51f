"""Keeping traffic within this machine away from the user's proxy, which downloads still need."""

import os
import re
import urllib.request

LOOPBACK = ("127.0.0.1", "localhost")


def bypass_proxy_for_loopback() -> None:
    """Set the proxy variables for this process and its children. Prefect's clients take a proxy in no other way."""
    proxies = urllib.request.getproxies()
    exempt = [host.strip() for host in proxies.pop("no", "").split(",") if host.strip()]
    if not proxies or exempt == ["*"]:
        return
    # Python reads the system proxy of macOS and Windows only while no variable is set, so it is copied into them.
    for scheme, url in proxies.items():
        _set(scheme, re.sub("^socks://", "socks5h://", url))  # GNOME's spelling, which no client knows
    exempt += [host for host in LOOPBACK if host not in exempt]
    _set("no", ",".join(exempt))
    if not _suits_httpx():
        _set("no", ",".join([*exempt, "*"]))  # within a list, only httpx takes * to mean every host


def _set(scheme: str, value: str) -> None:
    os.environ[f"{scheme}_proxy"] = os.environ[f"{scheme.upper()}_PROXY"] = value


def _suits_httpx() -> bool:
    """httpx makes no client at all, even for 127.0.0.1, beside a socks4:// proxy or an exempt range of IPv6."""
    import httpx

    try:
        httpx.Client(verify=False).close()  # it sends nothing, and loading certificates is slow
    except (ValueError, httpx.InvalidURL):
        return False
    return True
