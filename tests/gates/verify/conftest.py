import subprocess

import pytest

from tests.scratch import Checkout


@pytest.fixture
def key(tmp_path, tool):
    """Makes a person's key. Gives their line of the allowed-signers file, and the environment that acts as them."""

    def make(name, options=""):
        path = tmp_path / f"{name}.key"
        subprocess.run([tool("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", path], check=True)
        line = f"{name}@example.com {options} {path.with_suffix('.key.pub').read_text()}"
        return line, {"GITEXT_SIGNING_KEY": str(path), "GIT_AUTHOR_EMAIL": f"{name}@example.com"}

    return make


@pytest.fixture
def ci_clone(tmp_path_factory):
    """Checks a commit out as CI does: detached, at depth 1, with no branch, no identity and nowhere to push."""

    def make(remote, commit):
        clone = Checkout.create(tmp_path_factory.mktemp("ci"))
        clone.git("remote", "add", "origin", remote.path.as_uri())
        for name, value in {"remote.origin.pushurl": "/dev/null", "user.name": "", "user.email": ""}.items():
            clone.git("config", name, value)
        clone.git("fetch", "-q", "--depth=1", "origin", commit)
        clone.git("checkout", "-q", "--detach", commit)
        return clone

    return make
