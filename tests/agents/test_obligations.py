import signal
import time

import pytest

from gitext.agents.briefing import brief_agent
from gitext.agents.events import Event
from gitext.agents.obligations import find_owed
from gitext.agents.sessions import AgentSession
from gitext.agents.stop_rules import Published, Work, find_obligation
from gitext.git.repository import Repository
from gitext.project.project import Project
from tests.plans.texts import fast, save
from tests.workflow.landing.queued import HeldCheck, no_lander, wait_for_outcome


class Agent:
    """A session whose folder is the main checkout."""

    def __init__(self, repo):
        self.repo = repo
        # The file system's clock is coarser than this one.
        time.sleep(0.02)
        self.started = time.time() - 0.01
        self.touched = []

    def worktree(self, name, *options):
        work = self.repo.worktree(name, *options)
        self.touched.append(str(work.path))
        return work

    def owes(self):
        project = Project(Repository.discover(str(self.repo.path)))
        try:
            return find_owed(project, session_started=self.started, touched=self.touched)
        finally:
            project.repo.close()

    def obey(self, expected, **options):
        command = self.owes().command
        assert expected in command
        typed = command.replace("git repo ", "git-repo ").replace("MESSAGE", "'feat: do it'")
        self.repo.run("sh", "-c", typed, **options)


def ci(repo, commit, **jobs):
    for name, state in jobs.items():
        repo.gitext("ci", "record", commit, "--name", name, "--status", state, "--no-share")


def test_each_named_command_takes_the_work_a_step_on_until_it_is_green(plain, tmp_path):
    repo = plain.adopt("[agents]\nendpoint = 'green'\n")
    remote = repo.publish(tmp_path / "remote.git")
    agent = Agent(repo)
    work = agent.worktree("work")
    assert agent.owes() is None

    work.write({"a.txt": "one"})
    agent.obey("commit")
    agent.obey("worktree finish work")
    agent.obey("push main")
    assert (agent.owes(), remote.read("a.txt", "main")) == (None, "one")

    ci(repo, "main", test="pending")
    assert agent.owes().command == f"git repo ci wait {repo.tip()[:12]}"
    ci(repo, "main", test="failure")
    assert "CI failed" in agent.owes().message
    repo.gitext("ci", "block", "test", "--reason", "The key has expired.")
    assert agent.owes() is None
    repo.gitext("ci", "block", "test", "--clear")
    ci(repo, "main~1", test="failure")
    assert agent.owes() is None


def test_a_worker_owes_only_its_commits_as_work_lands_them(repo, monkeypatch):
    monkeypatch.setenv("GITEXT_BRIEF", "brief.md")
    agent = Agent(repo)
    agent.worktree("work").write({"a.txt": "one"})

    agent.obey("commit")

    assert agent.owes() is None


def test_only_its_own_work_counts(repo):
    theirs = repo.worktree("theirs").commit({"b.txt": "theirs"})
    earlier = repo.worktree("earlier")
    earlier.write({"old.txt": "old"}).git("add", ".")
    earlier.git("commit", "-m", "feat: begin", env={"GIT_COMMITTER_DATE": "2020-01-01T00:00:00Z"})
    agent = Agent(repo)
    agent.touched += [str(repo.path), str(earlier.path), str(repo.path / "gone")]
    repo.write({"README.md": "A person's edit."})
    theirs.commit({"b.txt": "more"})
    assert agent.owes() is None

    earlier.write({"draft.txt": "a person's"})
    agent = Agent(repo)
    agent.touched.append(str(earlier.path))
    earlier.write({"[mine].txt": "mine"})
    agent.obey("commit")

    assert (agent.owes(), earlier.git("status", "--short")) == (None, "?? draft.txt")


def test_nothing_is_owed_while_finish_would_refuse_for_want_of_others(plain):
    repo = plain.adopt("[checks.test]\nrun = 'test ! -e broken'\n")
    plan = save(repo, fast())
    repo.gitext("plan", "approve", plan)
    agent = Agent(repo)
    agent.worktree("work", "--plan", plan).commit({"a.txt": "one"})
    repo.gitext("plan", "tick", plan, "1", "2")
    assert agent.owes()
    save(repo, repo.json("plan", "show", plan).result["text"].replace("It works.", "It works well."))
    assert agent.owes() is None

    repo.write({"broken": ""}).git("add", "broken")
    repo.unguarded("commit", "-m", "feat: break it")
    other = agent.worktree("other").commit({"b.txt": "two"})
    other.finish(check=False)
    assert agent.owes() is None


def read_briefing(work):
    project = Project(Repository.discover(str(work.path)))
    event = Event(kind="start", host="codex", session="one", folder=str(work.path))
    try:
        return brief_agent(project, event, AgentSession(project, event.host, event.session))
    finally:
        project.repo.close()


