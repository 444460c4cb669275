import sys

from tests.gates.verify.test_ci_recipes import ACTION, last_script

CONFIG = "workflow = 'pull-request'\n[commit]\npreset = 'strict'\n[verify]\nverdicts = 'any'\nsigned_verdicts = false\n"
LISTED = "feat: do both (#7)\n\n* feat: add a\n\n* fix: mend a\n\n---------\n\nCo-authored-by: Ann <ann@example.com>"


def test_a_merge_groups_squash_answers_by_its_pull_request_and_a_lookalike_does_not(plain, tmp_path, ci_clone):
    remote = plain.configure(CONFIG).publish(tmp_path / "remote.git")
    plain.git("switch", "-q", "-c", "topic")
    plain.commit({"a": "1"}, "feat: add a").commit({"a": "2"}, "fix: mend a").gitext("verdict", "approve", "main..")
    plain.git("switch", "-q", "main")
    plain.commit({"other": "1"}).git("switch", "-q", "--detach")
    group = plain.commit({"a": "2"}, LISTED).tip()
    plain.git("push", "-q", "origin", "main", "topic:refs/pull/7/head", "HEAD:refs/heads/queue", "refs/notes/repo/*")
    plain.git("branch", "-D", "topic")

    clone = ci_clone(remote, group)
    (tmp_path / "gitext").symlink_to(sys.prefix)
    event = {"RUNNER_TEMP": str(tmp_path), "BASE": "refs/heads/main", "TIP": group}
    assert "Verified 1 " in clone.run("bash", "-ec", last_script(ACTION / "action.yml"), env=event).stdout

    plain.git("switch", "-q", "--detach", "main")
    refusal = plain.commit({"a": "2", "smuggled": "1"}, LISTED).json("verify", "main..", check=False).error
    assert [finding["code"] for finding in refusal["fields"]["findings"]] == ["MESSAGE_REFUSED", "VERDICT_MISSING"]


def test_gitlabs_squash_is_traced_through_its_merge_commit_and_its_commits_are_judged(plain, tmp_path):
    plain.configure(CONFIG).publish(tmp_path / "remote.git")
    plain.git("switch", "-q", "--detach")
    head = plain.commit({"a": "line\n" * 150}, "feat: add a").commit({"b": "line\n" * 150}, "whatever").tip()
    plain.gitext("verdict", "approve", "main..")
    plain.git("push", "-q", "origin", "HEAD:refs/merge-requests/7/head")
    squash = plain.git("commit-tree", "-p", "main", "-m", "feat: do both", "HEAD^{tree}")
    text = "Merge branch 'topic' into 'main'\n\nfeat: do both\n\nSee merge request acme/widgets!7"
    merge = plain.git("commit-tree", "-p", "main", "-p", squash, "-m", text, "HEAD^{tree}")

    findings = plain.json("verify", f"main..{merge}", check=False).error["fields"]["findings"]

    assert [(finding["code"], finding["commit"]) for finding in findings] == [("MESSAGE_REFUSED", head)]


def list_codes(checkout, revisions):
    return [finding["code"] for finding in checkout.json("verify", revisions, check=False).error["fields"]["findings"]]


def test_an_empty_request_cannot_vouch_for_what_the_base_has_taken_back(plain, tmp_path):
    old = plain.configure(CONFIG).tip()
    flawed = plain.commit({"a": "flawed"}, "feat: add a").tip()
    plain.git("revert", "--no-edit", "HEAD")
    plain.publish(tmp_path / "remote.git")
    empty = plain.git("commit-tree", "-p", flawed, "-m", "chore: do nothing", f"{flawed}^{{tree}}")
    plain.git("push", "-q", "origin", f"{empty}:refs/pull/7/head")
    lookalike = plain.git("commit-tree", "-p", old, "-m", "chore: do nothing (#7)", f"{flawed}^{{tree}}")

    assert list_codes(plain, f"main..{lookalike}") == ["VERDICT_MISSING"]


def test_a_rejection_outlasts_the_squash_and_an_absent_remote_changes_no_refusal(plain, tmp_path):
    plain.configure("[commit]\npreset = 'strict'\n").publish(tmp_path / "remote.git")
    plain.git("switch", "-q", "--detach")
    plain.commit({"a": "1"}, "feat: add a").gitext("verdict", "reject", "HEAD")
    plain.commit({"b": "1"}, "fix: mend a").git("push", "-q", "origin", "HEAD:refs/pull/7/head")
    squash = plain.git("commit-tree", "-p", "main", "-m", "feat: do both (#7)", "HEAD^{tree}")
    assert list_codes(plain, f"main..{squash}") == ["VERDICT_REJECTED"]

    plain.git("remote", "set-url", "origin", str(tmp_path / "gone.git"))
    untitled = plain.git("commit-tree", "-p", "main", "-m", "Whatever (#7)", "HEAD^{tree}")
    assert list_codes(plain, f"main..{untitled}") == ["MESSAGE_REFUSED"]
