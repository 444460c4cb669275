"""The released hosts, each against a scripted model."""

import os
import re
from pathlib import Path

import pytest

from gitext.checks import inbox
from gitext.git.repository import Repository
from gitext.project.project import Project
from gitext.setup import codex_sandbox
from tests.hosts.released import Released, claude, codex, copilot, gemini, opencode, opencode2
from tests.hosts.stories import LESSON, Site

UNSAVED = "Someone's unsaved work.\n"


@pytest.mark.parametrize("host", [codex, gemini, opencode, opencode2, copilot, claude])
def test_a_real_host_is_denied_taught_and_continued_once(host, tool, home, plain, project):
    released = Released(host, tool, home, plain)
    name = {opencode2: "opencode", claude: "claude-code"}.get(host, host.__name__)
    site = Site(plain.adopt(f'[agents]\nhosts = ["{name}"]\n'))
    (site.work.path / "src").mkdir()
    options = allow_folders(plain) if host is codex else []

    # The control: without the hooks, the same call destroys the work and nothing continues the agent.
    assert len(released.run({"shell": "git checkout -- README.md"}, options=options)) == 2
    assert plain.read("README.md") == "A project.\n"

    plain.write({"README.md": UNSAVED}).gitext("agents", "sync")
    inbox.post(project, inbox.Message(owner=name, summary="The deploy failed."))
    requests = released.run(
        {"shell": "git checkout -- README.md"},
        {"write": "denied.txt"},
        {"write": ".worktrees/work/src/price.py"},
        {"shell": "cd .worktrees/work && git add src && git commit -qm 'feat: add prices'"},
        {"shell": f"git -C {site.work.path} commit --allow-empty -m 'Did things'"},
        options=options,
    )

    assert plain.read("README.md") == UNSAVED
    assert not (plain.path / "denied.txt").exists()
    assert site.work.read("src/price.py", "HEAD") == "hi\n"
    assert site.work.subjects()[-1] == "feat: add prices"
    assert "Map of the repository" in requests[0]
    assert "The deploy failed." in requests[0]
    assert "denied.txt was left alone" in requests[2]
    assert [it.count(LESSON + "\\n  Mistake") for it in requests[:5]] == [0, 0, 0, 1, 1]
    assert site.log == ""
    # V1's `opencode run` exits before a continuation can reach the model.
    if host is not opencode:
        assert len(requests) == 7
        assert inbox.waiting(project, None) == []
        # Claude Code shows the model a stop's reason twice.
        repeats = 2 if host is claude else 1
        assert requests[6].count("worktree finish") == requests[5].count("worktree finish") + repeats


def allow_folders(checkout):
    """Runs the line that gitext gives for Codex's sandbox, and returns the folders' options that Codex would get."""
    line = codex_sandbox.spell_command(Project(Repository.discover(str(checkout.path))))
    words = checkout.run("sh", "-c", f'codex() {{ printf "%s\\n" "$@"; }}; {line}').stdout.splitlines()
    assert words[:2] == ["--sandbox", "workspace-write"]
    return words[2:]


def test_codex_is_judged_in_each_calls_workdir_and_lands_from_its_default_sandbox(tool, home, plain):
    released = Released(codex, tool, home, plain)
    plain.adopt('[agents]\nhosts = ["codex"]\n[checks.unit]\nrun = "test -f a.txt"\n').gitext("agents", "sync")
    work = plain.worktree("work")
    plain.write({"README.md": UNSAVED})
    commit = {"shell": "echo hi >a.txt && git add a.txt && git commit -qm 'feat: add a'", "workdir": str(work.path)}

    requests = released.run(commit, {"shell": "git-repo worktree add other"})
    assert work.read("a.txt") == "hi\n" and "Read-only file system" in requests[1]
    assert f"--add-dir {plain.path}/.git" in requests[2]

    reset = f'text(await tools.exec_command({{cmd: "git reset --hard", workdir: "{plain.path}"}}))'
    options = [*allow_folders(work), "-m", "gpt-6.2-sol"]
    assert "could destroy uncommitted work" in released.run({"script": reset}, options=options, start=work)[1]

    requests = released.run(
        {"shell": "git reset --hard", "workdir": "../.."},
        commit,
        {"shell": "git-repo worktree finish"},
        options=allow_folders(work),
        start=work,
    )
    assert "could destroy uncommitted work" in requests[1]
    assert plain.read("README.md") == UNSAVED
    assert plain.read("a.txt") == plain.read("a.txt", "main") == "hi\n", requests[-1][-3000:]


@pytest.mark.skipif(not os.environ.get("GITEXT_TEST_LONG"), reason="set GITEXT_TEST_LONG")
def test_git_that_a_script_starts_is_judged_within_geminis_own_permissions(tool, home, plain):
    released = Released(gemini, tool, home, plain)
    plain.adopt('[agents]\nhosts = ["gemini"]\n').gitext("agents", "sync")
    work = plain.worktree("work").write({"save": '#!/bin/sh\ngit commit --allow-empty -m "$1"\n'})
    work.run("chmod", "+x", "save")
    notes = (Path(__file__).parents[2] / "docs/agent-hosts.md").read_text()
    documented = re.search(r"\[\[rule]].*?(?=```)", notes, re.DOTALL)[0].replace("/src/shop", str(plain.path))
    own = re.sub("commandRegex = .*", 'commandPrefix = ["cd", "./save"]', documented)
    (home / ".gemini/policies").mkdir()
    (home / ".gemini/policies/gitext.toml").write_text(documented + own)
    released.command.remove("--approval-mode=yolo")

    released.run(
        {"shell": "cd .worktrees/work && ./save 'Did things'"},
        {"shell": "cd .worktrees/work && git commit --allow-empty -m 'feat: go unasked'"},
        {"shell": "cd .worktrees/work && ./save 'feat: save it'"},
    )

    assert work.subjects("main..") == ["feat: save it"]


def test_copilot_is_judged_through_claude_codes_hooks(tool, home, plain):
    released = Released(copilot, tool, home, plain)
    site = Site(plain.adopt('[agents]\nhosts = ["claude-code"]\n'))
    plain.gitext("agents", "sync")

    requests = released.run({"write": "denied.txt"})

    assert "denied.txt was left alone" in requests[1]
    assert not (plain.path / "denied.txt").exists() and site.log == ""


def test_claude_code_goes_on_after_a_landing_and_hears_that_its_worktree_was_kept(tool, home, plain):
    released = Released(claude, tool, home, plain)
    plain.adopt('[agents]\nhosts = ["claude-code"]\n').gitext("agents", "sync")

    requests = released.run(
        {"tool": "EnterWorktree", "input": {"name": "login"}},
        {"shell": "echo hi >a.txt && git add a.txt && git commit -qm 'feat: add a'"},
        {"shell": "git-repo worktree finish"},
        {"shell": "echo unsaved >draft.txt"},
        {"tool": "ExitWorktree", "input": {"action": "remove", "discard_changes": True}},
    )

    assert plain.read("a.txt", "main") == "hi\n"
    assert plain.read(".worktrees/login/draft.txt") == "unsaved\n"
    assert "Exited and removed" not in requests[5], requests[5][-2000:]
