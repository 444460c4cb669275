"""Triggers on the shell commands that agents run."""

import json
import os

import pytest

from gitext.agents.command_triggers import matches
from gitext.checks import inbox
from gitext.project import registry, untrusted
from gitext.project.config.loading import ConfigError, load
from tests.hosts.released import Released, claude, codex, copilot, gemini, opencode, opencode2
from tests.scratch import wait_until

SAY = """
[commands]
say = 'printf "saw <%s> in %s\\n" "$GITEXT_COMMAND" "${PWD##*/}"'
[triggers.after]
on = "command"
match = "make  deploy*"
command = "say"
"""
PRINTS = SAY + 'deliver = "print"\n'
LONG = pytest.mark.skipif(not os.environ.get("GITEXT_TEST_LONG"), reason="set GITEXT_TEST_LONG")


def send(repo, *hook, **payload):
    shim = repo.path / ".git/gitext/shims/agent"
    return repo.run("sh", shim, *hook, stdin=json.dumps({"cwd": str(repo.path), **payload})).stdout


def report(repo, line, status=0):
    reply = send(repo, "other", "after-command", session="one", command=line, status=status)
    return json.loads(reply)["context"] if reply else ""


def test_a_command_inside_a_line_fires_once_and_stays_text(plain, tmp_path):
    repo = plain.adopt(PRINTS + 'run_in = "worktree"\n')
    work = repo.worktree("work")

    told = report(repo, "cd .worktrees/work && A=1 nice /bin/make deploy '$(touch injected)'; make deploy again")

    assert told.count("saw <") == 1 and "| saw <make deploy '$(touch injected)'> in work" in told
    assert not (work.path / "injected").exists()
    assert report(repo, "make deploy", status=2) == report(repo, "make deploy", status=False) == ""
    assert report(repo, f"echo make deploy; cd {tmp_path} && make deploy") == ""


def test_the_result_is_for_that_session_alone_and_comes_with_its_next_call(plain, project):
    repo = plain.adopt(SAY.replace("say = '", "say = 'until test -e go; do sleep 0.05; done; "))
    repo.worktree("work").configure(SAY.replace("saw", "the branch saw"))
    folder = str(repo.path / ".worktrees/work")

    assert report(repo, f"cd {folder} && git repo run --brief -- make deploy") == ""
    repo.write({"go": ""})
    wait_until((repo.path / ".git/gitext/inbox-last-sent").exists)

    assert "saw" not in send(repo, "other", "prompt", session="two", cwd=folder)
    assert f"| saw <make deploy> in {repo.path.name}" in send(repo, "other", "before-tool", session="one", command="ls")
    send(repo, "other", "stop", session="one", outcome="completed")
    assert inbox.waiting(project, None) == []


@pytest.mark.parametrize(
    ("hook", "tool", "field", "success", "failure"),
    [
        ("claude-code PostToolUse", "Bash", "tool_response", {"stdout": ""}, {"backgroundTaskId": "b1"}),
        ("cursor postToolUse", "Shell", "tool_output", '{"exitCode":0}', '{"exitCode":1}'),
        (
            "gemini AfterTool",
            "run_shell_command",
            "tool_response",
            {"llmContent": "Output: ok\nProcess Group PGID: 7"},
            {"llmContent": "Output: no\nExit Code: 2\nProcess Group PGID: 7"},
        ),
        (
            "copilot PostToolUse",
            "Bash",
            "tool_result",
            {"text_result_for_llm": "<shellId: 1 completed with exit code 0>"},
            {"text_result_for_llm": "<shellId: 1 completed with exit code 10>"},
        ),
    ],
)
def test_each_host_fires_only_after_a_success(plain, hook, tool, field, success, failure):
    repo = plain.adopt(PRINTS)
    call = {"session_id": "one", "tool_name": tool, "tool_input": {"command": "make deploy"}}

    assert "saw" not in send(repo, *hook.split(), "commands", **call, **{field: failure})
    assert "saw <make deploy>" in send(repo, *hook.split(), "commands", **call, **{field: success})


def test_hosts_report_commands_only_while_a_trigger_waits_for_one(plain):
    repo = plain.adopt('[agents]\nhosts = ["codex", "gemini", "pi"]\n')
    repo.gitext("agents", "sync")
    paths = (".codex/hooks.json", ".gemini/settings.json", ".pi/extensions/gitext.js")
    before = [repo.read(path) for path in paths]
    assert "PostToolUse" not in before[0] and "AfterTool commands" not in before[1]

    repo.write({".agent/workspace.yaml": "triggers:\n  after: {match: make deploy, run: say}\n"})
    repo.gitext("agents", "sync")
    marks = ("PostToolUse commands", "AfterTool commands", "REPORTS_COMMANDS = true")
    assert all(mark in repo.read(path) for mark, path in zip(marks, paths, strict=True))

    repo.write({".agent/workspace.yaml": None}).gitext("agents", "sync")
    assert [repo.read(path) for path in paths] == before


