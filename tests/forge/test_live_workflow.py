"""The pull-request workflow on a real Gitea."""

import os
import shutil

import pytest

from gitext.errors import GitextError
from gitext.forge.model import Head
from gitext.forge.remote_forge import open_forge
from gitext.project.config.model import Config, ForgeConfig
from tests.forge.live import Refused
from tests.workflow.landing.stories import branch

CONFIG = "workflow = 'pull-request'\n[forge]\nkind = 'gitea'\n[checks.test]\nrun = 'test -z \"$GITEA_TOKEN\"'\n"

IS_LONG = bool(os.environ.get("GITEXT_TEST_LONG"))
long = pytest.mark.skipif(not IS_LONG, reason="set GITEXT_TEST_LONG")


@pytest.fixture
def repo(plain):
    return plain.adopt(CONFIG)


def code_of(checkout, *arguments):
    return checkout.json(*arguments, check=False).error["code"]


def test_a_protected_branch_takes_a_request_once_it_is_green_and_approved(gitea, repo, tmp_path):
    hosted = gitea.host(repo, private=True)
    hosted.protect(statuses=["test"], approvals=1)
    reviewer = hosted.add_collaborator()
    work = branch(repo, "work", {"a.txt": "one"})
    number = work.finish().result["pull_request"]["number"]

    hosted.status(work.tip(), "failure", target_url="https://ci.example.com/1")
    remark = {"path": "a.txt", "new_position": 1, "body": "Not one."}
    hosted.review(number, reviewer, "REQUEST_CHANGES", "See below.", comments=[remark])
    standing = work.json("pr", "status").result
    assert (standing["ci"]["state"], standing["changes_requested_by"]) == ("failure", [reviewer.name])
    assert ("a.txt", 1, "Not one.") in [(item["path"], item["line"], item["text"]) for item in standing["news"]]

    assert work.commit({"a.txt": "two"}).finish().result["pull_request"]["number"] == number
    standing = work.json("pr", "status").result
    assert (standing["pull_request"]["head"], standing["ci"]["state"]) == (work.tip(), "none")
    with pytest.raises(Refused, match="status checks"):
        hosted.merge(number)
    hosted.status(work.tip(), "success")
    assert work.json("pr", "wait").result["ci"]["state"] == "success"
    with pytest.raises(Refused, match=r"approvals|requested changes"):
        hosted.merge(number)
    hosted.review(number, reviewer)
    standing = work.json("pr", "wait").result
    assert (standing["approved_by"], standing["changes_requested_by"]) == ([reviewer.name], [])

    shallow = hosted.clone(tmp_path / "ci", "--depth=1", "--branch=wt/work")
    shallow.gitext("verify", f"{hosted.tip('main')}..HEAD")

    landed = hosted.merge(number, "squash", delete_branch=True)
    assert work.json("pr", "wait", "--merged").result["pull_request"]["merge_commit"] == landed
    assert work.finish().result["removed"]
    assert (repo.tip(), repo.read("a.txt"), repo.git("branch", "--list", "wt/*")) == (landed, "two", "")


def test_the_wait_that_finish_suggests_works_from_the_main_checkout(gitea, repo):
    hosted = gitea.host(repo)
    branch(repo, "work", {"a.txt": "one"})
    said = repo.gitext("worktree", "finish", "work").stdout
    hosted.merge(1)

    _git, _repo, *words = said.partition("To wait for that: ")[2].splitlines()[0].split()

    assert repo.json(*words).result["pull_request"]["state"] == "merged"


def test_each_way_of_merging_is_recognised_and_later_or_closed_work_is_kept(gitea, repo):
    hosted = gitea.host(repo)
    hosted.api("PATCH", "", has_pull_requests=True, allow_fast_forward_only_merge=True)
    methods = ["fast-forward-only", "merge", "rebase", "rebase-merge"] if IS_LONG else ["merge", "rebase"]
    worktrees = {name: branch(repo, name).commit({f"{name}.txt": "more"}) for name in [*methods, "late", "closed"]}
    # One push serves all, as each costs the server's hooks most of a second.
    repo.unguarded("push", "-q", "origin", *(f"wt/{name}" for name in worktrees))
    numbers = {
        name: hosted.api("POST", "pulls", head=f"wt/{name}", base="main", title=f"feat: {name}")["number"]
        for name in worktrees
    }
    for method in methods:
        hosted.merge(numbers[method], method)
    hosted.merge(numbers["late"], "squash")
    hosted.close(numbers["closed"])
    late = worktrees["late"].commit({"late.txt": "pushed after the merge"}, "feat: come late")
    late.unguarded("push", "-q", "origin", "HEAD")

    pruned = repo.json("worktree", "prune").result

    assert ({item["name"] for item in pruned["removed"]}, set(pruned["kept"])) == (set(methods), {"late", "closed"})
    assert code_of(worktrees["closed"], "worktree", "finish") == "PULL_REQUEST_CLOSED"
    assert code_of(worktrees["closed"], "pr", "wait") == "PULL_REQUEST_CLOSED"
    assert not late.finish().result["removed"]
    assert (late.subjects("main..HEAD"), repo.tip()) == (["feat: come late"], hosted.tip("main"))


