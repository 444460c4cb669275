"""The released gitext fills a repository, today's code is installed over it, and nobody runs `init`."""

import json
import os
import re
import shutil
import signal
import subprocess
import sysconfig
import venv
from pathlib import Path

import pytest

import gitext
from tests.plans import texts
from tests.scratch import Checkout, wait_until
from tests.setup.hooked import assert_in_force, write_hook

RELEASE = "dd43391"
SOURCES = Path(gitext.__file__).parents[1]
CONFIG = """\
[checks.test]
run = "true"
[plans]
signed = true
[verify]
signed_checks = true
[agents]
hosts = ["claude-code"]
"""
# Another tool's hook, in which a landing stands still once main has moved, before it writes its records.
STALLING_HOOK = """\
#!/bin/sh
if grep -q ' refs/heads/main$' && [ "$1" = committed ] && [ -n "$STALL" ]; then
    : >"$STALL"
    while [ -e "$STALL" ]; do sleep 0.1; done
fi
"""
MODULE_NAME = re.compile(rb"\bgitext(?:\.[a-z_]+)+")
# A hook has to start some module, so these two names can never change.
ENTRY_POINTS = {b"gitext.githooks.main", b"gitext.hosts.main"}


class Tool:
    """An environment such as pipx makes, which borrows its libraries from the one that runs the tests."""

    def __init__(self, folder):
        venv.create(folder, symlinks=True)
        self.bin = folder / "bin"
        self.packages = next(folder.glob("lib/python3*/site-packages"))
        (self.packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
        program = f"#!{self.bin / 'python'}\nfrom gitext.cli.main import main\nmain()\n"
        write_hook(self.bin / "git-repo", program)

    def install(self, package):
        shutil.rmtree(self.packages / "gitext", ignore_errors=True)
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(package, self.packages / "gitext", ignore=ignored, copy_function=shutil.copy)


@pytest.fixture
def released(tmp_path, monkeypatch):
    """The release, installed from this repository's history and first on PATH."""
    archive = subprocess.run(["git", "-C", SOURCES, "archive", RELEASE, "gitext", "hooks"], capture_output=True)
    if archive.returncode:
        give_up = pytest.fail if os.environ.get("GITEXT_TEST_REQUIRE_TOOLS") else pytest.skip
        give_up(f"This clone lacks the commit {RELEASE}. Run: git fetch --unshallow")
    (tmp_path / "release").mkdir()
    subprocess.run(["tar", "-x", "-C", tmp_path / "release"], input=archive.stdout, check=True)
    installed = Tool(tmp_path / "tool")
    installed.install(tmp_path / "release/gitext")
    monkeypatch.setenv("PATH", str(installed.bin), prepend=os.pathsep)
    return installed


def kill_once_stalled(checkout, flag, *command):
    """Starts a command that creates `flag` and then waits, and kills it there. A git that outlives it may then end."""
    running = checkout.start(*command, env={"STALL": str(flag)})
    wait_until(lambda: flag.exists() or running.process.poll() is not None)
    assert flag.exists(), running.wait(check=False)
    os.killpg(running.process.pid, signal.SIGKILL)
    flag.unlink()
    running.wait(check=False)


def adopt_with_a_signing_key(checkout, key):
    checkout.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
    checkout.git("config", "gitext.signingKey", key)
    checkout.commit({".repo/allowed_signers": f"tester@example.com {key.with_suffix('.pub').read_text()}"})
    checkout.adopt(CONFIG).gitext("agents", "sync")
    checkout.gitext("env", "init")
    checkout.gitext("env", "set", "TOKEN", "--scope", "local", stdin="kept under seal")
    checkout.git("add", ".")
    checkout.unguarded("commit", "-q", "-m", "chore: add agent hooks and sealed values")


def ask_agent_hook(checkout, command):
    """Runs the hook that Claude Code's settings name for a shell command, and returns its decision."""
    settings = json.loads(checkout.read(".claude/settings.json"))
    hook = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    call = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}}
    payload = json.dumps({"session_id": "one", "cwd": str(checkout.path), **call})
    answer = checkout.run("sh", "-c", hook, stdin=payload, env={"CLAUDE_PROJECT_DIR": str(checkout.path)}).stdout
    return json.loads(answer)["hookSpecificOutput"]["permissionDecision"] if answer else None


def read_stored_things(checkout, plan):
    commands = [("plan", "show", plan), ("lessons", "show", "close-files"), ("env", "get", "TOKEN", "--reveal")]
    return [checkout.gitext(*command).stdout for command in commands]


