"""Works out what git will store from a message file, which the commit-msg hook sees before git cleans it up.

`git stripspace` cannot do this: it neither cuts at the scissors nor handles `core.commentChar=auto`.
"""

from __future__ import annotations

from gitext.git.repository import Repository

_SCISSORS = " ------------------------ >8 ------------------------"
_AUTOMATIC_MARKS = frozenset("#;@!$%^&|:")


def stored_text(repo: Repository | None, content: bytes, *, edited: bool, mode: str = "") -> str:
    """Returns the message without comments or what is below the scissors. With no repository, git's defaults apply.

    `mode` is the value of `--cleanup`, which outranks the setting.
    """
    text = _decode_message(repo, content).replace("\r\n", "\n")
    lines = text.split("\n")
    if all(line[0].isalnum() for line in lines if line):
        # Nothing here looks like a comment, which spares most commits the process that reads git's config.
        return text

    mark = _find_comment_mark(repo, lines)
    if mark + _SCISSORS in lines:
        lines = lines[: lines.index(mark + _SCISSORS)]
    mode = mode or (repo.setting("commit.cleanup", "default") if repo else "default")
    if mode == "strip" or (mode == "default" and (edited or _ends_in_gits_comments(lines, mark))):
        lines = [line for line in lines if not line.startswith(mark)]
    return "\n".join(lines)


def encode_message(repo: Repository, text: str) -> bytes:
    """Encodes the text as git expects it in a message file."""
    try:
        return text.encode(repo.setting("i18n.commitencoding", "utf-8"), "surrogateescape")
    except (LookupError, UnicodeError):
        return text.encode(errors="surrogateescape")


def _decode_message(repo: Repository | None, content: bytes) -> str:
    try:
        if repo and not content.isascii():
            return content.decode(repo.setting("i18n.commitencoding", "utf-8"), "surrogateescape")
    except (LookupError, UnicodeError):
        pass
    return content.decode(errors="surrogateescape")


def _find_comment_mark(repo: Repository | None, lines: list[str]) -> str:
    chosen = {repo.setting("core.commentchar").lower(), repo.setting("core.commentstring").lower()} if repo else {""}
    if repo is None or chosen == {""}:
        return "#"
    if "auto" in chosen:
        # Git picked a mark that the message did not use, and its own comments come last.
        marks = (line[0] for line in reversed(lines) if line[:1] in _AUTOMATIC_MARKS and line[1:] in ("", _SCISSORS))
        return next(marks, "#")
    # Which of the two settings counts depends on their order and on git's version, so git is asked.
    return repo.run("stripspace", "--comment-lines", stdin=b"x\n").text.removesuffix(" x")


def _ends_in_gits_comments(lines: list[str], mark: str) -> bool:
    """Spots the commits that git strips although the hook is told that there is no editor.

    They come from a script's own `GIT_EDITOR=:`, and from `cherry-pick --continue` without a terminal.
    """
    last = next(filter(None, reversed(lines)), "")
    return last.startswith(mark) and (mark in lines or f"{mark} Conflicts:" in lines)
