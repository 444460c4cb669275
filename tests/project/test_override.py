"""`git repo override` lifts the gates for one command, on record."""

import signal

from gitext.gates.guard import unseen_moves
from tests.scratch import Checkout, wait_until

COMMIT = ("git", "commit", "--allow-empty", "-m", "fix: mend production")


def overrides(repo, revision="HEAD"):
    return [(record["gate"], record["reason"]) for record in repo.notes("overrides", revision)]


def test_it_lifts_the_guard_for_one_command_and_records_why(repo, project):
    repo.gitext("override", "--reason", "production is down", "--", *COMMIT)

    assert overrides(repo) == [("default-branch", "production is down")]
    assert unseen_moves.unguarded_move(project) is None
    assert repo.run(*COMMIT, check=False).status


def test_a_failing_command_is_recorded_and_its_status_passed_on(repo):
    outcome = repo.json("override", "--reason", "trying", "--", "sh", "-c", "echo noise; exit 42", check=False)

    assert (outcome.status, outcome.result["status"], outcome.stderr) == (42, 42, "noise\n")
    assert overrides(repo) == [("none", "trying")]


def test_it_reaches_neither_another_repository_nor_a_later_command(repo, tmp_path):
    other = Checkout.create(tmp_path / "other").commit({"a": "a"}).adopt()
    elsewhere = repo.gitext("override", "--reason", "here", "--", "git", "-C", other.path, *COMMIT[1:], check=False)
    name = repo.gitext("override", "--reason", "now", "--", "printenv", "GITEXT_OVERRIDE").stdout.strip()

    assert "only moves through finish" in elsewhere.stderr
    assert "only moves through finish" in repo.run(*COMMIT, env={"GITEXT_OVERRIDE": name}, check=False).stderr


def test_a_killed_override_ends_at_once_and_the_next_one_writes_its_record(repo):
    script = '"$@" && touch lifted && while [ ! -e go ]; do sleep 0.02; done; "$@"'
    running = repo.start("git-repo", "override", "--reason", "cut short", "--", "sh", "-c", script, "sh", *COMMIT)
    wait_until((repo.path / "lifted").exists)
    running.process.send_signal(signal.SIGKILL)
    running.process.wait()
    repo.write({"go": ""})

    assert "only moves through finish" in running.wait(check=False).stderr
    repo.gitext("override", "--reason", "again", "--", "true")
    assert ("default-branch", "cut short") in overrides(repo)


def test_agents_may_neither_start_nor_inherit_one(repo):
    agent = {"CLAUDECODE": "1", "CLAUDE_CODE_CHILD_SESSION": "1"}
    started = repo.json("override", "--reason", "why not", "--", *COMMIT, env=agent, check=False)
    inherited = repo.gitext("override", "--reason", "mine", "--", "env", "GITEXT_AGENT=bot", *COMMIT, check=False)

    assert (started.status, started.error["code"]) == (1, "AGENT_NOT_ALLOWED")
    assert "only moves through finish" in inherited.stderr


def test_a_person_in_an_editor_with_claude_code_may_start_one_and_its_mcp_server_may_not(repo):
    editor = {"CLAUDECODE": "1"}
    server = {**editor, "CLAUDE_CODE_SESSION_ID": "one"}
    words = ("override", "--reason", "mine", "--", "true")

    assert repo.gitext(*words, env=editor, check=False).status == 0
    assert repo.json(*words, env=server, check=False).error["code"] == "AGENT_NOT_ALLOWED"


def test_gitext_can_be_the_command_on_any_git(repo):
    outcome = repo.gitext("override", "--reason", "looking", "--", "git", "repo", "override", "-h")

    assert "--reason TEXT" in outcome.stdout


def test_a_blank_reason_or_an_unknown_program_is_wrong_usage(plain):
    assert plain.json("override", "--reason", " ", "--", "true", check=False).status == 2
    assert (
        plain.json("override", "--reason", "typo", "--", "git commit", check=False).error["code"] == "COMMAND_NOT_RUN"
    )


def test_the_record_names_who_overrode_whatever_identity_the_command_takes(repo):
    commit = ("git", "-c", "user.email=other@example.com", "commit", "--author=X <x@example.com>", "--allow-empty")

    repo.gitext("override", "--reason", "urgent", "--", *commit, "-m", "Bad message")

    records = repo.notes("overrides", "HEAD") + repo.notes("overrides", "HEAD^")
    assert {(record["gate"], record["actor"]) for record in records} == {
        ("default-branch", "tester@example.com"),
        ("commit-message", "tester@example.com"),
    }


def test_a_command_in_a_commit_hook_acts_as_the_committer(plain):
    plain.write({".git/hooks/post-commit": "#!/bin/sh\ngit ext override --reason hook -- true\n"})
    (plain.path / ".git/hooks/post-commit").chmod(0o755)

    plain.commit({"a.txt": "one"}, "feat: take a patch", "--author=X <x@example.com>")

    assert [record["actor"] for record in plain.notes("overrides", "HEAD")] == ["tester@example.com"]
