"""What hosts do to git and leave out of their payloads, without the hosts themselves."""

import json
import re

import pytest

from gitext.git.repository import Repository
from gitext.hosts.codex_workdir import read_script
from gitext.project.project import Project
from gitext.setup.blanked_hooks import restore_for_line
from tests.gates.contents.test_secrets import TOKEN
from tests.hosts.stories import LESSON, Site
from tests.scratch import GIT_VERSION, Checkout

BLANKED = ("credential.helper", "core.hooksPath", "core.sshCommand")
IN_GEMINI = {"GIT_CONFIG_COUNT": str(len(BLANKED))}
for number, key in enumerate(BLANKED):
    IN_GEMINI |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": ""}


@pytest.mark.skipif(GIT_VERSION >= (2, 54), reason="hooks in git's config do not depend on core.hooksPath")
def test_gemini_gets_the_hooks_back_for_this_repository_alone(tmp_path):
    repo = Checkout.create(tmp_path / 'it\'s a "$place" [1]').commit({"README.md": "Hi.\n"}).adopt()
    site, stranger = Site(repo), Checkout.create(tmp_path / "stranger")
    library = Checkout.create(tmp_path / "library").commit({"a.txt": "one"})
    stranger.write({".git/hooks/commit-msg": "#!/bin/sh\nexit 1\n"}).run("chmod", "+x", ".git/hooks/commit-msg")

    def ask(line):
        return site.send("gemini", "BeforeTool", tool_name="run_shell_command", tool_input={"command": line})

    line = ask("git commit --allow-empty -m 'Did things'")["hookSpecificOutput"]["tool_input"]["command"]
    site.work.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.path), "library")
    places = (repo, site.work, stranger, Checkout(site.work.path / "library"))
    statuses = [place.run("bash", "-c", line, env=IN_GEMINI, check=False).status for place in places]

    assert statuses == [1, 1, 0, 0]
    assert line.endswith("\ngit commit --allow-empty -m 'Did things'")
    assert [ask("git status"), ask(line)] == [None] * 2
    assert "blanks core.hooksPath" in repo.gitext("doctor", env=IN_GEMINI, check=False).stderr


@pytest.mark.skipif(GIT_VERSION >= (2, 54), reason="hooks in git's config do not depend on core.hooksPath")
def test_gemini_gets_the_hooks_back_for_whatever_could_start_git(repo):
    project = Project(Repository.discover(str(repo.path)))
    spared = ["ls -l", "cd src && grep -r x . | head >out", "git log | wc -l", "git add ."]
    covered = ["make", "./release.sh", "./ls", ". ./release.sh", "sh release.sh", "ls && npm version patch", "$TOOL"]
    covered += ["cat $(./next)", "git repo worktree finish", "git-ext run ship", "ls;" * 60_000 + "make"]
    restored = {line: restore_for_line(project, line, str(repo.path)) for line in spared + covered}

    assert [line for line in restored if restored[line]] == covered
    repo.write({"release.sh": "git commit --allow-empty -m 'Did things'\n"})
    assert repo.run("bash", "-c", restored["sh release.sh"], env=IN_GEMINI, check=False).status == 1


def test_what_gitext_pushes_is_judged_while_the_hooks_are_off(plain, tmp_path):
    repo = plain.adopt('[push]\nprotected = ["wt/kept"]\n')
    remote = repo.publish(tmp_path / "remote.git")
    kept = repo.worktree("kept").commit({"a.txt": "one"})
    kept.unguarded("push", "-q", "origin", "HEAD")
    kept.finish(env=IN_GEMINI)

    assert "stays on origin" in repo.gitext("push", env=IN_GEMINI).stderr
    assert remote.read("a.txt", "wt/kept") == "one"

    repo.git("tag", "-m", f"Release 1.0.0\n\n{TOKEN}", "v1.0.0")
    assert "secret" in repo.json("release", env=IN_GEMINI, check=False).error["code"].lower()
    assert remote.git("tag") == ""

    repo.unguarded("commit", "-q", "--allow-empty", "-m", "Did things")
    assert "Did things" in repo.gitext("push", env=IN_GEMINI, check=False).stderr
    assert "Did things" not in remote.subjects()


def test_a_push_that_fails_for_a_blanked_login_names_the_cause(site):
    # With an empty core.sshCommand git starts nothing, so no address is contacted.
    site.repo.git("remote", "add", "origin", "git@example.invalid:project.git")

    for command in ("push", "sync"):
        assert "blanks core.sshCommand" in site.repo.gitext(command, env=IN_GEMINI, check=False).stderr
    failed = {"llmContent": site.repo.run("git", "push", "origin", "main", env=IN_GEMINI, check=False).stderr}
    call = {"tool_name": "run_shell_command", "tool_input": {"command": "git push"}, "tool_response": failed}
    assert (
        "blanks core.sshCommand" in site.send("gemini", "AfterTool", **call)["hookSpecificOutput"]["additionalContext"]
    )


