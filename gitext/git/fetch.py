"""Reads what a fetch brought before, or without, moving a remote-tracking ref.

Fetches the history that a shallow or single-branch clone lacks. No ref moves.

Fetches one commit of another repository into a throwaway one.
"""

from __future__ import annotations

import os

from gitext import files
from gitext.git import refs
from gitext.git.process import LOCAL_VARIABLES, Finished, Git, GitError, as_lines
from gitext.git.remotes import QUIET_FETCH
from gitext.git.repository import ANY_STATUS, Repository


def fetched_tips(repo: Repository, remote: str, branch: str) -> list[str]:
    """What FETCH_HEAD holds for that branch of that remote, whether it was fetched by name or by URL."""
    lines = files.read_line(os.path.join(repo.git_dir, "FETCH_HEAD")).split("\n")
    sources = {}
    for line in filter(None, lines):
        object_id, _, description = line.partition("\t")
        description = description.partition("\t")[2]
        # A fetch of the remote's HEAD is described by the URL alone.
        if description.startswith(f"branch '{branch}' of ") or "' of " not in description:
            sources[description.removeprefix(f"branch '{branch}' of ")] = object_id
    if not sources:
        return []
    wanted = _place(repo, repo.run("ls-remote", "--get-url", "--", remote).text)
    return [object_id for url, object_id in sources.items() if _place(repo, url) == wanted]


def _place(repo: Repository, url: str) -> str:
    """The same text for each spelling of one repository's address: SSH or HTTPS, with or without a user or `.git`."""
    from urllib.parse import urlsplit

    host, colon, path = url.partition(":")
    if "://" in url:
        parts = urlsplit(url)
        host, path = parts.hostname or "", parts.path
    elif not colon or "/" in host:
        host, path = "", url
    path = path.rstrip("/").removesuffix(".git").rstrip("/")
    if host:
        return f"{host.rpartition('@')[2].lower()}:{path.lstrip('/')}"
    return os.path.realpath(os.path.join(repo.root or repo.git_dir, path))


def fork_point(repo: Repository, upstream: str, commit: str) -> str | None:
    """The newest former tip of `upstream` that `commit` was built on, which is where `git pull --rebase` cuts."""
    return repo.run("merge-base", "--fork-point", upstream, commit, ok=(0, 1, 128)).text or None


def boundary(repo: Repository) -> frozenset[str]:
    """The commits whose parents were not fetched."""
    return frozenset(files.read_line(os.path.join(repo.common_dir, "shallow")).split())


def deepen(repo: Repository, remote: str, by: int) -> bool:
    """Whether it got more history."""
    before = boundary(repo)
    if before:
        repo.run(*QUIET_FETCH, f"--deepen={by}", "--stdin", "--", remote, stdin=as_lines(before))
        # A running cat-file keeps the boundary that it started with.
        repo.close()
    return boundary(repo) != before


def fetch_object(repo: Repository, remote: str, object_id: str) -> None:
    """Asks for a commit or tag that is not here; a shallow clone gets it without its history."""
    if not repo.find(object_id):
        depth = ["--depth=1"] if boundary(repo) else []
        repo.run(*QUIET_FETCH, *depth, "--", remote, object_id, ok=ANY_STATUS)
        repo.close()


def look_up(repo: Repository, remote: str, name: str) -> str | None:
    """What a branch, a tag, a full ref name or HEAD stands for on the remote."""
    candidates = [name] if name == "HEAD" or name.startswith("refs/") else [refs.HEADS + name, f"refs/tags/{name}"]
    listed = dict(line.split("\t")[::-1] for line in repo.run("ls-remote", "--", remote, *candidates).lines)
    return next((listed[ref] for ref in candidates if ref in listed), None)


FETCHED = "FETCH_HEAD^{commit}"


def download_commit(url: str, ref: str, folder: str) -> Repository:
    """A bare repository in `folder`, in which FETCHED names the commit."""
    # Git fetches only between repositories of one object format.
    first_id = _git("ls-remote", "--", url, "HEAD", ref).text.partition("\t")[0] or ref
    object_format = "sha256" if len(first_id) == 64 else "sha1"
    _git("init", "--quiet", "--bare", "--template=", f"--object-format={object_format}", folder)
    _git("fetch", "--quiet", "--depth=1", "--no-tags", "--no-auto-gc", "--", url, ref, git_dir=folder)
    return Repository(common_dir=folder, git_dir=folder, root=None, object_format=object_format)


def _git(*arguments: str, git_dir: str = "") -> Finished:
    dropped = [name for name in LOCAL_VARIABLES if not name.startswith("GIT_CONFIG_")]
    environment = {name: value for name, value in os.environ.items() if name not in dropped}
    if not os.isatty(0):
        environment["GIT_TERMINAL_PROMPT"] = "0"
    finished = Git([f"--git-dir={git_dir}", *arguments] if git_dir else arguments, environment).finish()
    if finished.status:
        raise GitError(arguments[0], finished.stderr)
    return finished
