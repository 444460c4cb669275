"""Carries requests to a Gitea over HTTP, with the proxy and the certificates that git uses for it."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import unquote

import gitext
from gitext.errors import EnvironmentFailure
from gitext.forge import gitea_login
from gitext.forge.programs import Unreachable
from gitext.forge.site import Site
from gitext.forge.transport import Response, Transport
from gitext.git import http_settings
from gitext.git.repository import Repository

if TYPE_CHECKING:
    from urllib3 import PoolManager

_CONNECT_SECONDS = 15
_READ_SECONDS = 60


class GiteaTransport(Transport):
    page_size = {"limit": 50}

    def __init__(self, repo: Repository, site: Site, clone_url: str) -> None:
        self.host = site.host
        self.site = site
        self._repo = repo
        self._clone_url = clone_url

    def request(self, method: str, target: str, headers: Mapping[str, str], body: bytes = b"") -> Response:
        import urllib3

        sent = {"Accept": "application/json", "User-Agent": f"gitext/{gitext.__version__}", **headers}
        if self._login:
            sent["Authorization"] = self._login.authorization
        try:
            # No redirect is followed, so the login reaches this site alone.
            answer = self._connections.request(
                method,
                f"{self.site.url}/api/v1/{target}",
                body=body or None,
                headers=sent,
                redirect=False,
                retries=False,
                timeout=urllib3.Timeout(connect=_CONNECT_SECONDS, read=_READ_SECONDS),
            )
        except urllib3.exceptions.SSLError as error:
            raise EnvironmentFailure(
                "FORGE_UNREACHABLE",
                f"No trusted connection to {self.host} could be made: {error}",
                remediation=f"If it has an authority of its own, run: git config http.{self.site.url}.sslCAInfo FILE",
                fields={"host": self.host},
            ) from None
        except urllib3.exceptions.HTTPError as error:
            raise Unreachable(self.host, f"{error.__cause__ or error}"[:300]) from None
        if answer.get_redirect_location():
            raise EnvironmentFailure(
                "FORGE_REJECTED",
                f"{self.host} answered {answer.status}, a redirect, which gitext does not follow with a login.",
                remediation="If the project has moved, run: git remote set-url REMOTE NEW-URL",
                fields={"host": self.host, "status": answer.status},
            )
        received = {name.lower(): value for name, value in answer.headers.items()}
        # An error's text is shown to the user, and a server may quote the token that it refuses.
        content = self._login.redact(answer.data) if self._login and answer.status >= 400 else answer.data
        return Response(status=answer.status, headers=received, body=content)

    def logged_out_error(self) -> EnvironmentFailure:
        if self._login:
            message = f"{self.host} does not accept the login from {self._login.source}; it may have been revoked."
        else:
            message = gitea_login.explain_missing_login(self.site)
        advice = gitea_login.advise_login(self.site)
        return EnvironmentFailure("FORGE_LOGGED_OUT", message, remediation=advice, fields={"host": self.host})

    def access_advice(self) -> str:
        if self._login:
            cause = f"The login from {self._login.source} may lack the rights."
        else:
            cause = gitea_login.explain_missing_login(self.site)
        return f"{cause} {gitea_login.advise_login(self.site)}"

    @cached_property
    def _login(self) -> gitea_login.Login | None:
        return gitea_login.find_login(self._repo, self.site, self._clone_url)

    @cached_property
    def _connections(self) -> PoolManager:
        import urllib3

        authorities = http_settings.certificate_file(self._repo, self.site.url)
        proxy = self._find_proxy()
        if not proxy:
            return urllib3.PoolManager(ca_certs=authorities)
        try:
            address = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
            login = urllib3.make_headers(proxy_basic_auth=address.auth and unquote(address.auth))
            return urllib3.ProxyManager(address.url, proxy_headers=login, ca_certs=authorities)
        except ValueError:
            # The library's message would quote the proxy's password.
            raise EnvironmentFailure(
                "FORGE_UNREACHABLE",
                f"The proxy for {self.host} is not an http:// or https:// address.",
                remediation=f"To go without it, run: git config http.{self.site.url}.proxy ''",
                fields={"host": self.host},
            ) from None

    def _find_proxy(self) -> str | None:
        import urllib.request

        if self.site.is_loopback or urllib.request.proxy_bypass(self.host):
            return None
        configured = http_settings.proxy(self._repo, self.site.url)
        proxies = urllib.request.getproxies()
        return proxies.get(self.site.scheme, proxies.get("all")) if configured is None else configured
