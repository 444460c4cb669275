"""Defines how a request reaches a forge, and carries it there through `gh` or `glab`."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from subprocess import CompletedProcess

from gitext.errors import EnvironmentFailure
from gitext.forge import programs
from gitext.forge.site import Site
from gitext.value import Value

_GH_LOGGED_OUT = 4
_RAW_OUTPUT = "--allow-escape-sequences"


class Response(Value):
    status: int
    headers: dict[str, str]
    body: bytes


class Transport(ABC):
    """Sends requests to one host, with the user's login."""

    host: str
    page_size: Mapping[str, int] = {"per_page": 100}
    """The query that asks for the largest page."""

    @abstractmethod
    def request(self, method: str, target: str, headers: Mapping[str, str], body: bytes = b"") -> Response:
        """Returns the answer, whatever its status. `target` is relative to the root of the API."""

    @abstractmethod
    def logged_out_error(self) -> EnvironmentFailure: ...

    @abstractmethod
    def access_advice(self) -> str:
        """Tells what to do about a 403 or a 404, which is also how a forge hides a private project."""


class ProgramTransport(Transport):
    """Goes through `gh api` or `glab api`, which hold the login."""

    def __init__(self, program: str, host: str, headers: Mapping[str, str] | None = None) -> None:
        self.program = program
        self.host = host
        self._headers = headers or {}

    def request(self, method: str, target: str, headers: Mapping[str, str], body: bytes = b"") -> Response:
        options = [word for name, value in {**self._headers, **headers}.items() for word in ("-H", f"{name}: {value}")]
        options += ["--input", "-"] if body else []
        arguments = ["--include", "-X", method, *options, target]
        finished = self._call_api(arguments, body)
        # New releases of gh hold back a coloured log without this option, and old ones do not know it.
        if _RAW_OUTPUT.encode() in finished.stderr and method == "GET":
            finished = self._call_api([*arguments, _RAW_OUTPUT], b"")
        response = _parse_response(finished.stdout)
        if response is None and self.program == "gh" and finished.returncode == _GH_LOGGED_OUT:
            raise self.logged_out_error()
        # gh also fails for a GraphQL answer that lists errors, which the caller reads.
        if response is None or (finished.returncode and response.status < 300 and target != "graphql"):
            cause = " ".join(finished.stderr.decode(errors="replace").split())[:300]
            raise programs.Unreachable(self.host, cause or f"{self.program} gave no reason.")
        return response

    def _call_api(self, arguments: list[str], body: bytes) -> CompletedProcess[bytes]:
        return programs.run(self.program, self.host, ["api", "--hostname", self.host, *arguments], body)

    def logged_out_error(self) -> EnvironmentFailure:
        return EnvironmentFailure(
            "FORGE_LOGGED_OUT",
            f"{self.program} is not logged in to {self.host}.",
            remediation=self._login_command(),
            fields={"host": self.host},
        )

    def _login_command(self) -> str:
        return f"{self.program} auth login --hostname {self.host}"

    def access_advice(self) -> str:
        return f"{self.program} auth status --hostname {self.host}"


class GlabTransport(ProgramTransport):
    """Goes through `glab api`, also to a GitLab with a port or a sub-path."""

    def __init__(self, site: Site) -> None:
        super().__init__("glab", site.host)
        self._site = site

    def _call_api(self, arguments: list[str], body: bytes) -> CompletedProcess[bytes]:
        host = self._login_host
        environment = {}
        # Beside this variable, glab ignores an `api_host` that has the sub-path in it.
        if self._site.folder and not (host == self._site.hostname and "/" in self._api_host):
            environment["GITLAB_SUBFOLDER"] = self._site.folder
        # glab ignores the scheme in GITLAB_HOST.
        if self._site.scheme == "http" and self._site == programs.token_site("glab"):
            environment["API_PROTOCOL"] = environment["GLAB_API_PROTOCOL"] = "http"
        if ":" in host:
            # The option takes no port.
            return programs.run("glab", host, ["api", *arguments], body, {**environment, "GITLAB_HOST": host})
        return programs.run("glab", host, ["api", "--hostname", host, *arguments], body, environment)

    @cached_property
    def _login_host(self) -> str:
        """The name under which glab holds the login. That has the port, unless the port is in its `api_host`."""
        host, hostname = self.host, self._site.hostname
        if host not in (hostname, programs.token_host("glab")) and self._api_host.partition("/")[0] == host:
            host = hostname
        if programs.would_misdirect_token("glab", host):
            raise self.logged_out_error()
        return host

    @cached_property
    def _api_host(self) -> str:
        return programs.glab_setting(self._site.hostname, "api_host", "--host", self._site.hostname)

    def _login_command(self) -> str:
        return f"{super()._login_command()}/{self._site.folder}".rstrip("/")


def _parse_response(output: bytes) -> Response | None:
    found = re.match(rb"HTTP/\S+ (\d{3})[^\n]*\n(.*?)^\r?\n", output, re.DOTALL | re.MULTILINE)
    if not found:
        return None
    from email.parser import BytesHeaderParser

    headers = {name.lower(): str(value) for name, value in BytesHeaderParser().parsebytes(found[2]).items()}
    return Response(status=int(found[1]), headers=headers, body=output[found.end() :])
