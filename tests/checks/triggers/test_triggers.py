from gitext.checks import inbox
from tests.scratch import wait_until

SAY = """
[commands]
say = 'echo "$GITEXT_EVENT $GITEXT_BRANCH $GITEXT_RESULT."'
"""


def trigger(event, command="say", deliver="print"):
    return f"[triggers.{event}-{command}]\non = '{event}'\ncommand = '{command}'\ndeliver = '{deliver}'\n"


def outputs(project):
    return [message.output for message in inbox.waiting(project, None)]


def test_a_landing_and_its_failure_fire_the_default_branchs_triggers_and_keep_their_outcome(plain):
    commands = "slow = { run = 'echo started; sleep 60', timeout = 0.3 }\n[checks.test]\nrun = 'test ! -e broken'\n"
    fired = trigger("landed") + trigger("landing-failed") + trigger("landed", "slow") + trigger("landed", "absent")
    repo = plain.adopt(SAY + commands + fired)
    work = repo.worktree("$(id)").commit({"broken": ""})

    refused = work.finish(check=False)
    assert (refused.status, refused.error["code"]) == (1, "CHECK_FAILED")
    assert "| landing-failed wt/$(id) CHECK_FAILED." in refused.stderr

    work.commit({"broken": None, "a.txt": "one"})
    assert "Trigger" not in work.finish("--dry-run").stderr
    landed = work.finish()
    assert landed.result["removed"]
    for said in ("| landed wt/$(id) .", "slow timed out after 0.3 s.\n| started", "No command is named absent."):
        assert said in landed.stderr


def test_an_inbox_trigger_runs_on_after_its_command_with_no_override_and_fires_no_other(plain, project, tmp_path):
    gate = tmp_path / "go"
    publish = f"until test -e {gate}; do sleep 0.05; done; git-repo push --no-wait; echo override=$GITEXT_OVERRIDE."
    repo = plain.adopt(f"{SAY}publish = '{publish}'\n{trigger('landed', 'publish', 'inbox')}{trigger('pushed')}")
    remote = repo.publish(tmp_path / "remote.git")
    work = repo.worktree("work", "--owner", "worker-1").commit({"a.txt": "one"})

    work.gitext("override", "--reason", "a test", "--", "git-repo", "worktree", "finish")
    assert outputs(project) == []
    gate.touch()
    wait_until(lambda: outputs(project))

    [message] = repo.json("inbox", "drain", "--owner", "worker-1").result["messages"]
    assert message["ok"] and message["output"].endswith("override=.") and "Trigger" not in message["output"]
    assert remote.tip() == repo.tip()


def test_pushes_fire_once_and_only_when_the_remote_took_them(plain, project, tmp_path):
    repo = plain.adopt(SAY + trigger("pushed"))
    remote = repo.publish(tmp_path / "remote.git")
    work = repo.worktree("work")
    work.configure(SAY.replace("echo", "echo from the branch") + trigger("pushed"))
    assert "| pushed wt/work ." in work.json("push").stderr
    assert "Trigger" not in work.json("push").stderr

    work.commit({"a.txt": "one"}).git("push", "--dry-run", "origin", "HEAD:refs/heads/rehearsed")
    remote.git("config", "receive.hideRefs", "refs/heads/refused")
    assert work.run("git", "push", "origin", "HEAD:refs/heads/refused", check=False).status
    work.git("push", "origin", "HEAD:refs/heads/taken")
    wait_until(lambda: outputs(project))

    assert outputs(project) == ["pushed taken ."]


def test_ci_finishing_fires_once_a_run_for_whoever_pushed(plain, project, tmp_path, forge):
    repo = plain.adopt(SAY + trigger("ci-finished"))
    mock = forge(repo, repo.publish(tmp_path / "remote.git"))
    work = repo.worktree("work").commit({"a.txt": "one"})
    work.gitext("push", "--no-wait")

    def look(jobs):
        mock.set_ci(work.tip(), jobs)
        return repo.json("ci", "status", work.tip()).stderr

    assert "Trigger" not in look({"lint": "failure", "test": "pending"})
    assert "| ci-finished wt/work failure." in look({"lint": "failure", "test": "success"})
    assert "Trigger" not in look({"lint": "failure", "test": "success"})
    assert "| ci-finished wt/work success." in look({"lint": "success", "test": "success"})
    assert "| ci-finished  failure." in repo.json("ci", "record", "--name", "deploy", "--status", "failure").stderr


def test_a_pull_request_fires_pushed_and_then_landed(plain, tmp_path, forge):
    repo = plain.adopt(f"workflow = 'pull-request'\n{SAY}{trigger('pushed')}{trigger('landed')}")
    mock = forge(repo, repo.publish(tmp_path / "remote.git"))
    work = repo.worktree("work").commit({"a.txt": "one"})

    proposed = work.finish()
    assert "| pushed wt/work ." in proposed.stderr and "| landed" not in proposed.stderr
    mock.merge(proposed.result["pull_request"]["number"], method="squash")

    assert "| landed wt/work ." in work.finish().stderr


def test_a_mistyped_command_table_is_named(plain):
    plain.write({".repo/config.toml": "[commands]\nsay = { run = 'true', timout = 1 }\nempty = ''\n"})

    faults = plain.json("check", check=False).error["fields"]["faults"]

    assert faults == [
        "commands.say.timout: unknown key; did you mean timeout?",
        "commands.empty.run: must hold a shell command",
    ]
