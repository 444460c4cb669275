"""Typing a refusal's hint into the same shell mends what was refused."""

import json
import os
import re

import pytest

from tests.gates.contents.test_secrets import TOKEN

PRELUDE = """\
set -e
r() { git-repo "$@"; }
change() { echo "$2" > "$1"; git add "$1"; git commit -qm "${3:-feat: change $1}"; }
begin() { top=$PWD; cd "$(r worktree add "$@")"; change "${1##*/}.txt" "$1"; cd "$top"; }
inside() { folder=.worktrees/$1; shift; (cd "$folder"; "$@"); }
publish() { git init -q --bare ../remote; git remote add origin "$PWD/../remote"; git push -qu origin main; }
configure() { (cd "$(r worktree add config)"; change .repo/config.toml "$1"); r worktree finish config; }
plan() { id=$(r plan add "$1" --json | sed 's/.*"id":"\\([^"]*\\)".*/\\1/'); }
push_theirs() { git clone -qb "$1" ../remote ../other; (cd ../other; change b b; git push -q); }
export GIT_EDITOR=true
"""
PLACEHOLDERS = {"NAME": "fresh", "BRANCH": "fresh", "MESSAGE": "'feat: all of it'", "TEXT": "hello"}
AGAIN = "the refused command"

# What to prepare, the command that is refused, and what must succeed once its hint has been typed.
QUICK = {
    "finished folder": ("begin a; cd .worktrees/a; r worktree finish", "status", AGAIN),
    "message, from main": (
        """begin "it's"; inside "it's" change b b 'fixup! nothing'""",
        """worktree finish "it's" --keep""",
        """test -f b -a -d ".worktrees/it's" """,
    ),
    "taken branch": ("git branch x; echo 1 > new", "worktree add a --branch x --carry", "test -f .worktrees/a/new"),
    "remote ahead, from main": (
        "publish; begin a; r push wt/a; push_theirs wt/a; inside a change c c",
        "push wt/a",
        'r push wt/a; test ! -f "$top/b" -a -f "$top/.worktrees/a/b"',
    ),
}
LONG = {
    "deleted subfolder": (
        "begin a; mkdir .worktrees/a/d; inside a change d/f f; cd .worktrees/a/d; r worktree finish",
        "status",
        AGAIN,
    ),
    "removed folder": ("begin a; cd .worktrees/a; r worktree remove a", "worktree list", AGAIN),
    "name in use": ("begin 'a$b'", "worktree add 'a$b'", "test -f 'a$b.txt'"),
    "nested name": ("begin a; echo 1 > new", "worktree add a/b --carry", "test -f .worktrees/a-b/new"),
    "nested branch": ("git branch x/y", "worktree add a --branch x --owner 'A B'", "r worktree list | grep 'A B'"),
    "default branch": ("", "worktree add a --branch main", "test -d .worktrees/a"),
    "invalid name": ("", "worktree add 'a b'", "test -d .worktrees/fix-login"),
    "remote's branch": ("publish", "worktree add a --branch origin/x", "git rev-parse x"),
    "made by hand": ("git worktree add -q .worktrees/a", "worktree add a", "r worktree path a"),
    "lost folder": ("r worktree add a; rm -r .worktrees/a", "worktree add a", AGAIN),
    "failed setup": ("configure 'worktree.setup = \"false\"'", "worktree add a", "test -d .worktrees/a"),
    "carry in a bisect": (
        "begin a; git bisect start; echo 1 > new; cd .worktrees/a",
        "worktree add b --carry",
        AGAIN,
    ),
    "remove with changes": ("begin a; echo 1 > .worktrees/a/new", "worktree remove a", "test ! -d .worktrees/a"),
    "remove when locked": ("begin a; git worktree lock .worktrees/a", "worktree remove a", AGAIN),
    "restore a reused name": ("begin a; r worktree remove a; r worktree add a", "worktree restore wt/a", AGAIN),
    "missing folder": ("begin a; rm -r .worktrees/a", "worktree exec a -- true", "! r worktree path a"),
    "finish in main": ("begin a", "worktree finish", "test -f a.txt"),
    "finish detached": ("begin a; inside a git switch -q --detach", "worktree finish a", AGAIN),
    "finish with edits": (
        "begin a; echo 2 > .worktrees/a/a.txt; export GIT_EDITOR='echo feat: more >'",
        "worktree finish a",
        AGAIN,
    ),
    "finish before parent": ("begin a; begin b --base wt/a", "worktree finish b", AGAIN),
    "failed check": (
        "configure 'checks.t.run = \"test ! -f a.txt\"'; begin a; cd .worktrees/a",
        "worktree finish --keep -m 'feat: one'; git rm -q a.txt; change b b",
        "test -d \"$top/.worktrees/a\"; git log -1 --format=%s main | grep 'feat: one'",
    ),
    "secret, from main": (
        f"begin a; inside a change key {TOKEN}; export GIT_SEQUENCE_EDITOR='sed -i.bak s/^pick/drop/'",
        "worktree finish a",
        AGAIN,
    ),
    "update in main": ("begin a", "worktree update", "true"),
    "unknown check": ("configure 'checks.lint.run = \"true\"'", "check lnit", "true"),
    "fixable check": (
        'configure \'checks.t = {run = "test ! -f f", fix = "rm f"}\'; begin a; cd .worktrees/a; touch f',
        "check",
        AGAIN,
    ),
    "unknown command": ("configure 'commands.hello.run = \"touch said\"'", "run helo", "test -f said"),
    "wrong guess": ("", "land", "true"),
    "no plan": ("", "next --claim", "true"),
    "archived plan": ("plan One; r plan archive $id", "worktree add a --plan $id", AGAIN),
    "held claim": ("plan One; r claim take $id --owner a", "claim take $id --owner b", AGAIN),
    "no claim": ("plan One", "claim renew $id", AGAIN),
    "unknown box": ("plan One", "plan tick $id 7", "true"),
    "bad duration": ("", "away soon", "r away --end"),
    "no env file": ("", "env ls", AGAIN),
    "exposed key": (
        "r env init; echo v | r env set A --scope dev; chmod 644 $(find ~/.config -type f)",
        "env get A --scope dev",
        AGAIN,
    ),
    "stale agent files": ("begin a; cd .worktrees/a", "agents sync --check", AGAIN),
    "broken hooks": ("rm -r .git/hooks", "doctor", AGAIN),
    "stale index": ("begin a; cd .worktrees/a; mkdir docs; echo '# A' > docs/a.md", "docs --check", AGAIN),
    "watch as json": ("", "status --watch", "true"),
    "message of one commit, from main": (
        "begin a; inside a git -c core.hooksPath=/dev/null commit -q --amend -m wip"
        "; export GIT_EDITOR='echo feat: a >'",
        "worktree finish a",
        AGAIN,
    ),
    "unknown branch to push": ("publish; begin a; r worktree finish a", "push typo", "! git diff --quiet origin/main"),
    "remote ahead, no worktree": (
        "publish; begin a; r push wt/a; push_theirs wt/a; inside a change c c; r worktree remove a",
        "push wt/a",
        'r push wt/a; test ! -f "$top/b"',
    ),
    "secret in a push, from another worktree": (
        f"publish; begin a; inside a change key {TOKEN}; begin b; cd .worktrees/b"
        "; export GIT_SEQUENCE_EDITOR='sed -i.bak s/^pick/drop/'",
        "push wt/a",
        'r push wt/a; test -f "$top/.worktrees/b/b.txt"',
    ),
    "named like an option": (
        "configure 'checks.t.run = \"test ! -f squash.txt\"'; begin squash; cd .worktrees/squash",
        "worktree finish -m 'feat: one'; git rm -q squash.txt; change b b",
        "git -C \"$top\" log -1 --format=%s | grep 'feat: one'",
    ),
    "undo a pushed landing": (
        "publish; begin a; r worktree finish a; r push",
        'undo; cd "$(r worktree add back)"',
        'r worktree finish; test ! -f "$top/a.txt"',
    ),
    "finish in a merge": (
        "begin a; git branch x $(git commit-tree -p main -m 'feat: x' main^{tree})"
        "; inside a git merge --no-ff --no-commit x",
        "worktree finish a",
        AGAIN,
    ),
    "damaged label": (
        "begin a; for f in .git/worktrees/a/gitext*.json; do echo > $f; done; cd .worktrees/a",
        "worktree finish",
        AGAIN,
    ),
    "adopt detached": ("git worktree add -q --detach ../d", "worktree adopt ../d", AGAIN),
    "restore a moved branch": (
        "begin a; r worktree remove a; git branch -f wt/a main",
        "worktree restore a",
        "r worktree restore a; test -f .worktrees/a/a.txt",
    ),
    "deleted target": (
        "git branch next; begin a --onto next; git -c core.hooksPath=/dev/null branch -D next",
        "worktree finish a",
        AGAIN,
    ),
    "target as an alias": (
        "git branch next; begin a --onto next"
        "; git -c core.hooksPath=/dev/null symbolic-ref refs/heads/next refs/heads/main",
        "worktree finish a",
        AGAIN,
    ),
    "tag only here": ("publish; git tag v1.0.0; begin a; r worktree finish a", "release", AGAIN),
}
CASES = QUICK | (LONG if os.environ.get("GITEXT_TEST_LONG") else {})


def find_command(hint):
    command = re.search(r"(?:^|: )((?:git|cd|chmod) .*)", hint)[1]
    command = re.sub(r"\bgit (repo|ext) ", "git-repo ", command)
    return re.sub(r"\b[A-Z]{4,}\b", lambda word: PLACEHOLDERS.get(word[0], word[0]), command)


@pytest.mark.parametrize("case", CASES)
def test_typing_the_hint_mends_the_refusal(repo, tmp_path, case):
    prepare, refused, proof = CASES[case]
    shell = repo.start("bash", "-s")
    command, _, by_hand = refused.partition("; ")
    shell.process.stdin.write(
        f"{PRELUDE}{{ {prepare or ':'}; }} >&2 </dev/null\nr --json {command} </dev/null || true\necho\n"
    )
    shell.process.stdin.flush()
    answer = json.loads(shell.process.stdout.readline() or shell.wait().stdout)
    assert not answer["ok"], answer

    typed = find_command(answer["error"]["remediation"])
    print(answer["error"]["message"], typed)

    steps = [by_hand, typed, f"r {command}" if proof is AGAIN else proof]
    shell.wait(stdin="".join(f"{{ {step}; }} </dev/null\n" for step in steps if step))
