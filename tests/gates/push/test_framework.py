"""The hooks of `.pre-commit-hooks.yaml`, installed from a git URL by the real pre-commit and prek."""

import json
import os
import shutil
from pathlib import Path

import pytest

from tests.gates.push.pushes import refused, unjudged_commit
from tests.scratch import Checkout

ROOT = Path(__file__).parents[3]
SOURCES = ("gitext", "hooks", "contrib", "man", "pyproject.toml", "README.md", ".pre-commit-hooks.yaml")

# Read on import, before each test's environment is scrubbed: installing needs this machine's way to its packages.
PACKAGE_SETTINGS = {
    "XDG_CONFIG_HOME": os.path.expanduser("~/.config"),
    "PIP_CACHE_DIR": os.path.expanduser("~/.cache/pip"),
    "UV_CACHE_DIR": os.path.expanduser("~/.cache/uv"),
    **{
        name: value
        for name, value in os.environ.items()
        if name.startswith(("PIP_", "UV_", "SSL_", "XDG_CONFIG_")) or name.upper().endswith(("_PROXY", "_CA_BUNDLE"))
    },
    # Compiling every library would take most of the time.
    "PIP_COMPILE": "0",
}


@pytest.fixture
def source(tmp_path):
    """This checkout as it is now, in a repository of its own."""
    source = Checkout.create(tmp_path / "gitext")
    for name in SOURCES:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, source.path / name, symlinks=True, ignore=shutil.ignore_patterns("*.pyc"))
        else:
            shutil.copy(ROOT / name, source.path)
    source.git("add", ".")
    source.git("commit", "-qm", "chore: release")
    return source


@pytest.mark.parametrize("name", ["pre-commit", "prek"])
def test_the_hooks_work_with_no_init_and_no_config(plain, source, tool, tmp_path, name):
    def use(*arguments):
        hooks = [{"id": hook, "args": arguments} for hook in ("gitext-message", "gitext-push")]
        config = {"repos": [{"repo": source.path.as_uri(), "rev": source.tip(), "hooks": hooks}]}
        unjudged_commit(plain, "chore: set the hooks", {".pre-commit-config.yaml": json.dumps(config)})

    def commit(message):
        return plain.run("git", "commit", "--allow-empty", "-m", message, check=False)

    def push_output(*arguments):
        outcome = plain.run("git", "push", *arguments, check=False)
        assert outcome.status != 0
        return outcome.stdout + outcome.stderr

    # prek would otherwise download it.
    tool("uv")
    unjudged_commit(plain, "Old habits")
    remote = plain.publish(tmp_path / "remote")
    use()
    plain.run(tool(name), "install", "--install-hooks", "-t", "commit-msg", "-t", "pre-push", env=PACKAGE_SETTINGS)

    assert "commit message was refused" in commit("Bad words").stderr
    assert commit("style: tidy up").status == 0
    plain.git("push")
    plain.git("commit", "--amend", "--allow-empty", "-m", "style: tidy again")
    assert "would drop commits" in push_output("--force")
    plain.git("reset", "--hard", "origin/main")
    unjudged_commit(plain, "Slipped past")
    assert "refused 1 commit" in push_output("origin", "main:topic")

    use("--preset", "off")
    assert commit("Bad words").status == 0
    plain.git("push")
    assert remote.tip("main") == plain.tip()
    use("--preset", "strict")
    assert commit("style: tidy up").status != 0
    unjudged_commit(plain, "style: tidy up")
    refused(plain)
