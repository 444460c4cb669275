"""Reads what git tells its hooks about a push, and what the other side holds."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from gitext.git import history, refs
from gitext.git.command_line import Options, calling_command
from gitext.git.process import as_lines
from gitext.git.refs import RefUpdate
from gitext.git.remotes import ls_remote
from gitext.git.repository import Repository


def parse_pre_push(lines: bytes) -> list[RefUpdate]:
    """Parses pre-push's lines, `SOURCE NEW REF OLD`. The source is as the user typed it and may hold spaces."""
    rows = (line.rsplit(" ", 3) for line in os.fsdecode(lines).split("\n") if line)
    return [_make_update(ref, old, new) for _source, new, ref, old in rows]


def parse_pre_receive(lines: bytes) -> list[RefUpdate]:
    """Parses pre-receive's lines, `OLD NEW REF`."""
    rows = (line.split(" ", 2) for line in os.fsdecode(lines).split("\n") if line)
    return [_make_update(ref, old, new) for old, new, ref in rows]


def _make_update(ref: str, old: str, new: str) -> RefUpdate:
    return RefUpdate(ref=ref, old=refs.object_or_none(old), new=refs.object_or_none(new))


def commit_of(repo: Repository, name: str | None) -> str | None:
    """Returns the commit that an id or a tag leads to, if this repository has it."""
    return repo.resolve(f"{name}^{{commit}}") if name else None


def tag_messages(repo: Repository, updates: Sequence[RefUpdate]) -> Iterator[tuple[str, bytes]]:
    """Yields each ref that gets an annotated tag, with the tag's message. A tag of a tag brings both messages."""
    for update in updates:
        name = None if update.ref.startswith(refs.HEADS) else update.new
        while name and (found := repo.find(name)) and found.kind == "tag":
            tag = history.read_object(repo, name)
            yield update.ref, tag.message
            name = tag.headers.get("object")


def grafted_commits(repo: Repository, updates: Sequence[RefUpdate], published: Sequence[str]) -> list[history.Commit]:
    """Lists the commits that the running push sends only because of `info/grafts`, parents first.

    Git packs by grafted parents, unlike replaced ones. The remote keeps such commits, although no ref leads there.
    """
    grafts = os.environ.get("GIT_GRAFT_FILE", os.path.join(repo.common_dir, "info", "grafts"))
    if not os.path.isfile(grafts):
        return []
    tips = [tip for update in updates if (tip := commit_of(repo, update.new))]
    question = as_lines([*tips, *(f"^{tip}" for tip in published)])
    sent = repo.run("rev-list", "--stdin", stdin=question, env={"GIT_GRAFT_FILE": os.path.abspath(grafts)}).lines
    return history.commits(repo, sent, [*tips, *published]) if sent else []


def remote_named(repo: Repository, name_or_url: str) -> str | None:
    """Finds the configured remote that has this name or URL."""
    names = refs.remotes(repo)
    by_url = (name for name in names if name_or_url in repo.settings[f"remote.{name}.url"])
    return name_or_url if name_or_url in names else next(by_url, None)


def advertised(repo: Repository, url: str) -> dict[str, str]:
    """Lists the refs at a URL, each with its id."""
    return ls_remote(repo.run, url, only="--refs")


def mirror_deletions(repo: Repository, remote: str, url: str) -> list[RefUpdate]:
    """Lists what the running push deletes if it is a mirror. Git gives pre-push no line for these."""
    if not (repo.is_enabled(f"remote.{remote}.mirror") or calling_command().has("--mirror")):
        return []
    own = refs.list_refs(repo)
    return [RefUpdate(ref=ref, old=tip, new=None) for ref, tip in advertised(repo, url).items() if ref not in own]


def asks_for_dry_run(arguments: tuple[str, ...]) -> bool:
    """Says whether these arguments of `git push` hold --dry-run, the start of that, or -n among other letters."""
    return Options(arguments, "-o").has("-n --dr --dry-run")
