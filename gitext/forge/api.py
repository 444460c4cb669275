"""Calls a forge's REST API, with pages, conditional requests and rate limits, and turns failures into errors."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlencode

from gitext.errors import EnvironmentFailure, NoAnswer
from gitext.forge import programs
from gitext.forge.model import RateLimited
from gitext.forge.transport import Response, Transport
from gitext.project.cache import Cache

_MAX_PAGES = 50
_DEFAULT_PAUSE = 60


class Rejected(EnvironmentFailure):
    """The forge understood the request and said no."""

    def __init__(self, host: str, response: Response, remediation: str) -> None:
        super().__init__(
            "FORGE_REJECTED",
            f"{host} answered {response.status}: {_read_complaint(response)}",
            remediation=remediation,
            fields={"host": host, "status": response.status},
        )
        self.status = response.status


@contextmanager
def tolerate(*statuses: int) -> Iterator[None]:
    """Goes on after the block if the forge rejects a request in it with one of these statuses."""
    try:
        yield
    except Rejected as rejection:
        if rejection.status not in statuses:
            raise


class Api:
    """The part of a forge's API below `root`."""

    def __init__(self, transport: Transport, root: str, cache: Cache) -> None:
        self.transport = transport
        self.host = transport.host
        self._root = root
        self._cache = cache

    def get(self, path: str, **query: object) -> Any:
        return self._decode_json(self._get(path, query))

    def list_all(self, path: str, key: str = "", **query: object) -> list[Any]:
        return list(self.items(path, key, **query))

    def items(self, path: str, key: str = "", **query: object) -> Iterator[Any]:
        """Yields the items of every page. Pages are asked for by number, so that no link can lead to another host."""
        seen = 0
        for page in range(1, _MAX_PAGES + 1):
            response = self._get(path, {**query, **self.transport.page_size, "page": page})
            content = self._decode_json(response)
            items = (content[key] if key else content) or []
            yield from items
            seen += len(items)
            if not _has_next_page(response, seen if items else None):
                return
        message = f"{self.host} lists more than {_MAX_PAGES} pages of {path}."
        raise NoAnswer("FORGE_LIST_TOO_LONG", message, remediation="Look it up on the forge's own pages.")

    def send(self, method: str, path: str, body: dict[str, object]) -> Any:
        """Returns the decoded answer, or None if it is empty."""
        response = self._request(method, path, {"Content-Type": "application/json"}, json.dumps(body).encode())
        return self._decode_json(response) if response.body.strip() else None

    def download(self, path: str) -> bytes:
        return self._request("GET", path, {}).body

    def _get(self, path: str, query: dict[str, object]) -> Response:
        """Sends a conditional GET, as GitHub does not count an unchanged answer against the rate limit."""
        target = f"{path}?{urlencode(query)}" if query else path
        key = f"{self.host}/{self._root}/{target}".encode()
        known: Response | None = self._cache.get("forge", key)
        response = self._request("GET", target, {"If-None-Match": known.headers["etag"]} if known else {})
        if known and response.status == 304:
            return known
        # A full page can stay the same while another page appears behind it.
        if "etag" in response.headers and not self._has_many_items(response):
            self._cache.put("forge", key, response)
        return response

    def _has_many_items(self, response: Response) -> bool:
        content = self._decode_json(response)
        return isinstance(content, list) and len(content) >= max(self.transport.page_size.values())

    def _request(self, method: str, target: str, headers: dict[str, str], body: bytes = b"") -> Response:
        if (until := self._cache.get("forge-pause", self.host.encode()) or 0) > time.time():
            raise RateLimited(self.host, until)
        response = self.transport.request(method, f"{self._root}/{target}".strip("/"), headers, body)
        self._raise_for(response)
        return response

    def _raise_for(self, response: Response) -> None:
        if until := _paused_until(response):
            self._cache.put("forge-pause", self.host.encode(), until)
            raise RateLimited(self.host, until)
        if response.status == 401:
            raise self.transport.logged_out_error()
        if response.status >= 500:
            raise programs.Unreachable(self.host, f"its server failed with status {response.status}.")
        if response.status in (403, 404):
            raise Rejected(self.host, response, self.transport.access_advice())
        if response.status >= 400:
            raise Rejected(self.host, response, "Fix that, then run the same command again.")

    def _decode_json(self, response: Response) -> Any:
        try:
            return json.loads(response.body)
        except ValueError:
            raise programs.Unreachable(self.host, "what came back is not JSON; a proxy may be in the way.") from None


def _has_next_page(response: Response, seen: int | None) -> bool:
    """Reads the headers of a page. `seen` counts the items so far, and is None if this page was empty."""
    if 'rel="next"' in response.headers.get("link", "") or response.headers.get("x-next-page"):
        return True
    # For some of its lists, Gitea tells only the total.
    total = response.headers.get("x-total-count", "")
    return seen is not None and total.isdecimal() and int(total) > seen


def _paused_until(response: Response) -> float | None:
    """Returns when the rate limit ends, or None if the response is not about a rate limit."""
    if response.status not in (403, 429):
        return None
    headers = {name.removeprefix("x-"): value for name, value in response.headers.items()}
    if headers.get("retry-after", "").isdecimal():
        return time.time() + max(1, int(headers["retry-after"]))
    if headers.get("ratelimit-remaining") == "0" and headers.get("ratelimit-reset", "").isdecimal():
        # The limit is hourly, whatever the two clocks say.
        return min(max(float(headers["ratelimit-reset"]), time.time() + 1), time.time() + 3600)
    limited = response.status == 429 or b"rate limit" in response.body.lower()
    return time.time() + _DEFAULT_PAUSE if limited else None


def _read_complaint(response: Response) -> str:
    try:
        content = json.loads(response.body)
        causes = [error.get("message") or error for error in content.get("errors") or [] if isinstance(error, dict)]
        return "; ".join(map(str, causes or [content.get("message") or content["error"]]))[:300]
    except (ValueError, AttributeError, KeyError):
        return "it gave no reason."