def test_an_agent_is_not_sent_to_finish_what_is_queued_cancelled_or_landed(plain, tmp_path):
    check = HeldCheck(tmp_path)
    agent = Agent(plain.adopt(check.config))
    work = agent.worktree("work").commit({"a.txt": "one"})
    work.finish("--no-wait")
    check.wait_for_start()
    assert agent.owes() is None
    assert "wt/work is queued and lands by itself" in read_briefing(work)

    plain.gitext("queue", "cancel", "work")
    assert agent.owes() is None
    assert "taken out of the landing queue" in read_briefing(work)

    work.commit({"a.txt": "two"})
    assert agent.owes().command == "git repo worktree finish work"
    check.release()
    work.finish("--no-wait")
    wait_for_outcome(plain, "work")
    assert agent.owes() is None
    assert "Only the clean-up is left" in read_briefing(work)


def test_an_interrupted_finish_is_still_owed(plain, tmp_path):
    check = HeldCheck(tmp_path)
    agent = Agent(plain.adopt(check.config))
    waiter = agent.worktree("work").commit({"a.txt": "one"}).start("git-repo", "worktree", "finish")
    check.wait_for_start()

    waiter.process.send_signal(signal.SIGINT)
    waiter.wait(check=False)

    assert agent.owes().command == "git repo worktree finish work"


def test_a_queue_with_no_lander_is_run_and_a_failure_is_told_with_its_reason(plain):
    agent = Agent(plain.adopt("[checks.test]\nrun = 'test ! -e broken'\n"))
    work = agent.worktree("work").commit({"broken": ""})
    with no_lander(plain):
        work.finish("--no-wait")

    assert "Next: git repo queue run" in read_briefing(work)
    agent.obey("queue run")

    assert agent.owes().message.startswith("The check test failed")
    assert "fix that, commit" in agent.owes().command
    assert "The check test failed" in read_briefing(work)


def test_a_queued_branch_is_waited_for_only_where_a_push_must_follow():
    queued = Work(branch="wt/a", name="a", is_queued=True, has_upstream=True)

    assert find_obligation(queued, "landed", "worktree", "main") is None
    assert find_obligation(queued.replace(has_upstream=False), "green", "worktree", "main") is None
    assert "must be pushed once it has landed" in find_obligation(queued, "green", "worktree", "main").message


def test_a_pull_request_is_owed_up_to_its_merge(plain, tmp_path, forge):
    verdicts = "[verify]\nverdicts = 'non-author'\nsigned_verdicts = false\n"
    repo = plain.adopt(f"workflow = 'pull-request'\n[agents]\nendpoint = 'merged'\n{verdicts}")
    mock = forge(repo, repo.publish(tmp_path / "remote.git"))
    agent = Agent(repo)
    work = agent.worktree("work").commit({"a.txt": "one"})
    agent.obey("worktree finish work")

    mock.set_ci(work.tip(), "failure")
    work.gitext("pr", "status")
    assert agent.owes().command == "git repo worktree finish work"
    work.commit({"a.txt": "fixed"})
    assert "1 commit" in agent.owes().message
    agent.obey("worktree finish work")
    mock.set_ci(work.tip(), "pending")
    work.gitext("pr", "status")
    mock.set_ci(work.tip(), "success")
    agent.obey("ci wait")
    repo.gitext("verdict", "approve", "work")
    assert agent.owes() is None
    assert [item["code"] for item in repo.json("status").result["waiting"]] == ["review"]
    repo.gitext("verdict", "approve", "work", env={"GIT_AUTHOR_EMAIL": "reviewer@example.com"})
    assert repo.json("status").result["waiting"] == []
    mock.merge(1, method="squash", delete_branch=True)
    agent.obey("pr wait --merged")

    assert agent.owes() is None


def test_under_the_main_workflow_a_commit_has_landed_and_a_push_is_owed(plain, tmp_path):
    repo = plain.adopt("workflow = 'main'\n[agents]\nendpoint = 'pr'\n")
    repo.publish(tmp_path / "remote.git")
    agent = Agent(repo)
    agent.touched.append(str(repo.path))
    repo.write({"a.txt": "one"})

    agent.obey("commit")
    agent.obey("push main")

    assert agent.owes() is None


def published(**facts):
    return {"published": Published(commit="a" * 40, pull_request=7, **facts)}


@pytest.mark.parametrize(
    ("facts", "first_endpoint"),
    [
        ({"uncommitted": ("a.txt",)}, "committed"),
        ({"unlanded": 1}, "landed"),
        ({"unpushed": 1}, "pr"),
        (published(unreviewed="a..b"), None),
        (published(pending=("test",)), "green"),
        (published(failed=("test", "lint"), failed_before=("lint",)), "green"),
        (published(), "merged"),
        (published(failed=("lint",), failed_before=("lint",)), None),
        (published(blocked=("deploy",)), None),
        ({"unlanded": 1, "is_held_up": True}, None),
    ],
)
def test_each_endpoint_includes_those_before_it(facts, first_endpoint):
    endpoints = ["off", "committed", "landed", "pr", "green", "merged"]

    owing = [it for it in endpoints if find_obligation(Work(branch="wt/a", **facts), it, "pull-request", "main")]

    assert owing == (endpoints[endpoints.index(first_endpoint) :] if first_endpoint else [])
