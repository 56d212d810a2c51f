"""HTTP through the user's proxy, for downloads and searches."""

import re
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry


class _Adapter(HTTPAdapter):
    def proxy_manager_for(self, proxy: str, **options: Any) -> Any:
        """Let a SOCKS proxy look the host up, as local DNS often fails where one is used. GNOME writes socks://."""
        return super().proxy_manager_for(re.sub("(?i)^socks5?://", "socks5h://", proxy), **options)


def web_session(retries: Retry | int = 0) -> requests.Session:
    """A session that follows ALL_PROXY, HTTPS_PROXY and NO_PROXY."""
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, _Adapter(max_retries=retries))
    return session
