"""Tools that rewrite every ref, one after another, are never stopped half-way."""

import pytest

from gitext.agents.tool_gate import judge_command

COMMANDS = {
    "filter-repo": ("--force", "--invert-paths", "--path", "secret.txt"),
    "filter-branch": ("--index-filter", "git rm -q --cached --ignore-unmatch secret.txt", "--", "--branches"),
}
QUICK = {"FILTER_BRANCH_SQUELCH_WARNING": "1"}


@pytest.fixture
def leaky(plain, tool):
    tool("git-filter-repo")
    plain.commit({"secret.txt": "secret\n"}).adopt()
    for branch in ("early", "topic"):
        plain.git("branch", branch)
    return plain


@pytest.mark.parametrize("command", COMMANDS)
def test_a_person_rewrites_the_default_branch_with_the_others(leaky, command):
    done = leaky.run("git", command, *COMMANDS[command], env=QUICK)

    # filter-branch discards what hooks print.
    assert command == "filter-branch" or "git filter-repo rewrote main" in done.stderr
    assert leaky.tip("main") == leaky.tip("early") == leaky.tip("topic")
    assert leaky.git("log", "--branches", "--", "secret.txt") == ""
    leaky.gitext("doctor")
    leaky.worktree("work").commit({"a.txt": "one"}).finish()
    assert leaky.git("log", "--branches", "--", "secret.txt") == ""


def test_rewritten_history_is_published_only_under_an_override(leaky, tmp_path):
    remote = leaky.publish(tmp_path / "remote.git")
    leaky.git("filter-repo", *COMMANDS["filter-repo"])
    leaky.git("remote", "add", "origin", remote.path)
    push = ("git", "push", "--force", "origin", "main")

    assert leaky.run(*push, check=False).status == 1
    leaky.gitext("override", "--reason", "remove a leaked file", "--", *push)

    assert remote.tip() == leaky.tip()


def test_an_agent_without_hooks_is_refused_and_a_person_can_complete_the_rewrite(leaky):
    command, tip = ("git", "filter-repo", *COMMANDS["filter-repo"]), leaky.tip()

    refused = leaky.run(*command, env={"GITEXT_AGENT": "bot"}, check=False)

    assert "Only a person may run git filter-repo" in refused.stderr
    assert leaky.tip() == tip
    leaky.run(*command)
    assert leaky.tip("main") == leaky.tip("early") == leaky.tip("topic") != tip


def test_an_agent_is_stopped_before_it_starts(plain, project):
    work = str(plain.worktree("work").path)
    denied = ["git filter-repo --path src", "git filter-repo --refs x main", "git filter-branch -f -- --all"]
    allowed = [
        "git filter-repo --analyze",
        "git filter-repo --refs wt/work",
        "git filter-branch --msg-filter cat main..",
    ]

    assert [line for line in denied + allowed if judge_command(project, line, work).refusal] == denied


def test_a_person_migrates_the_history_to_lfs(leaky, tool):
    tool("git-lfs")
    leaky.git("lfs", "install", "--skip-repo")

    leaky.git("lfs", "migrate", "import", "--everything", "--include=secret.txt")

    assert leaky.read("secret.txt", "main").startswith("version https://git-lfs")
