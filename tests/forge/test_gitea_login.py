"""Where Gitea's token comes from and where it may go, seen from small servers that write down each request."""

import base64
import ssl
import subprocess
import threading
from http.server import ThreadingHTTPServer

import pytest

from gitext.checks import variables
from gitext.errors import GitextError
from gitext.forge import gitea_login
from gitext.forge.remote_forge import open_forge
from gitext.forge.site import parse_site
from gitext.project.config.model import Config, ForgeConfig
from tests.forge.mock import Handler


class Listener:
    def __init__(self, tls=None):
        self.requests = []
        self.reply = (200, b"[]", {})
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.forge = self
        if tls:
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def answer(self, request):
        self.requests.append(request)
        return self.reply

    @property
    def logins(self):
        return [request.headers.get("authorization") for request in self.requests]


@pytest.fixture
def listen():
    started = []

    def start(**options):
        started.append(Listener(**options))
        return started[-1]

    yield start
    for listener in started:
        listener.server.shutdown()
        listener.server.server_close()


@pytest.fixture
def ask(plain, project):
    """Asks for a commit's jobs with that remote. Returns the error, if there is one."""

    def ask(url):
        plain.git("config", "remote.origin.url", url)
        project.repo.forget_settings()
        try:
            open_forge(project, Config(forge=ForgeConfig(kind="gitea"))).jobs("e" * 40)
        except GitextError as error:
            return error
        return None

    return ask


def basic(login):
    return f"Basic {base64.b64encode(login.encode()).decode()}"


@pytest.mark.parametrize(
    ("named", "site", "is_sent"),
    [
        ("code.test", "https://code.test", True),
        ("https://Code.test:443/", "https://code.test/git", True),
        ("http://code.test:3000", "http://code.test:3000", True),
        ("127.0.0.1:3000", "http://127.0.0.1:3000", True),
        ("", "https://codeberg.org", False),
        ("code.test", "http://code.test", False),
        ("code.test:3000", "http://code.test:3000", False),
        ("code.test", "https://code.test:8443", False),
        ("code.test", "https://code.test.other.test", False),
        ("code.test/git", "https://code.test/github", False),
        ("127.0.0.1:3000", "http://127.0.0.1:30001", False),
    ],
)
def test_the_token_in_the_environment_is_for_one_site(monkeypatch, named, site, is_sent):
    monkeypatch.setenv("GITEA_HOST", named)
    assert gitea_login.is_token_for(parse_site(site)) == is_sent


def test_each_server_gets_its_own_login_and_a_redirect_gets_none(plain, ask, listen, home, monkeypatch):
    named, stored, stranger = listen(), listen(), listen()
    monkeypatch.setenv("GITEA_HOST", named.url)
    monkeypatch.setenv("GITEA_TOKEN", "exported\n")
    (home / ".git-credentials").write_text(stored.url.replace("//", "//me:stored@") + "\n")
    plain.git("config", "credential.helper", "store")

    for listener in (named, stored, stranger):
        assert ask(f"{listener.url}/git/acme/widgets.git") is None
    assert ask(stored.url.replace("//", "//you:in%20url@") + "/acme/widgets") is None
    plain.git("config", "gitext.ssh.invalid.forgeUrl", stored.url)
    assert ask("git@ssh.invalid:acme/widgets.git") is None

    assert (named.logins, stranger.logins) == (["token exported"], [None])
    assert stored.logins == [basic("me:stored"), basic("you:in url"), basic("me:stored")]
    assert named.requests[0].path == f"/git/api/v1/repos/acme/widgets/statuses/{'e' * 40}"

    named.reply = (307, b"", {"Location": f"{stranger.url}/api/v1/repos/acme/widgets"})
    assert "a redirect" in ask(f"{named.url}/acme/widgets").message
    assert len(stranger.requests) == 1


def test_nobody_is_asked_for_a_login_and_no_error_shows_one(plain, ask, listen, tmp_path, monkeypatch):
    server = listen()
    prompt = tmp_path / "prompt"
    prompt.write_text(f"#!/bin/sh\ntouch {tmp_path}/asked\necho typed\n")
    prompt.chmod(0o755)
    plain.git("config", "core.askPass", prompt)
    monkeypatch.setenv("GITEA_TOKEN", "s3cret")
    server.reply = (401, b"{}", {})

    missing = ask(f"{server.url}/acme/widgets")
    assert (missing.code, server.logins, (tmp_path / "asked").exists()) == ("FORGE_LOGGED_OUT", [None], False)
    assert "unless GITEA_HOST names it" in missing.message
    assert missing.remediation.endswith(f"export GITEA_HOST={server.url} GITEA_TOKEN=TOKEN")

    monkeypatch.setenv("GITEA_HOST", server.url)
    server.reply = (403, b'{"message": "s3cret may not"}', {})
    quoted = ask(f"{server.url}/acme/widgets")
    monkeypatch.setenv("GITEA_TOKEN", "s3cret\nmore")
    broken = ask(f"{server.url}/acme/widgets")
    assert (quoted.code, broken.code) == ("FORGE_REJECTED", "FORGE_LOGGED_OUT")
    assert "s3cret" not in f"{vars(quoted)} {vars(broken)}"


def test_no_pattern_passes_the_token_to_a_check():
    assert variables.allowed({"GITEA_TOKEN": "s3cret", "GITEA_HOST": "a"}, ["GITEA_*"]) == {"GITEA_HOST": "a"}


def test_a_private_authority_is_trusted_once_git_trusts_it(plain, ask, listen, tool, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = ["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-subj", "/CN=a"]
    files = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([tool("openssl"), *request, *files], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    server = listen(tls=tls)

    advice = ask(f"{server.url}/acme/widgets").remediation
    assert not server.requests

    plain.run("sh", "-c", advice.partition("run: ")[2].replace("FILE", str(certificate)))
    assert ask(f"{server.url}/acme/widgets") is None


def test_the_proxy_is_the_one_that_git_uses(plain, ask, listen, monkeypatch):
    exported, configured = listen(), listen()
    monkeypatch.setenv("http_proxy", exported.url)
    assert ask("http://code.invalid/acme/widgets") is None

    plain.git("config", "http.http://code.invalid.proxy", configured.url.replace("http://", "me:p%40ss@"))
    assert ask("http://code.invalid/acme/widgets") is None

    assert [request.headers["host"] for request in exported.requests] == ["code.invalid"]
    assert [request.headers["proxy-authorization"] for request in configured.requests] == [basic("me:p@ss")]
