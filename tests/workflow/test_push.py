import pytest

from tests.workflow.landing.stories import branch

CHECK = "[checks.test]\nrun = '! (test -e ours.txt && test -e clash.txt)'\n"


@pytest.fixture
def team(plain, tmp_path):
    repo = plain.adopt(CHECK)
    remote = repo.publish(tmp_path / "remote.git")
    teammate = remote.clone(tmp_path / "teammate")
    teammate.gitext("init")
    return repo, teammate, remote


def test_unpushed_landings_go_on_top_of_a_remote_that_moved_and_their_records_follow(team, tmp_path):
    repo, teammate, remote = team
    branch(teammate, "theirs").finish()
    teammate.gitext("push")
    branch(repo, "first").commit({"more.txt": "more"}).finish()
    in_flight = branch(repo, "in-flight")
    branch(repo, "second").finish()
    repo.write({"README.md": "edited"})

    pushed = repo.json("push").result

    assert (pushed["commits"], pushed["replayed"], remote.tip()) == (3, 3, repo.tip())
    assert [remote.notes("landings", it)[0]["branch"] for it in ("main~3", "main~1", "main")] == [
        "wt/theirs",
        "wt/first",
        "wt/second",
    ]
    assert repo.git("status", "--porcelain") == " M README.md"
    assert in_flight.finish().result["commits"] == 1

    ci = remote.clone(tmp_path / "ci", "--depth=1")
    ci.gitext("verify", f"{remote.tip('main~4')}..HEAD")
    ci.gitext("ci", "record", "--name", "build", "--status", "success")
    repo.gitext("ci", "wait", remote.tip())


@pytest.mark.parametrize(("theirs", "code"), [("ours.txt", "CONFLICT"), ("clash.txt", "CHECK_FAILED")])
def test_landings_that_no_longer_fit_stay_where_they_are(team, theirs, code):
    repo, teammate, remote = team
    branch(teammate, "theirs", {theirs: "theirs"}).finish()
    teammate.gitext("push")
    landed = branch(repo, "ours").finish().result["commit"]

    assert repo.json("push", check=False).error["code"] == code
    assert (repo.tip(), remote.tip()) == (landed, teammate.tip())


def test_two_clones_pushing_at_once_both_get_there(team):
    repo, teammate, remote = team
    branch(repo, "first").finish()
    branch(teammate, "second").finish()

    for running in [clone.start("git-repo", "push") for clone in (repo, teammate)]:
        running.wait()

    assert sorted(remote.subjects()[-2:]) == ["feat: add first", "feat: add second"]


def test_a_landed_branchs_remote_copy_goes_unless_someone_added_to_it(team):
    repo, teammate, remote = team
    done, shared = branch(repo, "done"), branch(repo, "shared")
    done.gitext("push")
    done.git("commit", "-q", "--amend", "-m", "feat: add it, reworded")
    done.gitext("push")
    shared.gitext("push")
    teammate.git("fetch", "-q")
    teammate.git("switch", "-q", "wt/shared")
    teammate.commit({"help.txt": "help"}).git("push", "-q")
    done.finish()
    shared.finish()

    assert repo.json("push", "--dry-run").result["commits"] == 2
    assert repo.json("push").result["deleted"] == ["wt/done"]
    assert remote.git("branch", "--format=%(refname:short)").split() == ["main", "wt/shared"]


def test_a_push_never_replaces_a_teammates_commit(team):
    repo, teammate, remote = team
    work = branch(repo, "work")
    work.gitext("push")
    teammate.git("fetch", "-q")
    teammate.git("switch", "-q", "wt/work")
    teammate.commit({"help.txt": "help"}).git("push", "-q")

    assert work.commit({"more.txt": "more"}).json("push", check=False).error["code"] == "REMOTE_AHEAD"
    assert remote.tip("wt/work") == teammate.tip()


def test_a_rejected_push_or_a_lost_remote_loses_nothing(team):
    repo, _, remote = team
    landed = branch(repo, "work").finish().result["commit"]
    hook = remote.write({"hooks/pre-receive": "#!/bin/sh\nprintf 'closed \\033[2J today' >&2; exit 1\n"}).path
    (hook / "hooks/pre-receive").chmod(0o755)
    rejected = repo.gitext("push", check=False)
    assert (rejected.status, "closed" in rejected.stderr, "\x1b" in rejected.stderr) == (1, True, False)

    (hook / "hooks/pre-receive").unlink()
    away = remote.path.rename(remote.path.with_name("away"))
    assert repo.json("push", check=False).error["code"] == "REMOTE_UNREACHABLE"

    away.rename(remote.path)
    repo.gitext("push")
    assert remote.notes("landings", "main")[0]["subject"] == landed


def test_push_goes_to_the_fork_that_git_would_push_to(repo, tmp_path):
    upstream = repo.publish(tmp_path / "upstream.git")
    fork = upstream.clone(tmp_path / "fork.git", "--bare")
    repo.git("remote", "add", "fork", fork.path)
    repo.git("config", "remote.pushDefault", "fork")
    before = upstream.git("for-each-ref", "refs/heads")
    topic = repo.worktree("topic").commit({"topic.txt": "1"})
    repo.worktree("landed").commit({"landed.txt": "1"}).finish()

    topic.gitext("push")
    repo.gitext("push")

    assert (fork.tip("wt/topic"), fork.tip("main")) == (topic.tip(), repo.tip())
    assert upstream.git("for-each-ref", "refs/heads") == before


def test_a_default_branch_without_commits_is_not_suggested(plain):
    plain.git("update-ref", "-d", "refs/heads/main")

    refused = plain.json("push", check=False).error

    assert (refused["code"], refused["remediation"]) == ("UNKNOWN_BRANCH", "git branch --list")