def modules_named_in(root, *, ignore_cache_before):
    """Finds module names in gitext's files. What the release left in the cache is never read again."""
    state = [path for path in root.rglob("*") if path.is_file() and "gitext" in str(path.relative_to(root))]
    read = [path for path in state if "cache" not in path.parts or path.stat().st_mtime_ns >= ignore_cache_before]
    assert read
    return {name for path in read for name in MODULE_NAME.findall(path.read_bytes())}


def test_everything_that_the_release_stored_opens_whole_and_its_hooks_stay_in_force(released, plain, tmp_path, tool):
    tool("ssh-keygen")
    repo, state = plain, plain.path / ".git/gitext"
    write_hook(repo.path / ".git/hooks/reference-transaction", STALLING_HOOK)
    adopt_with_a_signing_key(repo, tmp_path / "key")
    server = repo.publish(tmp_path / "server.git")
    server.gitext("init", "--server")
    start = repo.tip()
    plan = texts.save(repo, texts.fast())
    repo.gitext("plan", "approve", plan)
    lesson = ["--title", "Close each file", "--paths", "src/**", "--mistake", "It leaked.", "--fix", "Use with."]
    repo.gitext("lessons", "add", "close-files", *lesson)
    repo.worktree("landed").commit({"landed.txt": "one"}, "feat: land under the release").finish()
    repo.worktree("trashed").write({"draft.txt": "never committed"})
    repo.gitext("worktree", "remove", "trashed", "--force")
    waiting = repo.worktree("waiting", "--plan", plan)
    stored = read_stored_things(repo, plan)
    lifting = 'git commit -q --allow-empty -m "chore: commit under an override" && : >"$STALL" && exec sleep 60'
    override = ["git-repo", "override", "--reason", "A hot fix", "--", "sh", "-c", lifting]
    interrupted = repo.worktree("interrupted").commit({"interrupted.txt": "two"}, "feat: land across the upgrade")
    kill_once_stalled(repo, tmp_path / "overriding", *override)
    overridden = repo.tip()
    kill_once_stalled(interrupted, tmp_path / "landing", "git-repo", "worktree", "finish")
    assert repo.notes("overrides", overridden) == repo.notes("landings", "main") == []
    assert b"gitext.install.stamp" in (state / "shims/installed").read_bytes()

    released.install(SOURCES / "gitext")
    upgraded_at = (released.packages / "gitext/__init__.py").stat().st_mtime_ns

    # The hooks are still those that the release wrote, as no command has run yet.
    refused = waiting.run("git", "commit", "--allow-empty", "-m", "Bad message", check=False)
    assert "error: The commit message" in refused.stderr
    assert ask_agent_hook(repo, "git reset --hard") == "deny"
    assert ask_agent_hook(repo, "ls") is None
    waiting.write({"src/new.py": "pass\n"}).git("add", ".")
    assert "Close each file" in waiting.run("git", "commit", "-m", "feat: carry out the plan").stderr
    waiting.unguarded("push", "-q", "origin", "HEAD:refs/heads/good")
    assert server.tip("good") == waiting.tip()
    with pytest.raises(AssertionError, match="pre-receive hook declined"):
        waiting.unguarded("push", "--force", "origin", f"{start}~:refs/heads/main")

    interrupted.finish()
    assert repo.read("interrupted.txt") == "two"
    assert repo.subjects().count("feat: land across the upgrade") == 1
    assert repo.git("status", "--porcelain") == ""
    assert [record["kind"] for record in repo.notes("landings", "main")] == ["landing"]
    assert_in_force(repo)

    repo.gitext("override", "--reason", "Another", "--", "true")
    (record,) = [record for record in repo.notes("overrides", overridden) if record["reason"] == "A hot fix"]
    assert (record["gate"], record["actor"]) == ("default-branch", "tester@example.com")

    assert read_stored_things(repo, plan) == stored
    assert "kept under seal" in stored[2]
    assert Checkout(repo.gitext("worktree", "restore", "trashed").stdout.strip()).read("draft.txt") == "never committed"
    repo.gitext("verify", f"{start}..{overridden}~")

    # Only the approval that the release signed lets the plan's worktree land.
    waiting.gitext("plan", "tick", plan, "1", "2")
    waiting.finish()
    assert [listed["status"] for listed in repo.json("plan", "list").result["plans"]] == ["done"]

    for git_dir in (repo.path / ".git", server.path):
        assert modules_named_in(git_dir, ignore_cache_before=upgraded_at) <= ENTRY_POINTS
