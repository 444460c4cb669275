import shlex

import pytest

from tests.scratch import GIT_VERSION

LONG_NAME = "n" * 120
STRICT = '[commit]\npreset = "strict"\nmax_changed_lines = 5\n'


@pytest.fixture
def branch(repo):
    repo.git("switch", "-qc", "work")
    return repo


def attempt(checkout, *options, **settings):
    return checkout.run("git", "commit", "--allow-empty", *options, check=False, **settings)


def typing(text):
    """An editor in which the user types `text` above whatever git put there."""
    script = 'printf "%s\\n" "$TYPED" | cat - "$1" > "$1.new" && mv "$1.new" "$1"'
    return {"GIT_EDITOR": f"sh -c {shlex.quote(script)} editor", "TYPED": text}


def test_a_refusal_lists_every_fault_and_its_hint_retries_with_the_message(branch):
    body = "A paragraph that took a while to write.\n" * 40
    branch.write({"a": "1"}).git("add", "a")

    refused = attempt(branch, "-m", f"Feat: Add a.\n\n{body}")

    assert refused.stderr == (
        "error: The commit message was refused, so nothing was committed.\n"
        '  - "Feat" is not an allowed type. Write "feat".\n'
        '  - The subject starts with a capital. Write "add", or put a name in `backticks`.\n'
        "  - The subject ends with a full stop. Remove it.\n"
        "hint: Your message is kept. Correct it with this, adding any --amend, --all or paths that you gave: "
        f"git commit --edit --file {branch.path}/.git/gitext-refused-message\n"
    )
    retry = shlex.split(refused.stderr.rpartition("gave: ")[2])
    assert branch.run(*retry, env={"GIT_EDITOR": "false"}, check=False).status == 1
    branch.run(*retry, env={"GIT_EDITOR": "sed -i.old '1s/.*/feat: add a/'"})
    assert branch.git("log", "-1", "--format=%B") == f"feat: add a\n\n{body}".rstrip()
    assert branch.read("a", "HEAD") == "1"


@pytest.mark.parametrize(
    ("key", "value", "typed"),
    [
        ("core.commentChar", "#", "# a note\nfeat: add it"),
        ("core.commentChar", ";", "; a note\nfeat: add it"),
        ("core.commentString", "//", "// a note\nfeat: add it" if GIT_VERSION >= (2, 45) else "feat: add it"),
        ("commit.cleanup", "scissors", "feat: add it"),
    ],
)
def test_comments_and_a_verbose_diff_do_not_count(branch, key, value, typed):
    branch.git("config", key, value)
    branch.write({LONG_NAME: "x" * 300}).git("add", LONG_NAME)

    branch.git("commit", "--verbose", env=typing(typed))

    assert branch.git("log", "-1", "--format=%B") == "feat: add it"


def test_an_automatic_comment_mark_is_recognised(branch):
    branch.git("config", "core.commentChar", "auto")
    branch.write({LONG_NAME: ""}).git("add", LONG_NAME)
    editor = {"GIT_EDITOR": "true"}
    ambiguous = ("--edit", "-m", "#1 is the first line\nfeat: add it")

    passed = attempt(branch, "--edit", "-m", "feat: add it\n\n#1 asked for it", env=editor)
    judged = attempt(branch, *ambiguous, env=editor)

    assert passed.status == 0
    # Versions of git differ in the mark that they pick, so the verdict is compared with what this one stores.
    attempt(branch, "--no-verify", *ambiguous, env=editor)
    assert (judged.status == 0) == (branch.subjects()[-1] == "feat: add it")


def test_hash_lines_count_exactly_when_git_keeps_them(branch):
    message = "# not a comment\nfeat: add it"
    assert attempt(branch, "-m", message).status == 1

    branch.commit({LONG_NAME: ""}).git("commit", "--amend", env={"GIT_EDITOR": ":"})

    branch.git("config", "commit.cleanup", "strip")
    assert attempt(branch, "-m", message).status == 0

    branch.git("config", "commit.cleanup", "whitespace")
    assert attempt(branch, "--no-status", env=typing(message)).status == 1


