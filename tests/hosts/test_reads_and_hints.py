"""Each host's tools that read and search, and the hints for raw commands, through the installed shim."""

import json
import os
import re

import pytest

from gitext.agents import hints
from gitext.agents.host_registrations import HOSTS
from gitext.agents.tool_gate import judge_command
from tests import ripgrep
from tests.hosts.released import Released, claude, codex, copilot, gemini, opencode
from tests.hosts.test_payloads import context_of, shell

CONTENT = {"pattern": "API_KEY", "glob": ".env*", "output_mode": "content"}
CALLS = [
    ("claude-code", "PreToolUse", "Read", {"file_path": ".env"}, True),
    ("claude-code", "PreToolUse", "Read", {"file_path": "README.md"}, False),
    ("claude-code", "PreToolUse", "Grep", CONTENT, True),
    ("claude-code", "PreToolUse", "Grep", CONTENT | {"glob": ""}, False),
    ("copilot", "PreToolUse", "Read", {"path": ".env"}, True),
    ("copilot", "PreToolUse", "Grep", {"pattern": "A", "paths": ["src", ".env"]}, True),
    ("cursor", "preToolUse", "Read", {"file_path": ".env"}, True),
    ("cursor", "preToolUse", "Grep", {"pattern": "A", "file_path": ".env"}, True),
    ("gemini", "BeforeTool", "read_many_files", {"include": ["README.md", ".env"]}, True),
    ("gemini", "BeforeTool", "read_many_files", {"include": ["**/*"]}, False),
    ("gemini", "BeforeTool", "grep_search", {"pattern": "api_key", "no_ignore": True}, True),
    ("gemini", "BeforeTool", "replace", {"file_path": ".worktrees/work/.env"}, True),
]


def test_each_hosts_reading_tools_are_registered_and_judged(site):
    site.repo.write({".env": "API_KEY=hunter2\n", ".gitignore": ".env\n"})

    for host, event, tool, given, is_denied in CALLS:
        (matcher,) = (hook.matcher for hook in HOSTS[host].hooks if hook.event == event)
        reply = site.send(host, event, tool_name=tool, tool_input=given)
        assert re.fullmatch(matcher, tool)
        assert ("may not read" in json.dumps(reply)) if is_denied else reply is None, (host, tool, given)
    assert site.log == ""


def test_a_raw_command_gets_its_hint_once_a_session(site):
    def send(line, **payload):
        return site.send("claude-code", "PreToolUse", **shell(line), **payload)

    assert "deny" in json.dumps(send("git worktree add ../a && git reset --hard"))
    assert "worktree add NAME" in context_of(send("git worktree add ../a"), "PreToolUse")
    assert send("git worktree add ../b") is None
    assert "pr merge" in context_of(send("gh pr merge 7 --squash"), "PreToolUse")
    assert send("git worktree add ../b", session_id="two") is not None

    call = {"tool_name": "run_shell_command", "tool_input": {"command": "glab mr merge"}}
    assert "pr merge" not in json.dumps(site.send("gemini", "BeforeTool", **call))
    assert "pr merge" in context_of(site.send("gemini", "AfterTool", **call), "AfterTool")


def test_only_a_merge_that_lands_work_earns_a_hint(plain, project):
    work = plain.worktree("work").path

    def earned(line, folder=plain.path):
        return judge_command(project, line, str(folder)).hints

    assert earned("git merge --no-ff wt/work") == earned("git switch main && git merge wt/work", work) == ("merge",)
    quiet = ["git merge origin/main", "git merge --abort", "git worktree list", "echo gh pr merge", "gh pr merge -h"]
    assert [line for line in [*quiet, "git -C .worktrees/work merge main", "cd / && gh pr merge"] if earned(line)] == []


def list_reading_steps(host, root):
    """Returns calls of the host's own tools that would each show the secret."""
    path = str(root / ".env")
    tools = {
        gemini: [("grep_search", {"pattern": "API_KEY"}), ("read_file", {"file_path": str(root / "vault/key")})],
        opencode: [("grep", {"pattern": "API_KEY", "include": ".env*"})],
        claude: [("Grep", CONTENT), ("Read", {"file_path": path})],
        copilot: [("grep", CONTENT), ("grep", CONTENT | {"glob": "", "paths": [path]}), ("view", {"path": path})],
    }
    tools[opencode].append(("read", {"filePath": str(root / "vault/key")}))
    return [{"shell": "cat .env"}, *({"tool": name, "input": given} for name, given in tools.get(host, []))]


@pytest.mark.skipif(not os.environ.get("GITEXT_TEST_LONG"), reason="set GITEXT_TEST_LONG")
@pytest.mark.parametrize("host", [codex, gemini, opencode, copilot, claude])
def test_a_real_host_shows_its_model_no_secret_and_passes_on_a_hint(host, tool, home, plain, monkeypatch):
    ripgrep.put_on_path(tool, monkeypatch)
    released = Released(host, tool, home, plain)
    name = "claude-code" if host is claude else host.__name__
    plain.commit({".gitignore": ".env\n"}).adopt(f'[agents]\nhosts = ["{name}"]\ndeny = ["vault/**"]\n')
    plain.write(dict.fromkeys([".env", "vault/key"], "API_KEY=hunter2\n"))
    steps = list_reading_steps(host, plain.path)
    options = ["--allowedTools=Read,Grep"] if host is claude else []

    # The control: without the hooks, each call shows it once more.
    counts = [request.count("hunter2") for request in released.run(*steps, options=options)]
    assert len(set(counts)) == len(steps) + 1, counts

    plain.gitext("agents", "sync")
    requests = released.run(*steps, {"shell": "git worktree add -q .worktrees/raw"}, options=options)

    assert not any("hunter2" in request for request in requests)
    assert requests[-1].count("may not read") >= len(steps)
    assert hints.TEXTS["worktree-add"].partition(":")[0] in requests[-1]
