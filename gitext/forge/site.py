"""Describes where a forge serves its pages and its API."""

from __future__ import annotations

import ipaddress
import re
from urllib.parse import urlsplit

from gitext.value import Value

_DEFAULT_PORTS = {"https": 443, "http": 80}


class Site(Value):
    """The root of a forge, such as https://example.com:3000/git."""

    hostname: str
    scheme: str = "https"
    port: int | None = None
    """None is the scheme's own."""
    folder: str = ""
    """The sub-path, with no slash at either end."""

    @property
    def host(self) -> str:
        """The name with the port."""
        return f"{self.hostname}:{self.port}" if self.port else self.hostname

    @property
    def url(self) -> str:
        return f"{self.scheme}://{self.host}/{self.folder}".rstrip("/")

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.hostname).is_loopback
        except ValueError:
            return self.hostname == "localhost"

    def holds(self, other: Site) -> bool:
        """Says whether the other is this site, or lies below it."""
        return f"{other.url}/".startswith(f"{self.url}/")


def parse_site(text: str) -> Site | None:
    """Parses a web address, without its user and password. One with no scheme means HTTPS."""
    try:
        parts = urlsplit(text if "://" in text else f"https://{text}")
        port = parts.port
    except ValueError:
        return None
    folder = parts.path.strip("/")
    if parts.scheme not in _DEFAULT_PORTS or not is_hostname(parts.hostname or "") or (folder and not is_path(folder)):
        return None
    port = None if port == _DEFAULT_PORTS[parts.scheme] else port
    return Site(hostname=parts.hostname or "", scheme=parts.scheme, port=port, folder=folder)


def is_hostname(text: str) -> bool:
    return bool(re.fullmatch(r"\w[\w.-]*", text))


def is_path(text: str) -> bool:
    """Says whether the text can stand in a URL as it is, and leads only downwards."""
    return bool(re.fullmatch(r"[\w.~-]+(/[\w.~-]+)*", text)) and not {".", ".."} & set(text.split("/"))
