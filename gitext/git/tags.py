"""Lists, makes and exchanges tags, and searches and commits the files of a release."""

from __future__ import annotations

from gitext.git.refs import TAGS, not_as_mirror
from gitext.git.remotes import QUIET_FETCH, ls_remote
from gitext.git.repository import Repository


def merged_into(repo: Repository, commit: str) -> list[str]:
    """Lists the tags that the commit reaches."""
    return _list_names(repo, f"--merged={commit}")


def containing(repo: Repository, name: str) -> list[str]:
    """Lists the tags that are at this tag's commit or descend from it."""
    return _list_names(repo, f"--contains={TAGS}{name}")


def pointing_at(repo: Repository, commit: str) -> list[str]:
    return _list_names(repo, f"--points-at={commit}")


def names(repo: Repository) -> list[str]:
    return _list_names(repo)


def _list_names(repo: Repository, *filters: str) -> list[str]:
    return repo.run("for-each-ref", "--format=%(refname:lstrip=2)", *filters, TAGS).lines


def on_remote(repo: Repository, remote: str) -> dict[str, str]:
    """Gives each of the remote's tags, with the id of what it points to in the end."""
    listed = ls_remote(repo.run, remote, only="--tags")
    # An annotated tag is listed twice, the second time with its commit.
    return {ref.removeprefix(TAGS).removesuffix("^{}"): target for ref, target in listed.items()}


def fetch(repo: Repository, remote: str) -> dict[str, str]:
    """Brings the tags that only the remote has, and gives all that it has, as `on_remote` does."""
    there = on_remote(repo, remote)
    if missing := [f"{TAGS}{name}:{TAGS}{name}\n" for name in there.keys() - names(repo)]:
        repo.run(*QUIET_FETCH, "--stdin", "--", remote, stdin="".join(missing).encode(errors="surrogateescape"))
    return there


def files_mentioning(repo: Repository, commit: str, texts: list[str]) -> list[str]:
    """Lists the commit's text files that hold any of the texts."""
    options = ("-z", "-l", "-I", "-F", "--no-color", "--full-name", "--no-recurse-submodules")
    found = repo.run("grep", *options, "-f", "-", commit, "--", stdin="\n".join(texts).encode(), ok=(0, 1))
    return [name.partition(":")[2] for name in found.fields]


def create(repo: Repository, name: str, commit: str, message: str) -> None:
    """Makes an annotated tag, signed if the user's settings say so."""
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
