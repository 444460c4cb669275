import json
import os
import re
import shutil

import pytest

from gitext.agents.host_registrations import HOSTS
from gitext.setup import seals
from gitext.setup.agent_files import settings
from tests.scratch import Checkout

EVERY_HOST = f"[agents]\nhosts = {json.dumps(list(HOSTS))}\n"
THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "./lint"}]}


def contents(repo):
    paths = (path for path in repo.path.rglob("*") if ".git" not in path.parts)
    return {str(path.relative_to(repo.path)): path.is_file() and path.read_bytes() for path in paths}


def registered(repo, name, event):
    return json.loads(repo.read(name))["hooks"][event][-1]["hooks"][0]["command"]


def test_every_host_is_set_up_followed_and_taken_back(plain):
    plain.commit(
        {
            "AGENTS.md": "\ufeff# Ours\r\n",
            ".claude/settings.json": '{\n\t"permissions": {"allow": ["Bash(ls)", "é"]}\n}',
            ".gemini/settings.json": json.dumps({"hooks": {"enabled": True, "BeforeTool": [THEIRS]}}, indent=4),
            ".agents/skills/gitext-ours/SKILL.md": "Ours.\n",
        }
    ).adopt(EVERY_HOST)
    before = contents(plain)
    assert plain.json("agents", "sync", "--check", check=False).error["code"] == "AGENT_FILES_OUTDATED"
    assert plain.json("agents", "sync", "--dry-run").result["changes"]
    assert contents(plain) == before

    plain.gitext("agents", "sync")

    assert plain.json("agents", "sync").result["changes"] == []
    assert not any(os.fsencode(plain.path) in content for content in contents(plain).values() if content)
    assert json.loads(plain.read(".gemini/settings.json"))["hooks"]["BeforeTool"][1]["hooks"][0]["timeout"] == 10_000
    assert json.loads(plain.read(".cursor/hooks.json"))["version"] == 1
    assert "WorktreeCreate" not in plain.read(".claude/settings.json")
    assert "settings.local" not in plain.git("status", "--short", "--untracked-files=all")

    plain.write({".repo/config.toml": 'workflow = "pull-request"\n[agents]\nhosts = ["codex"]\n'})
    assert "Agent files are out of date" in plain.gitext("doctor", check=False).stderr
    assert "The agent files are current" in plain.gitext("doctor", "--fix").stdout
    assert "pull request" in plain.read("AGENTS.md")
    assert "lands it" not in plain.read("AGENTS.md")
    assert not {".cursor", ".pi", "GEMINI.md", ".claude/skills"} & contents(plain).keys()

    plain.write({".repo/config.toml": EVERY_HOST}).gitext("agents", "sync")
    plain.gitext("uninstall")
    assert contents(plain) == before
    assert "settings.local" not in plain.read(".git/info/exclude")


def test_hosts_follow_the_signs_and_an_edited_skill_stays(plain):
    plain.write({"GEMINI.md": "@AGENTS.md\n", ".claude/settings.local.json": "{}"})
    assert plain.json("agents", "sync").result["hosts"] == ["gemini"]
    assert plain.read("GEMINI.md") == "@AGENTS.md\n"
    edited, converted = (f".agents/skills/gitext-{name}/SKILL.md" for name in ("finish", "write-plan"))
    plain.write({edited: plain.read(edited) + "Mine.\n", converted: plain.read(converted).replace("\n", "\r\n")})

    assert edited in plain.gitext("agents", "sync", "--check").stderr
    plain.gitext("uninstall")

    assert plain.read(edited).endswith("Mine.\n")
    assert not (plain.path / converted).exists()


@pytest.mark.parametrize(
    "text", ['{"a": 1,}', "// why\n{}", "[]", '{"hooks": []}', '{"hooks": {"Stop": {}}}', "{}".encode("utf-16")]
)
def test_unusable_settings_are_refused_by_name_with_nothing_changed(plain, text):
    before = contents(plain.write({".codex/hooks.json": text}))

    assert plain.json("agents", "sync", check=False).error["fields"] == {"path": ".codex/hooks.json"}
    assert contents(plain) == before


