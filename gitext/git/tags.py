"""Lists, makes and exchanges tags, and commits a worktree's files."""

from __future__ import annotations

from gitext.git.refs import TAGS, not_as_mirror
from gitext.git.remote_branches import QUIET_FETCH
from gitext.git.repository import Repository


def merged_into(repo: Repository, commit: str) -> list[str]:
    return repo.run("for-each-ref", "--format=%(refname:lstrip=2)", f"--merged={commit}", TAGS).lines


def fetch(repo: Repository, remote: str) -> set[str]:
    """Brings the tags that only the remote has, and gives the names of all that it has."""
    listed = repo.run("ls-remote", "--refs", "--tags", "--", remote).lines
    there = {line.partition("\t")[2] for line in listed}
    if missing := [f"{ref}:{ref}\n" for ref in there if not repo.find(ref)]:
        repo.run(*QUIET_FETCH, "--stdin", "--", remote, stdin="".join(missing).encode(errors="surrogateescape"))
    return {ref.removeprefix(TAGS) for ref in there}


def create(repo: Repository, name: str, commit: str, message: str) -> None:
    """An annotated tag, signed if the user's settings say so."""
    repo.run("tag", "--cleanup=whitespace", "--file=-", "--", name, commit, stdin=message.encode(errors="replace"))


def push(repo: Repository, remote: str, name: str) -> None:
    repo.run(
        *not_as_mirror(repo, remote),
        "push",
        "--quiet",
        "--no-follow-tags",
        "--",
        remote,
        f"{TAGS}{name}:{TAGS}{name}",
        as_user=True,
    )


def commit_files(repo: Repository, paths: list[str], message: str) -> None:
    repo.run("--literal-pathspecs", "add", "--sparse", "--", *paths)
    repo.run("commit", "--quiet", "--file=-", stdin=message.encode(), as_user=True)
