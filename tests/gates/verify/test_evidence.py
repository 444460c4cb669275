import pytest

from gitext.errors import NoAnswer, Refusal
from gitext.gates.verify.evidence import judge_evidence
from gitext.project.records import store
from gitext.project.records.kinds import CheckRecord, VerdictRecord
from gitext.project.records.signatures import SIGNERS_PATH, sign_if_possible

LINES = [f"line {number}\n" for number in range(30)]


def test_only_a_pass_that_the_base_trusts_stands_in_for_a_run(plain, tmp_path, key, ci_clone):
    (trusted_line, trusted), (stranger_line, stranger) = key("trusted"), key("stranger")
    runs = tmp_path / "runs"
    plain.commit({SIGNERS_PATH: trusted_line})
    plain.configure(f'[verify]\nsigned_checks = true\n[checks.test]\nrun = "echo >> {runs}; test ! -e broken"')
    remote = plain.publish(tmp_path / "remote.git")
    revisions = f"{plain.tip()}..HEAD"
    plain.commit({SIGNERS_PATH: trusted_line + stranger_line}).gitext("check", "--clean", env=stranger)
    plain.git("push", "-q", "origin", "main", "refs/notes/repo/*")
    ci = ci_clone(remote, plain.tip())

    missing = ci.json("verify", revisions, check=False)
    assert (missing.status, missing.error["code"]) == (3, "CHECK_UNKNOWN")
    assert [check["reused"] for check in ci.json("verify", "--run", revisions).result["checks"]] == [False]

    plain.commit({"a": "1"}).gitext("check", "--clean", env=trusted)
    plain.git("push", "-q", "origin", "main", "refs/notes/repo/*")
    runs.write_text("")
    ci_clone(remote, plain.tip()).gitext("verify", revisions)
    teammate = remote.clone(tmp_path / "teammate")
    teammate.gitext("verify", "--run", revisions)
    teammate.gitext("check", "--clean")
    assert runs.read_text() == ""

    plain.commit({"broken": ""}).gitext("check", "--clean", env=trusted, check=False)
    for options in ([], ["--run"]):
        failed = plain.json("verify", *options, revisions, check=False)
        assert (failed.status, failed.error["code"]) == (1, "CHECK_FAILED")


def test_a_pass_that_the_first_release_signed_verifies_until_a_newer_run_is_signed(plain, project, key, monkeypatch):
    line, signer = key("trusted")
    plain.commit({SIGNERS_PATH: line}).configure('[verify]\nsigned_checks = true\n[checks.test]\nrun = "false"')
    revisions = f"{plain.tip()}..HEAD"
    plain.commit({"a": "1"})
    for name, value in signer.items():
        monkeypatch.setenv(name, value)
    # That release wrote this digest for the check above.
    definition = "d6dbc2c828c3b7f70e615120f2e6ad296c7de2c4df6072e619719c49913defe6"
    tree = project.repo.tree_of(plain.tip())
    record = CheckRecord.new(project, tree, name="test", result="pass", definition=definition, seconds=1.0, clean=True)
    store.append(project, [sign_if_possible(project, record)])

    plain.gitext("verify", revisions)

    assert plain.json("check", "--clean", env=signer, check=False).error["code"] == "CHECK_FAILED"
    assert plain.json("verify", revisions, check=False).error["code"] == "CHECK_FAILED"


def test_a_verdict_follows_the_change_and_not_an_edit(plain, project, key):
    (author_line, author), (reviewer_line, reviewer) = key("tester"), key("reviewer")
    plain.commit({SIGNERS_PATH: author_line + reviewer_line, "code": "".join(LINES)})
    plain.configure('[verify]\nverdicts = "non-author"').git("switch", "-q", "-c", "topic")
    plain.commit({"code": "".join([*LINES, "new\n"]), "image": b"\0one"})

    def judge():
        judge_evidence(project, plain.tip("main"), plain.tip(), project.config_at("main"))

    assert plain.json("verdict", "approve", env=author).result["verdicts"][0]["from_author"]
    plain.gitext("verdict", "approve", env={"GIT_AUTHOR_EMAIL": "reviewer@example.com"})
    with pytest.raises(NoAnswer):
        judge()

    plain.gitext("verdict", "approve", env=reviewer)
    plain.gitext("verdict", "reject", "--note", "On second thought", env=reviewer)
    store.append(project, [], withdraw=store.read(project, VerdictRecord, plain.tip())[-1:])
    plain.git("commit", "-q", "--amend", "-m", "feat: say it differently")
    with pytest.raises(Refusal) as refusal:
        judge()
    assert "On second thought" in refusal.value.details[0]

    plain.gitext("verdict", "approve", "main..topic", env=reviewer)
    assert [note["from_author"] for note in plain.notes("approvals", "HEAD")] == [False]
    plain.git("switch", "-q", "main")
    plain.commit({"code": "".join(["first\n", *LINES])})
    plain.git("rebase", "-q", "main", "topic")
    judge()

    reviewed = plain.tip()
    for edit in ({"code": "".join(["first\n", *LINES, " new\n"])}, {"image": b"\0two"}):
        plain.commit(edit, "feat: edit", "--amend")
        with pytest.raises(NoAnswer):
            judge()
        plain.git("reset", "-q", "--hard", reviewed)

    plain.git("switch", "-q", "--detach", "main")
    plain.git("merge", "-q", "--no-ff", "--no-edit", "topic")
    judge()
    plain.commit({"smuggled": "in"}, "Merge topic", "--amend")
    with pytest.raises(NoAnswer):
        judge()


def test_an_override_is_listed_and_waives_rules_only_when_signed(plain, key):
    line, maintainer = key("maintainer")
    repo = plain.commit({SIGNERS_PATH: line}).adopt()

    def land(name, env):
        base = repo.tip()
        repo.worktree(name).commit({name: "1"}, "bad", "--no-verify").commit({name: "2"}, "worse", "--no-verify")
        repo.gitext("override", "--reason", "An outage", "--", "git-repo", "worktree", "finish", name, env=env)
        return base

    start = land("unsigned", {})
    base = land("signed", maintainer)

    assert "2 commits landed under it with their rules waived: An outage" in repo.gitext("verify", f"{base}..").stdout
    fields = repo.json("verify", f"{start}..", check=False).error["fields"]
    unsigned = repo.git("rev-list", f"{start}..{base}").split()
    assert {finding["commit"] for finding in fields["findings"]} == set(unsigned)
    assert [it["commits"] for it in fields["overrides"] if it["commits"] and not it["signer"]] == [unsigned]


def test_a_replayed_override_does_not_spread_to_a_teammates_commit(plain, tmp_path, key):
    line, maintainer = key("maintainer")
    remote = plain.commit({SIGNERS_PATH: line}).configure("").publish(tmp_path / "remote.git")
    start = plain.tip()
    plain.gitext("init")
    plain.worktree("urgent").commit({"a": "1"})
    plain.gitext("override", "--reason", "An outage", "--", "git-repo", "worktree", "finish", "urgent", env=maintainer)
    teammate = remote.clone(tmp_path / "teammate").commit({"b": "1"})
    teammate.git("push", "-q")

    plain.gitext("push", "--no-wait", env=maintainer)

    overrides = plain.json("verify", f"{start}..main").result["overrides"]
    assert [it["commits"] for it in overrides if it["signer"] and it["gate"] == "finish"] == [[plain.tip("main")]]
