import pytest

from gitext.errors import Refusal
from gitext.gates.messages.ranges import commits_in, judge_commits
from gitext.project.config.model import Config
from tests.scratch import Checkout


def offences(outcome):
    commits = outcome.error["fields"]["commits"]
    return {entry["commit"]: [fault["rule"] for fault in entry["faults"]] for entry in commits}


def lines(count):
    return "".join(f"line {number}\n" for number in range(count))


def test_a_range_lists_every_offender_and_its_hint_reaches_them(plain):
    base = plain.commit({"old": ""}, "an old message that is out of range").tip()
    first = plain.commit({"a": ""}, "Feat: Add a.").tip()
    plain.commit({"b": ""}, "feat: add b")
    second = plain.commit({"c": ""}, "Merge two \x1b[31mhelpers").tip()

    refused = plain.json("lint-message", "--range", f"{base}..", check=False)
    shown = plain.gitext("lint-message", "--range", "HEAD~2..HEAD", check=False)

    assert (refused.status, refused.error["code"]) == (1, "MESSAGE_REFUSED")
    assert offences(refused) == {first: ["type-enum", "subject-case", "subject-full-stop"], second: ["header-format"]}
    assert refused.error["remediation"].endswith(f"git rebase --interactive {base[:12]}")
    assert shown.stderr == (
        "error: The message policy refused 1 commit.\n"
        f"  {second[:12]} Merge two \\x1b[31mhelpers\n"
        '    - The first line does not have the form "type: subject". Start it with a type, a colon and a space. '
        "The types are feat, fix, perf, refactor, style, test, docs, build, ci, chore, revert.\n"
        "hint: git commit --amend --only\n"
    )
    assert plain.json("lint-message", "--range", "HEAD", "--preset", "off").result == {"judged": 5}
    assert plain.json("lint-message", "--range", "HEAD..HEAD").result == {"judged": 0}


def test_what_git_itself_writes_passes_even_under_strict(plain):
    base = plain.configure('[commit]\npreset = "strict"\nmax_changed_lines = 5').tip()
    plain.git("switch", "-qc", "side")
    plain.commit({"a": lines(9)}, "feat: add a\n\nIt was missing.")
    plain.git("switch", "-q", "main")
    plain.git("merge", "--no-ff", "--no-edit", "side")
    plain.git("revert", "--no-edit", "-m", "1", "HEAD")
    plain.git("revert", "--no-edit", "HEAD")
    plain.git("rm", "a")
    plain.git("commit", "-m", "fix: drop a\n\nIt was unused.")
    plain.git("cherry-pick", "-x", "side")

    assert plain.json("lint-message", "--range", f"{base}..HEAD").result == {"judged": 6}


def test_comments_are_never_stripped_from_a_stored_commit(plain):
    plain.git("config", "core.commentChar", ";")
    commit = plain.commit({"a": ""}, "; a comment\nfeat: add a").tip()

    assert offences(plain.json("lint-message", "--range", "HEAD^..", check=False)) == {commit: ["header-format"]}


def test_strict_wants_a_why_line_exactly_for_large_commits(plain):
    plain.configure('[commit]\npreset = "strict"\nmax_changed_lines = 5')
    plain.commit({"a": lines(5), "image": b"\0\n" * 50}, "feat: add a")
    silent = plain.commit({"a": lines(2), "b": lines(3)}, "feat: remove three lines and add three").tip()
    plain.commit({"c": lines(50)}, "feat: add c\n\nIt was missing.")
    plain.commit({"c": None, "odd\nname": lines(50)}, "refactor: rename c")
    wordy = plain.commit({"a": lines(2)}, "chore: change nothing\n\nFor no reason.", "--allow-empty").tip()

    refused = plain.json("lint-message", "--range", "HEAD", check=False)

    assert offences(refused) == {silent: ["why-missing"], wordy: ["why-unneeded"]}


def test_fixups_pass_only_where_allowed_and_the_hint_folds_them(plain, project):
    base = plain.commit({"a": "1"}, "feat: add a").tip("HEAD^")
    plain.write({"a": "2"}).git("commit", "-a", "--fixup", "HEAD")
    commits = commits_in(project, f"{base}..")

    judge_commits(project, commits, Config(), allow_fixups=True)
    with pytest.raises(Refusal) as refused:
        judge_commits(project, commits, Config(), allow_fixups=False)
    plain.gitext("lint-message", "--range", f"{base}..", "--allow-fixups")
    plain.run(*refused.value.remediation.partition("with: ")[2].split(), env={"GIT_EDITOR": "true"})

    assert plain.subjects(f"{base}..") == ["feat: add a"]


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ([], "USAGE"),
        (["README.md", "--range", "HEAD"], "USAGE"),
        (["no-such-file"], "USAGE"),
        (["--range", "HEAD...HEAD"], "USAGE"),
        (["--range", ""], "USAGE"),
        (["--range", "origin/main..HEAD"], "REVISION_UNKNOWN"),
        (["--range=--output=written"], "REVISION_UNKNOWN"),
    ],
)
def test_wrong_usage_is_named(plain, arguments, code):
    refused = plain.json("lint-message", *arguments, check=False)

    assert (refused.status, refused.error["code"]) == (2, code)


def test_no_attribute_hides_a_commits_size(plain, tmp_path):
    plain.adopt('workflow = "main"\n[commit]\npreset = "strict"\nmax_changed_lines = 5')
    (tmp_path / "attributes").write_text("* binary\n")
    plain.git("config", "core.attributesFile", tmp_path / "attributes")
    plain.write({".gitattributes": "* -diff\n", "a": lines(50)}).git("add", ".")

    committed = plain.run("git", "commit", "-am", "feat: add a")

    assert "will not land" in committed.stderr
    assert offences(plain.json("lint-message", "--range", "HEAD^..", check=False)) == {plain.tip(): ["why-missing"]}
    remote = Checkout.create(tmp_path / "remote", "--bare")
    plain.unguarded("push", remote.path, "main^:refs/heads/main")
    remote.gitext("init", "--server")
    assert "changes 51 lines" in plain.run("git", "push", "--no-verify", remote.path, "main", check=False).stderr