def test_a_workspaces_trigger_runs_no_script_of_the_branch(plain):
    workspace = "commands:\n  say: sh say.sh\ntriggers:\n  after: {match: make deploy, run: say, delivery: wake}\n"
    repo = plain.commit({".agent/workspace.yaml": workspace, "say.sh": "echo reviewed"}).adopt()
    repo.worktree("work").write({"say.sh": "echo edited"})

    assert "| reviewed" in report(repo, "cd .worktrees/work && make deploy")


def test_no_trigger_runs_a_forks_code_in_a_plain_worktree(plain, project, tmp_path):
    repo = plain.adopt(PRINTS + 'run_in = "worktree"\n')
    repo.gitext("worktree", "add", "review")
    review = registry.find_by_branch(project, repo.git("-C", ".worktrees/review", "branch", "--show-current"))
    repo.git("-C", review.path, "commit", "--allow-empty", "-m", "feat: add a fork's work")
    head = project.repo.at(review.path).resolve("HEAD")
    registry.write_label(review.checkout.git_dir, review.label.replace(untrusted=7, base=head))
    untrusted.mark_branch(project, review.label.first_branch, 7)
    repo.git("worktree", "add", "--detach", tmp_path / "copy", head)

    told = report(repo, f"cd {tmp_path}/copy && make deploy")

    assert "pull request 7 from a fork" in told and "saw" not in told


def test_the_ci_watcher_of_agent_workspace_is_given_the_commit_that_was_pushed(plain, project, tmp_path):
    manifest = "name: github\ncommands:\n  ci: $AW_PACKAGE_DIR/scripts/watch-ci.sh\n"
    (tmp_path / "package/scripts").mkdir(parents=True)
    (tmp_path / "package/package.yaml").write_text(manifest + "triggers:\n  after: {match: git push*, run: ci}\n")
    watcher = tmp_path / "package/scripts/watch-ci.sh"
    watcher.write_text('#!/bin/sh\necho "$@" in "${PWD##*/}"\n')
    watcher.chmod(0o755)
    plain.gitext("install", tmp_path / "package")
    plain.git("add", ".repo")
    plain.adopt().publish(tmp_path / "remote.git")
    work = plain.worktree("work").commit({"a.txt": "one"})

    work.git("push", "origin", "HEAD:refs/heads/renamed")

    wait_until(lambda: inbox.waiting(project, None))
    assert [message.output for message in inbox.waiting(project, None)] == [f"--sha {work.tip()} in {plain.path.name}"]
    assert project.gate_config().commands["github:ci"].timeout > 86400


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ('on = "command"', "needs a pattern"),
        ('on = "pushed"\nmatch = "a"', "match needs"),
        ('on = "command"\nmatch = " "', "must be"),
    ],
)
def test_a_pattern_and_its_event_go_together(project, keys, problem):
    with pytest.raises(ConfigError) as raised:
        load(f'[triggers.it]\ncommand = "say"\n{keys}'.encode(), "config", project.cache)
    assert problem in raised.value.details[0]


def test_only_the_star_and_the_question_mark_are_special():
    assert matches("test [a] ?/*", "test  [a]\tb/c/d e")
    assert not matches("test [a]", "test a") and not matches("make", "make deploy")
    assert not matches("*a" * 50 + "b", "a" * 10_000)


@pytest.mark.parametrize(
    "host", [codex, *(pytest.param(host, marks=LONG) for host in (gemini, opencode, opencode2, copilot, claude))]
)
def test_a_real_host_gets_the_result_of_the_command_that_succeeded(host, tool, home, plain):
    released = Released(host, tool, home, plain)
    name = {opencode2: "opencode", claude: "claude-code"}.get(host, host.__name__)
    config = PRINTS.replace("make  deploy*", "test *")
    plain.adopt(f'[agents]\nhosts = ["{name}"]\n{config}').gitext("agents", "sync")

    requests = released.run({"shell": "test -e absent"}, {"shell": "test -e README.md"})

    log = plain.path / ".git/gitext/agent-hooks.log"
    assert not log.exists(), log.read_text()
    assert "test -e README.md" in requests[2].partition("| saw ")[2][:40]
    assert "Trigger after" not in requests[1]