def test_a_revoked_token_and_a_server_that_stops_lose_nothing(gitea, repo, tmp_path, monkeypatch):
    hosted = gitea.host(repo, private=True)
    revoked = hosted.owner.new_token()
    hosted.owner.revoke_token()
    monkeypatch.setenv("GITEA_HOST", gitea.url)
    monkeypatch.setenv("GITEA_TOKEN", revoked)
    work = branch(repo, "work")
    refused = work.finish(check=False)
    assert (refused.error["code"], "GITEA_TOKEN" in refused.error["message"]) == ("FORGE_LOGGED_OUT", True)
    assert revoked not in refused.stdout + refused.stderr

    # The server dies after it has taken the branch, and before the request is opened.
    token = hosted.owner.new_token()
    monkeypatch.setenv("GITEA_TOKEN", token)
    trap = tmp_path / "trap" / "git"
    trap.parent.mkdir()
    kill = f'case "$*" in *push*:refs/heads/wt/work*) kill -9 {gitea.pid};; esac'
    trap.write_text(f'#!/bin/sh\n{shutil.which("git")} "$@"\nstatus=$?\n{kill}\nexit $status\n')
    trap.chmod(0o755)
    cut_off = work.finish(check=False, env={"PATH": f"{trap.parent}:{os.environ['PATH']}"}).error
    gitea.stop()
    assert (cut_off["code"], cut_off["retryable"]) == ("FORGE_UNREACHABLE", True)
    assert code_of(work, "pr", "wait") == "FORGE_UNREACHABLE"

    gitea.start()
    assert (hosted.tip("wt/work"), hosted.api("GET", "pulls")) == (work.tip(), [])
    assert work.finish().result["pull_request"]["head"] == work.tip()
    assert len(hosted.api("GET", "pulls")) == 1
    stored = b"".join(path.read_bytes() for path in (repo.path / ".git").rglob("*") if path.is_file())
    objects = repo.git("cat-file", "--batch-all-objects", "--batch")
    assert (token.encode() in stored, token in objects) == (False, False)


def test_the_server_refuses_a_protected_branch_and_hides_a_private_project(gitea, plain, project):
    hosted = gitea.host(plain, private=True)
    hosted.protect()
    refused = plain.adopt().json("push", check=False).error
    assert (refused["code"], "protected branch" in refused["fields"]["stderr"]) == ("PUSH_REJECTED", True)

    config = Config(forge=ForgeConfig(kind="gitea"))
    open_forge(project, config).set_secret("GITEXT_ENV_KEY", "first")
    open_forge(project, config).set_secret("GITEXT_ENV_KEY", "second")
    assert [secret["name"] for secret in hosted.api("GET", "actions/secrets")] == ["GITEXT_ENV_KEY"]

    # To a stranger, the answer must not read as a commit without CI.
    gitea.user().log_in(plain)
    with pytest.raises(GitextError, match="answered 404") as hidden:
        open_forge(project, config).jobs(plain.tip())
    assert "may lack the rights" in hidden.value.remediation


@long
def test_a_request_is_found_behind_more_than_a_page_of_newer_ones_and_all_its_reviews_are_read(gitea, plain, project):
    hosted = gitea.host(plain)
    plain.git("switch", "-q", "-c", "wt/old")
    plain.commit({"a.txt": "a"}).git("push", "-q", "origin", "HEAD", "HEAD:refs/heads/busy")
    client = open_forge(project, Config(forge=ForgeConfig(kind="gitea")))
    old = client.create_pull_request(Head(branch="wt/old"), "main", "Old", "")
    for number in range(55):
        hosted.review(old.number, hosted.owner, "COMMENT", f"Remark {number}")
    hosted.close(old.number)
    for _ in range(70):
        hosted.close(hosted.api("POST", "pulls", head="busy", base="main", title="Busy")["number"])

    assert old.number not in [
        item["number"] for item in hosted.api("GET", "pulls?state=closed&sort=recentupdate&limit=50")
    ]
    assert client.find_pull_request(Head(branch="wt/old")) == old.replace(state="closed")
    assert client.find_pull_request(Head(branch="wt/never")) is None
    assert [item.text for item in client.activity(old.number)] == [f"Remark {number}" for number in range(55)]