def test_links_are_followed_only_inside_the_checkout(plain, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (plain.path / ".claude").symlink_to(outside)
    assert "symbolic link" in plain.json("agents", "sync", check=False).error["message"]
    assert not list(outside.iterdir())

    (plain.path / ".claude").unlink()
    plain.write({"CLAUDE.md": "Ours.\n"})
    (plain.path / "AGENTS.md").symlink_to("CLAUDE.md")
    plain.gitext("agents", "sync")

    assert (plain.path / "AGENTS.md").is_symlink()
    assert "gitext:agents" in plain.read("CLAUDE.md")
    assert "gitext:import" not in plain.read("CLAUDE.md")
    assert plain.json("agents", "sync", check=False, env={"HOME": str(plain.path)}).error["code"] == "CHECKOUT_IS_HOME"


@pytest.mark.parametrize("indent", [None, 2, 4, "\t"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_settings_keep_their_bytes_and_their_own_handlers(indent, newline):
    def saved(value):
        return "\ufeff" + json.dumps(value, indent=indent).replace("\n", newline)

    host = HOSTS["codex"]
    text = saved({"z": "}],", "hooks": {"PreToolUse": [THEIRS]}, "a": {}})

    written = settings.register(text, host, host.hooks)

    parsed = json.loads(written[1:])
    assert written == saved(parsed)
    assert settings.register(written, host, ()) == text
    parsed["hooks"]["Stop"][0]["hooks"] += THEIRS["hooks"]
    assert json.loads(settings.register(saved(parsed), host, ())[1:])["hooks"]["Stop"] == [{"hooks": THEIRS["hooks"]}]


def test_the_command_finds_the_shim_from_anywhere_without_git(repo, tmp_path):
    repo.write({"deep/er/file": ""}).gitext("agents", "sync")
    line = registered(repo, ".codex/hooks.json", "Stop")
    worktree = repo.worktree("one").write({"sub/file": ""})
    assert (worktree.path / ".codex").is_dir()
    relative = Checkout(tmp_path / "it's far")
    repo.git("worktree", "add", "-q", "--detach", relative.path)
    admin = os.path.relpath(relative.git("rev-parse", "--absolute-git-dir"), relative.path)
    relative.write({".git": f"gitdir: {admin}\n", "sub/file": ""})
    repo.write({".git/gitext/shims/agent": 'echo "$@"; exit 0'})
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/sh").symlink_to(shutil.which("sh"))
    no_git = {"PATH": str(tmp_path / "bin")}

    for folder in (repo.path, repo.path / "deep/er", worktree.path / "sub", relative.path / "sub"):
        assert Checkout(folder).run("sh", "-c", line, env=no_git).stdout == "codex Stop\n"
    claude = registered(repo, ".claude/settings.json", "Stop")
    elsewhere = Checkout(tmp_path).run("sh", "-c", claude, env={"CLAUDE_PROJECT_DIR": str(repo.path)})
    assert elsewhere.stdout == "claude-code Stop\n"


def test_hooks_are_silent_without_gitext_and_worktrees_still_get_made(plain, tmp_path):
    plain.gitext("agents", "sync")
    line = registered(plain, ".codex/hooks.json", "PreToolUse")
    shim = ".git/gitext/shims/agent"
    plain.write({shim: re.sub("gitext_python=.*", "gitext_python=/gone", plain.read(shim))})

    for place in (plain, plain.clone(tmp_path / "teammate"), Checkout(tmp_path)):
        outcome = place.run("sh", "-c", line, stdin="x" * 200_000)
        assert (outcome.stdout, outcome.stderr) == ("", "")

    create, remove = (
        registered(plain, ".claude/settings.local.json", f"Worktree{word}") for word in ("Create", "Remove")
    )
    made = Checkout(plain.run("sh", "-c", create, stdin='{"name":"bold-oak"}').stdout.strip())
    assert made.git("branch", "--show-current") == "worktree-bold-oak"
    plain.run("sh", "-c", remove, stdin=json.dumps({"worktree_path": str(made.path)}))
    assert not made.path.exists()


def test_the_command_line_that_codex_trusts_does_not_change():
    assert seals.add_seal(settings.render_command("codex", "Stop"), "", "").split()[-1] == "0ed2d4ed93b5"