@pytest.mark.parametrize(
    ("script", "workdir"),
    [
        ('tools.exec_command({cmd: "ls"})', ""),
        ('tools.exec_command({"cmd":"ls","workdir":"/a \\"b\\""})', '/a "b"'),
        ("tools.exec_command({cmd: 'pwd', workdir: '/a'}); tools.exec_command({workdir: `/b`, cmd: 'ls'})", "/b"),
        ('tools.exec_command({cmd: "pwd", workdir: "/a"}); tools.exec_command({cmd: "ls"})', ""),
        ('const there = "/a";\ntools.exec_command({cmd: line, workdir: there})', "/a"),
        ('const workdir = "/a";\ntools.exec_command({cmd: "ls", workdir})', "/a"),
        ('tools.exec_command({cmd: "ls", workdir: "/a"}); tools.exec_command({cmd: "ls", workdir: "/b"})', None),
        ('tools.exec_command({cmd: "ls", workdir: "/a" + name})', None),
        ("tools.exec_command({cmd: 'ls', workdir: `${root}/a`})", None),
        ('const options = {workdir: "/a"}; tools.exec_command({cmd: "ls", ...options})', None),
    ],
)
def test_a_workdir_is_read_from_codexs_script_or_else_unknown(script, workdir):
    assert read_script(script, "ls") == workdir


def test_copilots_edits_are_judged_through_its_own_hooks_and_through_claude_codes(site):
    def send(host, tool, given):
        common = {"env": {"COPILOT_CLI": "1"}, "timestamp": "2027-01-01T00:00:00Z"}
        return site.send(host, "PreToolUse", tool_name=tool, tool_input=given, **common)

    patch = "*** Begin Patch\n*** Add File: new.txt\n+hi\n*** End Patch\n"
    for host in ("copilot", "claude-code"):
        assert send(host, "Write", {"path": "new.txt", "file_text": "hi"})["permissionDecision"] == "deny"
        assert send(host, "Edit", patch)["permissionDecision"] == "deny"
    assert send("copilot", "Edit", {"command": "view", "path": "README.md"}) is None
    assert LESSON in send("copilot", "Edit", {"path": ".worktrees/work/src/a.py"})["additionalContext"]

    site.repo.configure('[agents]\nhosts = ["copilot"]\n').gitext("agents", "sync")
    assert send("claude-code", "Edit", patch) is None
    assert site.log == ""


def test_doctor_shows_a_hook_that_could_not_start(repo):
    repo.gitext("agents", "sync")
    command = json.loads(repo.read(".codex/hooks.json"))["hooks"]["Stop"][0]["hooks"][0]["command"]
    shim = ".git/gitext/shims/agent"
    whole = repo.read(shim)

    for broken, cause in (
        (re.sub("gitext_python=.*", "gitext_python=/gone", whole), "/gone"),
        (whole.replace("import gc", "import lost_library, gc"), "No module named 'lost_library'"),
    ):
        outcome = repo.write({shim: broken}).run("sh", "-c", command, stdin="{}")
        assert outcome.stdout == ""
        shown = repo.write({shim: whole}).gitext("doctor", check=False).stderr
        assert "The codex Stop hook did not start" in shown and cause in shown

    repo.gitext("doctor", "--fix")
    assert "did not start" not in repo.gitext("doctor").stdout


def test_an_older_codex_is_judged_in_the_workdir_that_its_transcript_shows(site, tmp_path):
    def reset_in(workdir, version):
        call = {"type": "function_call", "call_id": "c1", "arguments": json.dumps({"workdir": workdir})}
        entries = [
            {"type": "session_meta", "payload": {"cli_version": version}},
            {"type": "response_item", "payload": call},
        ]
        transcript = tmp_path / "rollout.jsonl"
        transcript.write_text("".join(f"{json.dumps(entry)}\n" for entry in entries) + '{"call_id": "cut sho')
        given = {"tool_name": "Bash", "tool_input": {"command": "git reset --hard"}, "tool_use_id": "c1"}
        return site.send("codex", "PreToolUse", transcript_path=str(transcript), **given)

    assert reset_in(".worktrees/work", "0.153.3") is None
    assert reset_in(None, "0.153.3") and reset_in(".worktrees/work", "0.177.4")
    assert site.log == ""
