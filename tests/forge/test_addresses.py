"""From a remote's URL to the forge's site and the project's path."""

import shutil

import pytest

from gitext.errors import GitextError
from gitext.forge.address import find_address
from gitext.forge.model import Head
from gitext.forge.remote_forge import open_forge
from gitext.project.config.model import Config, ForgeConfig

ELSEWHERE = {"gitext.ssh.code.test.forgeUrl": "https://gitea.code.test:8443/git/"}
BELOW = {"gitext.gitlab.test.forgeUrl": "https://gitlab.test/lab"}
IN_ACTIONS = {"GITEA_ACTIONS": "true", "GITHUB_SERVER_URL": "https://code.test"}
ADDRESSES = [
    ("https://code.test/a/b", None, IN_ACTIONS, "gitea https://code.test a/b"),
    ("git@codeberg.org:a/b.git", "github", {}, "gitea https://codeberg.org a/b"),
    ("https://me:secret@forgejo.test:443/a/b.git", None, {}, "gitea https://forgejo.test a/b"),
    ("http://code.test:3000/tools/git/a/b.git", "gitea", {}, "gitea http://code.test:3000/tools/git a/b"),
    ("https://code.test/git/a/b", None, {"GITEA_HOST": "code.test/git"}, "gitea https://code.test/git a/b"),
    ("ssh://git@code.test:2222/a/b.git", "gitea", {}, "gitea https://code.test a/b"),
    ("git@code.test:a/b", None, {"GITEA_HOST": "http://code.test:3000/git"}, "gitea http://code.test:3000/git a/b"),
    ("git@code.test:a/b", "gitea", {"GITEA_HOST": "other.test"}, "gitea https://code.test a/b"),
    ("git@ssh.code.test:a/b", None, ELSEWHERE, "gitea https://gitea.code.test:8443/git a/b"),
    ("https://ssh.code.test/a/b", "gitea", ELSEWHERE, "gitea https://ssh.code.test a/b"),
    ("https://gitlab.test:8443/a/b/c.git", None, {}, "gitlab https://gitlab.test:8443 a/b/c"),
    ("https://gitlab.test/lab/a/b.git", None, BELOW, "gitlab https://gitlab.test/lab a/b"),
    ("https://gitlab.test/label/a/b.git", None, BELOW, "gitlab https://gitlab.test label/a/b"),
    ("git@gitlab.test:lab/a/b.git", None, BELOW, "gitlab https://gitlab.test/lab lab/a/b"),
    ("https://c.test:81/x/a/b", None, {"CI_SERVER_URL": "https://c.test:81/x"}, "gitlab https://c.test:81/x a/b"),
    ("https://code.test:port/a/b", "gitea", {}, None),
    ("ftp://code.test/a/b", "gitea", {}, None),
]


def test_ports_sub_paths_and_ssh_remotes_lead_to_the_site(plain, project, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: None)  # The developer's ssh config stays out of this.
    for url, kind, named, expected in ADDRESSES:
        settings = {key: value for key, value in named.items() if "." in key}
        for key, value in {"remote.origin.url": url, **settings}.items():
            plain.git("config", key, value)
        project.repo.forget_settings()
        with monkeypatch.context() as scope:
            for name in named.keys() - settings.keys():
                scope.setenv(name, named[name])
            found = find_address(project.repo, "origin", kind)
        assert (found and f"{found.kind} {found.site.url} {found.path}") == expected, url
        for key in settings:
            plain.git("config", "--unset", key)


def test_a_forge_url_that_is_none_is_named(plain, project):
    plain.git("remote", "add", "origin", "https://code.test/a/b")
    plain.git("config", "gitext.code.test.forgeUrl", "ssh://code.test")
    with pytest.raises(GitextError, match="must be the web address"):
        find_address(project.repo, "origin", "gitea")


@pytest.mark.parametrize("login", ["host and port", "api_host", "environment"])
def test_glab_reaches_a_gitlab_with_a_port_and_a_sub_path(plain, project, forge, tmp_path, home, monkeypatch, login):
    mock = forge(plain, plain.publish(tmp_path / "remote.git"), "gitlab")
    mock.before_answer = lambda request: (200, [], {})
    # The mock is the proxy, so it gets the request whichever port that is for.
    site = "http://gitlab.test:8080/lab"
    plain.git("config", "remote.origin.url", f"{site}/acme/widgets.git")
    hosts = {
        "host and port": "  gitlab.test:8080:\n    subfolder: lab\n",
        "api_host": "  gitlab.test:\n    api_host: gitlab.test:8080/lab\n",
        "environment": "  other.test:\n",
    }[login]
    (home / ".config/glab-cli/config.yml").write_text(f"hosts:\n{hosts}    api_protocol: http\n    token: stored\n")
    monkeypatch.setenv("GITLAB_TOKEN", "exported")
    if login == "environment":
        monkeypatch.setenv("GITLAB_HOST", site)
    else:
        monkeypatch.setenv("GITLAB_HOST", "gitlab.test:9090")
        plain.git("config", "gitext.gitlab.test.forgeUrl", site)

    assert open_forge(project, Config(forge=ForgeConfig(kind="gitlab"))).pull_requests(Head(branch="main")) == []

    (request,) = mock.requests
    assert request.headers["host"] == "gitlab.test:8080"
    assert request.path == "/lab/api/v4/projects/acme%2Fwidgets/merge_requests"
    assert request.headers["private-token"] == ("exported" if login == "environment" else "stored")