def test_line_ends_and_encodings_are_judged_like_any_other(branch):
    for message in (b"fix: use CRLF\r\n\r\nA body.\r\n", b"fix: caf\xe9 menu\n", "feat: 添加登录功能\n".encode()):
        assert attempt(branch.write({"draft": message}), "--file", "draft").status == 0

    refused = attempt(branch.write({"draft": b"Caf\xe9: bad.\r\n"}), "--file", "draft")
    assert "ends with a full stop" in refused.stderr
    assert (branch.path / ".git/gitext-refused-message").read_bytes() == b"Caf\xe9: bad.\n"

    branch.git("config", "i18n.commitEncoding", "GBK")
    assert attempt(branch.write({"draft": f"feat: {'添' * 90}".encode("gbk")}), "--file", "draft").status == 0


def test_only_what_git_itself_writes_is_exempt(branch):
    for name in ("one", "two"):
        branch.git("switch", "-qc", name, "main")
        branch.commit({name: ""})
    branch.git("switch", "-q", "work")

    branch.git("merge", "--no-ff", "--no-edit", "one")
    branch.git("commit", "--amend", "--no-edit")
    assert attempt(branch, "-m", "Merge two helpers").status == 1

    branch.git("merge", "--squash", "two")
    assert attempt(branch, "-m", "my own words").status == 1
    branch.git("commit", "--no-edit")

    branch.git("revert", "--no-commit", "HEAD")
    branch.git("commit", "--no-edit")
    assert attempt(branch, "-m", "Revert my stuff").status == 1

    for option in ("--fixup=HEAD", "--squash=HEAD", "--fixup=amend:HEAD"):
        assert attempt(branch, option, env={"GIT_EDITOR": "true"}).status == 0


def test_strict_refuses_trailers_and_only_warns_of_size(branch):
    branch.configure(STRICT).commit({"a": ""})
    assert attempt(branch, "-m", "feat: add a", "--signoff").status == 1

    large = attempt(branch.write({"a": "line\n" * 6}), "--all", "-m", "feat: fill a")
    amended = attempt(branch, "--amend", "-m", "feat: fill a", "-m", "It was empty.")

    assert large.status == 0
    assert "warning: This commit will not land as it is. The commit changes 6 lines" in large.stderr
    assert (amended.status, amended.stderr) == (0, "")


def test_a_resolved_cherry_pick_passes_under_strict(branch):
    picked = branch.configure(STRICT).commit({"a": "1"}).tip()
    branch.commit({"a": "2"}).run("git", "cherry-pick", picked, check=False)
    branch.write({"a": "3"}).git("add", "a")

    branch.git("cherry-pick", "--continue")

    assert branch.git("log", "-1", "--format=%B") == "feat: change files"


def test_an_override_lets_a_message_pass_on_record(branch):
    before = branch.tip()

    branch.gitext("override", "--reason", "imported", "--", "git", "commit", "--allow-empty", "-m", "Old style")

    assert branch.subjects()[-1] == "Old style"
    assert [(note["gate"], note["reason"]) for note in branch.notes("overrides", before)] == [
        ("commit-message", "imported")
    ]


def test_the_size_of_a_commit_is_measured_without_locking_the_index(branch):
    branch.configure(STRICT).commit({"a": ""})
    hook = branch.git("rev-parse", "--path-format=absolute", "--git-path", "hooks/prepare-commit-msg")
    # As an editor's `git status` does at any moment.
    branch.write({hook: '#!/bin/sh\ntouch "$GIT_INDEX_FILE.lock"\n'}).run("chmod", "+x", hook)
    branch.write({"a": "line\n" * 6}).git("add", "a")

    large = attempt(branch, "-m", "feat: fill a")

    assert large.status == 0
    assert "The commit changes 6 lines" in large.stderr


@pytest.mark.parametrize("option", [("--cleanup=strip",), ("--cleanup", "strip")])
def test_comments_that_the_cleanup_option_strips_are_not_judged(branch, option):
    assert attempt(branch, *option, "-m", "# From a template.\nfeat: add it").status == 0
    assert attempt(branch, *option, "-m", "# feat: add it\nBad message").status == 1
    assert branch.subjects()[-1] == "feat: add it"
