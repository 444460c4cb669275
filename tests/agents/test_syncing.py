import json
import re

import click
import pytest

from gitext.cli.program import program
from gitext.project import generated_regions
from gitext.setup.agent_files import wording

OWN_SETTINGS = (
    '{\r\n\t"permissions": {"deny": ["Bash(curl *)"]},\r\n'
    '\t"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}\r\n}'
)
ALL_HOSTS = '[agents]\nhosts = ["claude-code", "codex", "gemini", "cursor", "opencode", "pi"]\n'


def written(checkout):
    names = checkout.git("ls-files", "--cached", "--others").splitlines()
    return {name: (checkout.path / name).read_bytes() for name in names if (checkout.path / name).is_file()}


def test_sync_keeps_the_users_files_and_uninstall_gives_them_back(plain, home):
    repo = plain.commit({".claude/settings.json": OWN_SETTINGS, "AGENTS.md": "\ufeff# Ours\r\nBe kind."}).adopt(
        ALL_HOSTS
    )
    before, at_home = written(repo), sorted(home.rglob("*"))
    assert repo.json("agents", "sync", "--check", check=False).error["code"] == "AGENT_FILES_OUTDATED"

    repo.gitext("agents", "sync")

    settings = json.loads(repo.read(".claude/settings.json"))
    assert settings["permissions"] == {"deny": ["Bash(curl *)"]}
    assert settings["hooks"]["Stop"][0]["hooks"][0]["command"] == "say done"
    assert {".codex/hooks.json", ".cursor/hooks.json", ".pi/extensions/gitext.js"} <= set(written(repo))
    assert [name for name, content in written(repo).items() if str(repo.path.parent).encode() in content] == []
    assert (repo.json("agents", "sync").result["changes"], sorted(home.rglob("*"))) == ([], at_home)
    repo.gitext("agents", "sync", "--check")

    repo.gitext("uninstall")
    assert written(repo) == before


def test_a_host_that_is_dropped_loses_its_files_and_a_broken_one_stops_everything(repo):
    assert repo.json("agents", "sync").result["hosts"] == ["claude-code", "codex"]
    repo.write({".repo/config.toml": '[agents]\nhosts = ["gemini"]', ".gemini/settings.json": '{"a": 1,}'})
    before = written(repo)
    assert repo.json("agents", "sync", check=False).error["fields"] == {"path": ".gemini/settings.json"}
    assert written(repo) == before

    repo.write({".gemini/settings.json": "{}"}).gitext("agents", "sync")
    assert [name for name in written(repo) if name.startswith((".claude", ".codex", "CLAUDE"))] == []


def test_the_committed_hook_works_in_a_new_worktree_and_does_nothing_without_gitext(plain, tmp_path):
    plain.gitext("agents", "sync")
    plain.git("add", "--all")
    plain.git("commit", "-qm", "chore: set up agents")
    command = json.loads(plain.read(".codex/hooks.json"))["hooks"]["PreToolUse"][0]["hooks"][0]["command"]

    def reply(checkout):
        call = {"tool_name": "Bash", "tool_input": {"command": "git push --force origin main"}, "session_id": "a"}
        outcome = checkout.run("sh", "-c", command, stdin=json.dumps({**call, "cwd": str(checkout.path)}))
        return outcome.stdout + outcome.stderr

    assert '"deny"' in reply(plain.worktree("work"))
    assert reply(plain.clone(tmp_path / "teammate")) == ""


def test_cursor_reads_its_hooks_as_they_were_written(plain):
    theirs = {"version": 1, "hooks": {"stop": [], "afterFileEdit": [{"command": "ruff format */src"}]}}
    repo = plain.commit({".cursor/hooks.json": json.dumps(theirs)}).adopt('[agents]\nhosts = ["cursor"]\n')
    repo.gitext("agents", "sync")

    # Cursor takes these for comments wherever they stand.
    text = repo.read(".cursor/hooks.json")
    assert re.findall(r"//.*|/\*[\s\S]*?\*/", text) == []

    hooks = json.loads(text)["hooks"]
    assert hooks["stop"][0]["loop_limit"] is None
    before = hooks["preToolUse"][0]
    tools = ["Shell", "Write", "Delete", "WriteShellStdin", "MCP:DeleteIssue"]
    assert [tool for tool in tools if re.search(before["matcher"], tool)] == tools[:3]

    call = json.dumps({"tool_name": "Shell", "tool_input": {"command": "git push --force origin main"}})
    line = f"{before['command']} <<'CURSOR_HOOK_EOF'\n{call}\nCURSOR_HOOK_EOF"
    assert json.loads(repo.worktree("work").run("sh", "-c", line).stdout)["permission"] == "deny"


@pytest.mark.parametrize("workflow", ["worktree", "pull-request", "main"])
def test_what_agents_are_told_is_short_and_names_real_commands(workflow):
    skills = wording.render_skills(workflow).values()
    descriptions = "".join(skill.split("---")[1] for skill in skills)
    assert len((wording.render_instructions(workflow) + descriptions).encode()) < 4096

    lines = re.findall(r"`git-repo ([^`]+)`", "\n".join([wording.render_instructions(workflow), *skills]))
    assert lines
    for line in lines:
        command, words = program, ["queue", "list"] if line == "queue" else line.split()
        while isinstance(command, click.Group):
            command = command.get_command(click.Context(command), words.pop(0))
            assert command, line
        known = {name for parameter in command.params for name in parameter.opts}
        assert {word for word in words if re.match(r"--?\w", word)} <= known, line


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: re.sub(r".* end -->\n", "", text),
        lambda text: re.sub(r".* begin .*\n", "", text),
        lambda text: text.replace(" -->", "").replace("begin", "BEGIN"),
        lambda text: text + text.partition("Before.\n")[2].partition("After.")[0],
    ],
    ids=["no end", "no begin", "mangled", "twice"],
)
def test_a_damaged_region_is_repaired_and_added_lines_are_kept(damage):
    whole = generated_regions.put("Before.\n", "test", "one\ntwo") + "After.\n"

    repaired = generated_regions.put(damage(whole.replace("one\n", "one\nMine.\n")), "test", "one\ntwo")

    assert repaired.replace("Mine.\n", "").rstrip() == whole.rstrip()
    assert repaired.index("Mine.") > repaired.index(" end -->")
