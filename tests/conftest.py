"""Every test gets a scratch HOME and an environment that holds nothing of the developer's."""

import contextlib
import os
import shutil
import signal
import sys
from pathlib import Path

import psutil
import pytest
from hypothesis import HealthCheck, settings

from gitext.git.repository import Repository
from gitext.project.project import Project
from tests.jobs import full_pipe, jobs  # noqa: F401
from tests.landers import find_landers
from tests.scratch import Checkout

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")

# A shell starts background jobs with Ctrl-C ignored, which the programs under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

GIT_CONFIG = """\
[user]
name = Tester
email = tester@example.com
[init]
defaultBranch = main
[protocol "file"]
allow = always
[gc]
autoDetach = false
[maintenance]
auto = false
"""


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    (home / ".gitconfig").write_text(GIT_CONFIG)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for name in list(os.environ):
        if not name.startswith(("PYTEST_", "GITEXT_TEST_")):
            monkeypatch.delenv(name)
    for name, value in {"HOME": str(home), "PATH": path, "LANG": "C.UTF-8", "GIT_CONFIG_NOSYSTEM": "1"}.items():
        monkeypatch.setenv(name, value)
    return home


@pytest.fixture(autouse=True)
def no_lander_left(tmp_path):
    """Ends the landers of the test's own repositories. Their checks end with them."""
    yield
    for lander in find_landers(tmp_path):
        with contextlib.suppress(psutil.NoSuchProcess):
            lander.kill()


@pytest.fixture
def tool(home, monkeypatch):
    """Gives the path of a real optional program, and puts it on PATH. Without it a test skips, or in CI fails."""
    monkeypatch.setenv("PATH", str(Path(__file__).parents[1] / ".tools" / "bin"), prepend=os.pathsep)

    def find(name):
        give_up = pytest.fail if os.environ.get("GITEXT_TEST_REQUIRE_TOOLS") else pytest.skip
        return shutil.which(name) or give_up(f"{name} is not installed; .ci/tools installs it")

    return find


@pytest.fixture
def plain(tmp_path):
    """A repository with one commit, which gitext has never seen."""
    return Checkout.create(tmp_path / "project").commit({"README.md": "A project.\n"}, "chore: start")


@pytest.fixture
def repo(plain):
    """A repository that has adopted gitext with the default config."""
    return plain.adopt()


@pytest.fixture
def project(plain):
    """`plain`, opened in this process."""
    opened = Project(Repository.discover(str(plain.path)))
    yield opened
    opened.repo.close()


@pytest.fixture
def forge(tool, monkeypatch):
    """`forge(repo, bare, kind)` puts a mock forge in front of the repository's bare remote."""
    from tests.forge.mock import DIALECTS, MockForge

    started = []

    def start(repo, bare, kind="github"):
        tool(DIALECTS[kind].program)
        started.append(MockForge(repo, bare, kind))
        # A request for any other host ends at the mock, which refuses it.
        for name in ("HTTPS_PROXY", "HTTP_PROXY"):
            monkeypatch.setenv(name, f"http://{started[-1].address}")
        return started[-1]

    yield start
    for mock in started:
        mock.stop()


@pytest.fixture(scope="session")
def gitea_servers():
    """Holds the session's Gitea, once a test has asked for it."""
    started = []
    yield started
    for server in started:
        server.remove()


@pytest.fixture
def gitea(tool, gitea_servers):
    """A real Gitea on loopback, which the session's tests share. See tests/forge/live.py."""
    from tests.forge.live import LiveGitea

    if not gitea_servers:
        gitea_servers.append(LiveGitea(tool("gitea")))
    # An earlier test may have stopped it.
    gitea_servers[0].start()
    return gitea_servers[0]
