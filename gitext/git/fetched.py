"""Reads what a fetch brought before, or without, moving a remote-tracking ref."""

from __future__ import annotations

import os

from gitext import files
from gitext.git.repository import Repository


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
