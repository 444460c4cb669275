"""`git push` from a clone that has gitext's hooks."""

from tests.gates.contents.test_secrets import TOKEN
from tests.gates.push.pushes import refused, unjudged_commit
from tests.scratch import Checkout

CHECK = "[checks.test]\nrun = 'echo ran >>\"$HOME/runs\"; test ! -e broken'\n"


def test_a_first_push_passes_with_the_history_from_before_gitext_and_so_does_an_empty_one(plain, tmp_path):
    unjudged_commit(plain, "Old habits")
    plain.adopt()
    remote = Checkout.create(tmp_path / "remote", "--bare")
    plain.git("remote", "add", "origin", remote.path)
    plain.git("switch", "-qc", "topic")
    unjudged_commit(plain, "New habits")

    complaint = refused(plain, "origin", "topic")
    plain.git("push", "origin", "main")
    plain.git("push", "origin", "main")
    plain.git("push", "origin", "main:copy")

    assert "New habits" in complaint
    assert "Old habits" not in complaint
    assert remote.tip("copy") == plain.tip("main")


def test_only_new_commits_are_judged_wherever_they_go(repo, tmp_path):
    remote = repo.publish(tmp_path / "remote")
    fork = Checkout.create(tmp_path / "fork", "--bare")
    teammate = remote.clone(tmp_path / "teammate")
    repo.git("switch", "-qc", "topic")
    repo.commit({"mine": ""}).git("push", "origin", "topic")
    teammate.commit({"theirs": ""}, "Not conventional").git("push")

    assert "has not fetched" in refused(repo, "--force", "origin", "topic:main")
    repo.git("pull", "--rebase", "origin", "main")
    repo.git("push", "--force", "origin", "topic")
    repo.git("push", fork.path, "topic")
    repo.git("remote", "add", "fork", fork.path)
    repo.git("push", "fork", "topic:again")

    assert remote.tip("topic") == fork.tip("again") == repo.tip()
    unjudged_commit(repo, "Mine and bad")
    for place in ("origin", "fork", remote.path.as_uri()):
        assert "refused 1 commit" in refused(repo, place, "topic:new")


def test_a_clone_that_remembers_nothing_of_the_remote_asks_it(repo, tmp_path):
    unjudged_commit(repo, "Published long ago")
    remote = repo.publish(tmp_path / "remote")
    repo.git("remote", "remove", "origin")

    repo.git("push", remote.path, "main:topic")

    assert remote.tip("topic") == repo.tip()


def test_every_line_of_a_push_is_judged(plain, tmp_path):
    repo = plain.adopt('[push]\nprotected = ["release/*"]\nmovable_tags = ["nightly"]\n')
    remote = repo.publish(tmp_path / "remote")
    repo.git("tag", "-am", "A release", "v1")
    repo.git("tag", "key", "HEAD:README.md")
    repo.git("push", "origin", "--tags", "main:release/1", "main:own", "main:refs/tags/nightly")
    before = remote.git("for-each-ref")

    complaint = refused(repo, "origin", "main:fine", ":main", "+main^:release/1", ":v1", "+main:refs/tags/key")

    for cause in ("main is protected", "release/1 is protected", "v1 is published", "key is published"):
        assert cause in complaint
    assert remote.git("for-each-ref") == before
    repo.git("replace", "--graft", "main^", repo.git("commit-tree", "-m", "chore: hide", "main^{tree}", "-p", "main"))
    assert "would drop commits" in refused(repo, "origin", "+main^:main")
    repo.git("push", "origin", "+main^:own", "+main^:refs/tags/nightly")
    repo.git("push", "origin", ":own", ":nightly")
    repo.git("tag", "v2", repo.git("commit-tree", "-m", "Smuggled", "main^{tree}"))
    assert "Smuggled" in refused(repo, "origin", "v2")


def test_a_fixup_may_go_to_a_branch_but_not_from_there_to_a_protected_one(repo, tmp_path):
    repo.publish(tmp_path / "remote")
    repo.git("switch", "-qc", "topic")
    repo.commit({"a": "1"}, "feat: add a").commit({"a": "2"}, "fixup! feat: add a")

    repo.git("push", "origin", "topic")

    assert "folded into an earlier one" in refused(repo, "origin", "topic:main")


