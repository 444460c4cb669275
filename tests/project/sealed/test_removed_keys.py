"""No commit lands or leaves with a value that a removed key opens and that its remover never saw."""

import base64
import tomllib

import pyrage
import pytest

from tests.workflow.landing.stories import finish_together

FILE = ".repo/env.toml"
REFUSED = "ENV_REMOVED_READER"


@pytest.fixture
def bob():
    return pyrage.x25519.Identity.generate()


@pytest.fixture
def team(sealed, bob):
    sealed.gitext("env", "key", "add", "bob", str(bob.to_public()))
    sealed.git("add", "-A")
    return sealed.adopt()


def seal(work, name, scope="dev"):
    work.gitext("env", "set", name, "--scope", scope, stdin=f"value of {name}")
    work.git("commit", "-qam", f"feat: add {name}")
    return work


def remove_bob(work):
    work.gitext("env", "key", "remove", "bob")
    work.git("commit", "-qam", "chore: remove bob")
    return work


def follow(work, hint):
    work.run("sh", "-c", hint.partition("checked out: ")[2].partition("\n")[0])


def opened_by(identity, repo):
    """Tries the key on every value in every commit of every branch."""
    opened = set()
    for commit in repo.git("rev-list", "--branches", "--", FILE).split():
        for name, entry in tomllib.loads(repo.git("show", f"{commit}:{FILE}"))["dev"].items():
            try:
                pyrage.decrypt(base64.b64decode(entry["sealed"]), [identity])
            except pyrage.DecryptError:
                continue
            opened.add(name)
    return opened


def test_an_older_branch_lands_only_once_each_of_its_commits_is_resealed(team, bob):
    feature = seal(seal(team.worktree("feature"), "FIRST"), "SECOND")
    remove_bob(team.worktree("offboard")).finish()
    assert feature.finish(check=False).error["code"] == REFUSED

    feature.git("rebase", "main")
    assert feature.json("env", "key", "reseal").result["rotate"] == ["dev.FIRST", "dev.SECOND"]
    feature.git("commit", "-qam", "chore: reseal")
    refusal = feature.finish(check=False).error
    assert [(it["value"], it["reader"]) for it in refusal["fields"]["findings"]] == [
        ("dev.FIRST", "bob"),
        ("dev.SECOND", "bob"),
    ]

    follow(feature, refusal["remediation"])
    feature.finish()
    assert opened_by(bob, team) == set()
    assert team.gitext("env", "get", "SECOND", "--scope", "dev", "--reveal").stdout == "value of SECOND\n"
    team.gitext("env", "check")


@pytest.mark.parametrize("order", [["feature", "offboard"], ["offboard", "feature"]])
def test_in_one_batch_the_removal_lands_and_the_value_does_not(team, order):
    seal(team.worktree("feature"), "TOKEN")
    remove_bob(team.worktree("offboard"))

    outcomes = finish_together(team, order)

    assert (outcomes["offboard"].status, outcomes["feature"].error["code"]) == (0, REFUSED)
    assert "TOKEN" not in team.read(FILE)


def test_a_removal_that_comes_second_must_reseal_what_came_first(team, bob, tmp_path):
    team.publish(tmp_path / "remote.git")
    offboard = remove_bob(team.worktree("offboard"))
    seal(team.worktree("feature"), "TOKEN").finish()

    follow(offboard, offboard.finish(check=False).error["remediation"])

    offboard.finish()
    team.gitext("env", "check")
    team.git("push")


def test_a_push_learns_of_a_teammates_removal_and_so_do_the_server_and_verify(team, bob, tmp_path):
    remote = team.publish(tmp_path / "remote.git")
    remote.gitext("init", "--server")
    feature = seal(team.worktree("feature"), "TOKEN")
    remove_bob(remote.clone(tmp_path / "teammate")).git("push")

    unhooked = feature.run("git", "push", "--no-verify", "origin", "HEAD", check=False)
    pushed = feature.run("git", "push", "origin", "HEAD", check=False)
    elsewhere = feature.run("git", "push", "origin", "HEAD:refs/for/main", check=False)

    for refused in (unhooked, pushed, elsewhere):
        assert "dev.TOKEN is sealed for bob" in refused.stderr
        assert ("remote:" in refused.stderr) == (refused is unhooked)
    assert feature.json("verify", "origin/main..HEAD", check=False).error["code"] == REFUSED
    follow(feature, pushed.stderr)
    feature.git("push", "origin", "HEAD")
    assert opened_by(bob, remote) == set()
    feature.finish()


