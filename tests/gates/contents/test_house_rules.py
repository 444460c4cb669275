"""House rules, at each gate."""

import pytest

from gitext.errors import NoAnswer, Refusal
from gitext.gates.contents.gate import judge_contents
from gitext.git import history
from gitext.project.config.model import Config, RulesConfig

BOTH = "[rules]\nrequire_test = true\nrequire_changelog = true\n"
BUG = {"answer": "41\n"}
FIX = {"answer": "42\n", "tests/test_it's.py": "grep -q 42 answer\n"}
RUST = "fn a() {}\n#[cfg(test)]\nmod tests {\n#[test]\nfn one() {}\n"


def judge_last(project, config, **options):
    judge_contents(project, history.commits(project.repo, ["HEAD"], ["HEAD~"]), config, **options)


def test_what_counts_as_a_test(plain, project):
    config = Config(rules=RulesConfig(require_test=True))
    steps = [
        ({"test_a.py": "a"}, True),
        ({"web/a.spec.tsx": "b"}, True),
        ({"pkg/a_test.go": "c"}, True),
        ({"crate/tests/a.rs": "d"}, True),
        ({"pkg/testdata/a.json": "e"}, True),
        ({"src/lib.rs": RUST}, True),
        ({"src/lib.rs": "assert!(true);\n" + RUST}, False),
        ({"latest.py": "f"}, False),
        ({"test_a.py": None, "test_moved.py": "a"}, False),
        ({"test_moved.py": None}, False),
    ]
    for number, (files, counts) in enumerate(steps):
        plain.commit(files | {"code.py": f"number = {number}"})
        if counts:
            judge_last(project, config)
        else:
            with pytest.raises(Refusal):
                judge_last(project, config)


def test_each_commit_is_judged_with_its_fixups(plain):
    repo = plain.adopt(BOTH)
    work = repo.worktree("a").commit({"a.py": "1"}, "feat(a)!: add a")
    feature = work.tip()
    work.commit({"tests/test_b.py": "b"}, "test: cover b")

    [finding] = work.finish(check=False).error["fields"]["findings"]
    assert (finding["commit"], finding["lacks"]) == (feature, ["test", "changelog entry"])
    assert "no changelog entry" in work.gitext("verify", "main..HEAD", check=False).stderr

    work.commit({"tests/test_a.py": "a", "CHANGELOG.md": "- a\n"}, "fixup! feat(a)!: add a").finish()
    assert repo.subjects()[-2:] == ["feat(a)!: add a", "test: cover b"]


def test_a_fix_lands_once_its_test_fails_without_it(plain, tmp_path):
    runs = tmp_path / "runs"
    repo = plain.commit(BUG).adopt(f"[rules]\nred_proof = 'cat answer >> {runs}; sh \"$@\"'\n")
    work = repo.worktree("a").commit(FIX | {"tests/test_it's.py": "true\n"}, "fix: answer")

    assert work.finish(check=False).error["code"] == "RED_PROOF_FAILED"
    work.gitext("verify", "main..HEAD")
    assert "pass without the fix" in work.gitext("verify", "--run", "main..HEAD", check=False).stderr

    work.commit(FIX, "fixup! fix: answer").finish()
    repo.gitext("verify", "--run", "main~..main")
    assert runs.read_text().split() == ["41", "41", "41", "42"]
    assert not repo.git("for-each-ref", "refs/notes/repo/checks")


@pytest.mark.parametrize(
    ("command", "setup"),
    [
        ("grep -q 42 answer || no-such-program", None),
        ("grep -q 42 answer || sleep 60", None),
        ('sh "$@"', "grep -q 42 answer"),
        ("false", None),
    ],
)
def test_a_run_that_goes_wrong_proves_nothing(plain, project, command, setup):
    plain.commit(BUG).commit(FIX, "fix: answer")
    rules = RulesConfig(red_proof=command, timeout=0.2 if "sleep" in command else 60)
    config = Config(rules=rules, worktree=Config().worktree.replace(setup=setup))

    with pytest.raises(NoAnswer):
        judge_last(project, config, run=True)


def test_a_push_runs_red_proof_and_the_server_only_reads(plain, tmp_path):
    repo = plain.commit(BUG).adopt("workflow = 'main'\n[rules]\nrequire_test = true\nred_proof = 'true'\n")
    repo.publish(tmp_path / "server.git").gitext("init", "--server")

    repo.commit(FIX, "fix: answer")
    assert "pass without the fix" in repo.run("git", "push", check=False).stderr
    repo.git("push", "--no-verify")

    repo.commit({"more.py": "1"}, "feat: add more")
    assert "it has no test" in repo.run("git", "push", "--no-verify", check=False).stderr