def test_checks_run_once_on_the_pushed_commit_and_their_records_follow(plain, tmp_path, home):
    repo = plain.adopt(CHECK)
    remote = repo.publish(tmp_path / "remote")
    worktree = repo.worktree("work").commit({"a": ""})
    worktree.finish()
    repo.git("switch", "-qc", "topic")
    repo.commit({"broken": "", ".repo/config.toml": ""})

    repo.git("push", "--dry-run", "origin", "main")
    repo.git("push", "origin", "topic", env={"GITEXT_SHARES_ITSELF": "1"})
    assert remote.git("for-each-ref", "refs/notes") == ""
    repo.git("push", "origin", "main")

    assert (home / "runs").read_text() == "ran\n"
    assert [record["result"] for record in remote.notes("checks", "main^{tree}")] == ["pass"]
    repo.git("switch", "-q", "main")
    assert "The check test failed" in refused(repo, "origin", "topic:main", env={"GITEXT_SHARES_ITSELF": "1"})

    fresh = remote.clone(tmp_path / "fresh")
    fresh.gitext("init")
    assert "cannot be deleted" in refused(fresh, "origin", ":refs/notes/repo/checks")
    assert "cannot be overwritten" in refused(fresh, "origin", "+main:refs/notes/repo/checks")
    fresh.git("update-ref", "-d", "refs/notes/repo/landings")
    assert "landings holds everyone's records" in refused(fresh, "--mirror")
    fresh.git("config", "remote.origin.mirror", "true")
    assert "landings holds everyone's records" in refused(fresh)
    assert remote.notes("landings", "main")


def test_the_push_stands_when_the_remote_rejects_the_records(repo, tmp_path):
    remote = repo.publish(tmp_path / "remote")
    remote.write({"hooks/update": "#!/bin/sh\ncase $1 in refs/heads/*) ;; *) exit 1 ;; esac\n"})
    (remote.path / "hooks/update").chmod(0o755)
    repo.worktree("work").commit({"a": ""}).finish()

    outcome = repo.run("git", "push")

    assert remote.tip("main") == repo.tip()
    assert "rejected refs/notes/repo/landings" in outcome.stderr


def test_an_override_lifts_the_gate_on_record_and_what_it_landed_is_not_refused_again(repo, tmp_path):
    remote = repo.publish(tmp_path / "remote")
    worktree = repo.worktree("work")
    unjudged_commit(worktree, "First import", {"a": ""})
    unjudged_commit(worktree, "Second import", {"b": ""})
    repo.gitext("override", "--reason", "imported", "--", "git-repo", "worktree", "finish", "work")

    repo.git("push")
    repo.gitext("override", "--reason", "a leak", "--", "git", "push", "origin", "+main^:main")

    assert remote.tip("main") == repo.tip("main^")
    assert [(record["gate"], record["reason"]) for record in repo.notes("overrides", "main^")] == [("push", "a leak")]


def test_the_change_to_pull_requests_is_the_last_push_of_the_default_branch(repo, tmp_path):
    remote = repo.publish(tmp_path / "remote")
    fork = repo.publish(tmp_path / "fork", "fork")
    repo.git("branch", "--set-upstream-to", "origin/main")
    repo.configure('workflow = "pull-request"\n').git("push")
    repo.git("push", "fork", "main")
    repo.configure('workflow = "main"\n')

    assert "only moves through pull requests" in refused(repo)
    assert remote.tip("main") == fork.tip("main") == repo.tip("main^")


def test_a_config_change_must_pass_the_published_config_unless_finish_accepted_it(plain, tmp_path):
    repo = plain.adopt(f'workflow = "main"\n{CHECK}')
    remote = repo.publish(tmp_path / "remote")
    repo.commit({"broken": "", ".repo/config.toml": 'workflow = "main"\n'})

    assert "changes .repo/config.toml, so it must also pass the config that the remote has" in refused(repo)

    repo.git("reset", "--hard", "origin/main")
    repo.worktree("work").commit({"broken": "", ".repo/config.toml": ""}).finish("--accept-config")
    repo.git("push")
    assert remote.tip("main") == repo.tip()