def test_a_landing_that_a_teammates_removal_overtook_is_not_pushed(team, bob, tmp_path):
    remote = team.publish(tmp_path / "remote.git")
    seal(team.worktree("feature"), "TOKEN").finish()
    remove_bob(remote.clone(tmp_path / "teammate")).git("push")

    refusal = team.json("push", "--no-wait", check=False).error

    assert refusal["code"] == REFUSED
    follow(team, refusal["remediation"])
    team.gitext("push", "--no-wait")
    assert "TOKEN" in remote.git("show", f"main:{FILE}")
    assert opened_by(bob, remote) == set()


def test_a_pull_request_is_not_opened(team, bob, tmp_path, forge):
    team.configure('workflow = "pull-request"')
    remote = team.publish(tmp_path / "remote.git")
    forge(team, remote)
    feature = seal(team.worktree("feature"), "TOKEN")
    remove_bob(remote.clone(tmp_path / "teammate")).git("push")

    refusal = feature.finish(check=False).error

    assert refusal["code"] == REFUSED
    follow(feature, refusal["remediation"])
    feature.finish()
    assert "TOKEN" in remote.git("show", f"wt/feature:{FILE}")
    assert opened_by(bob, remote) == set()


def test_what_no_removed_key_gains_from_passes(team, bob, tmp_path):
    seal(team.worktree("early"), "EARLY").finish()
    other_scope = seal(team.worktree("other-scope"), "DEPLOY", "prod")
    remove_bob(team.worktree("offboard")).finish()
    other_scope.finish()
    before_return = seal(team.worktree("before-return"), "SHARED", "global")
    returning = team.worktree("returning")
    returning.gitext("env", "key", "add", "bob", str(bob.to_public()))
    seal(returning, "LATE").finish()
    before_return.finish()

    team.publish(tmp_path / "remote.git")

    assert team.json("env", "key", "reseal").result == {"resealed": ["global.SHARED"], "rotate": []}


def test_a_value_that_has_left_the_file_is_still_listed_to_rotate(team):
    work = seal(team.worktree("work"), "MOVED")
    work.gitext("env", "rm", "MOVED", "--scope", "dev")
    seal(work, "MOVED", "prod")

    assert work.json("env", "key", "remove", "bob").result == {"resealed": [], "rotate": ["dev.MOVED"]}


def test_verify_knows_of_a_removal_in_a_base_that_no_branch_names(team):
    feature = seal(team.worktree("feature"), "TOKEN")
    base = remove_bob(team.worktree("offboard")).tip()

    assert feature.json("verify", f"{base}..HEAD", check=False).error["code"] == REFUSED


def test_the_hint_works_after_a_merge_that_kept_both_lines(team, bob):
    seal(team.worktree("early"), "EARLY").finish()
    feature = seal(team.worktree("feature"), "TOKEN")
    [added] = [line for line in feature.read(FILE).splitlines() if line.startswith("TOKEN")]
    remove_bob(team.worktree("offboard")).finish()
    both = team.read(FILE).replace("[dev]\n", f"[dev]\n{added}\n")
    feature.run("git", "merge", "main", check=False)
    feature.commit({FILE: both}, "Merge main")
    hint = feature.finish(check=False).error["remediation"]

    # The rebase stops at the same conflict, as the removal resealed the line beside the new one.
    feature.run("sh", "-c", hint.partition("checked out: ")[2], check=False)
    feature.write({FILE: both}).git("add", FILE)
    feature.git("rebase", "--continue", env={"GIT_EDITOR": "true"})
    follow(feature, feature.finish(check=False).error["remediation"])

    feature.finish()
    assert opened_by(bob, team) == {"EARLY"}
