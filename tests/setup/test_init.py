"""`init` and `uninstall`."""

import tomllib

import pytest

from gitext.project.cache import Cache
from gitext.project.config.loading import load
from gitext.setup.starter_config import propose_commands, render_config
from tests.scratch import Checkout


def git_files(repo):
    names = ("config", "info/exclude", "hooks*/*")
    return {path: path.read_bytes() for name in names for path in (repo.path / ".git").glob(name)}


def test_a_project_adopts_gitext_and_leaves_it_without_a_trace_but_its_records(plain):
    plain.write({".git/hooks/commit-msg": "#!/bin/sh\n", "go.mod": "module example\n"})
    before = git_files(plain)

    assert "go test" in plain.json("init", "--dry-run").result["new_config"]
    assert git_files(plain) == before
    assert not (plain.path / ".repo").exists()

    plain.gitext("init", "--workflow", "pull-request")
    config = plain.read(".repo/config.toml") + "# Ours.\n"
    assert tomllib.loads(config)["workflow"] == "pull-request"
    plain.write({".repo/config.toml": config, ".worktrees/one/file": ""})
    assert "left as it is" in plain.gitext("init", "--workflow", "main").stderr
    assert plain.read(".repo/config.toml") == config
    assert ".worktrees" not in plain.git("status", "--short")

    plain.commit({".repo/config.toml": config}, "chore: adopt gitext")
    plain.git("notes", "--ref=repo/ci", "add", "-m", '{"status":"success"}')
    plain.gitext("uninstall", "--dry-run")
    assert plain.run("git", "commit", "--allow-empty", "-m", "feat: on main", check=False).status != 0

    plain.gitext("uninstall")
    plain.git("commit", "--allow-empty", "-m", "anything goes")
    assert git_files(plain) == before
    assert plain.notes("ci", "HEAD~") == [{"status": "success"}]


def test_an_unusual_default_branch_goes_into_the_new_config(tmp_path):
    repo = Checkout.create(tmp_path / "new", branch="trunk")

    repo.gitext("init")

    assert tomllib.loads(repo.read(".repo/config.toml"))["default_branch"] == "trunk"


@pytest.mark.parametrize(
    ("files", "setup", "checks"),
    [
        ({}, None, {}),
        ({"pytest.ini": "", "ruff.toml": ""}, None, {"test": "pytest -q", "lint": "ruff check"}),
        (
            {"uv.lock": "", "pyproject.toml": '[project.optional-dependencies]\r\ndev = ["pytest"]\r\n'},
            "uv sync --extra dev",
            {"test": "uv run pytest -q"},
        ),
        (
            {"pnpm-lock.yaml": "", "package.json": '\ufeff{"scripts": {"test": "vitest run"}}', "Cargo.toml": ""},
            "pnpm install --frozen-lockfile",
            {"test": "pnpm run test", "rust-test": "cargo test"},
        ),
        ({"package-lock.json": "", "package.json": '{"scripts": {"test": "echo no test specified"}}'}, "npm ci", {}),
        ({"package.json": "{broken"}, None, {}),
        ({"go.mod": "", "Makefile": "test:\n"}, None, {"test": "go test ./...", "lint": "go vet ./..."}),
        ({"Makefile": "lint := x\ncheck: all\n"}, None, {"test": "make check"}),
        ({".pre-commit-config.yaml": ""}, None, {"pre-commit": "pre-commit run --all-files"}),
    ],
)
def test_the_first_config_proposes_what_the_project_uses(tmp_path, files, setup, checks):
    Checkout(tmp_path).write(files)

    proposal = propose_commands(str(tmp_path))
    text = render_config("worktree", "main", proposal)

    config = load(text.encode(), "the proposal", Cache(str(tmp_path / "cache")))
    assert config.worktree.setup == setup
    assert proposal.checks == checks
    extended = {name: (commands.run, commands.retest) for name, commands in proposal.retests.items()}
    written = {name: (check.run, check.retest) for name, check in config.checks.items()}
    assert written == {name: (run, None) for name, run in checks.items()} | extended