def test_a_broken_config_is_not_pushed_and_its_repair_is(repo, tmp_path):
    remote = repo.publish(tmp_path / "remote")
    repo.configure('[push]\nprotected = ["refs/heads/release"]\n')
    assert "without refs/heads/" in refused(repo)

    repo.unguarded("push")
    repo.git("switch", "-qc", "repair")
    repo.configure("").git("push", "origin", "repair")

    assert remote.tip("repair") == repo.tip()


def test_a_graft_cannot_pass_a_rewrite_off_as_a_fast_forward(repo, tmp_path):
    remote = repo.publish(tmp_path / "remote")
    rewritten = repo.git("commit-tree", "-m", "chore: start over", "-p", "main^", "main^{tree}")
    repo.write({".git/info/grafts": f"{rewritten} {repo.tip()}\n"})

    assert "would drop commits" in refused(repo, "origin", f"{rewritten}:main")
    assert remote.tip("main") == repo.tip()


def type_hint(checkout, complaint, **environment):
    hint = next(line for line in complaint.splitlines() if line.startswith("hint: "))
    checkout.run("sh", "-c", hint.rpartition(": ")[2], env=environment)


def test_the_hints_rewrite_commits_of_the_guarded_branch_itself(plain, tmp_path):
    plain.commit({"key": TOKEN}, "feat: add a key").adopt()
    remote = Checkout.create(tmp_path / "remote", "--bare")
    plain.git("remote", "add", "origin", remote.path)

    type_hint(plain, refused(plain, "origin", "main"), GIT_SEQUENCE_EDITOR="sed -i.bak 1s/^pick/drop/")
    plain.write({"README.md": "edited"}).gitext("override", "--reason", "hurry", "--", "git", "commit", "-am", "Oops")
    type_hint(plain, refused(plain, "origin", "main"), GIT_EDITOR="echo chore: mark it >")
    plain.git("push", "origin", "main")

    assert remote.git("log", "-1", "--format=%s", "main") == "chore: mark it"
    assert "add a key" not in remote.git("log", "main")


def test_the_hint_catches_up_a_protected_branch_that_has_no_upstream(plain, tmp_path):
    remote = plain.adopt('[push]\nprotected = ["release"]\n').publish(tmp_path / "remote")
    plain.git("switch", "-qc", "release")
    plain.git("push", "origin", "release")
    remote.clone(tmp_path / "teammate", "--branch", "release").commit({"theirs": ""}).git("push")
    plain.commit({"mine": ""})

    type_hint(plain, refused(plain, "--force", "origin", "release"))
    plain.git("push", "origin", "release")

    assert {"mine", "theirs"} <= set(remote.git("ls-tree", "--name-only", "release").split())


def test_the_hint_for_a_moved_tag_makes_one_that_goes_by_its_new_name(repo, tmp_path):
    repo.publish(tmp_path / "remote")
    repo.git("tag", "-m", "first", "v1")
    repo.git("push", "origin", "v1")
    repo.git("tag", "--force", "-m", "second", "v1")

    type_hint(repo, refused(repo, "--force", "origin", "v1"))

    assert repo.git("describe", "--tags", "--match", "NAME") == "NAME"


def test_an_address_that_is_set_for_pushes_is_shown_without_its_token(repo, tmp_path):
    repo.publish(tmp_path / "remote")
    fork = Checkout.create(tmp_path / "fork", "--bare")
    repo.git("config", "remote.pushDefault", f"file://me:hunter2@{fork.path}")

    complaint = repo.gitext("push", check=False).stderr
    repo.run("sh", "-c", complaint.rpartition("hint: ")[2].replace("URL", str(fork.path)))
    repo.gitext("push")

    assert "hunter2" not in complaint
    assert fork.tip("main") == repo.tip()
