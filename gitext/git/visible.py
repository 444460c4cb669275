"""Lists the paths that a commit of the whole work tree would hold."""

from __future__ import annotations

from gitext.git.repository import Repository


def modes(repo: Repository) -> dict[str, str]:
    """Each path with its mode in the index, which is empty for an untracked file."""
    rows = (row.partition("\t") for row in repo.run("ls-files", "-z", "--stage").fields)
    found = {path: facts[:6] for facts, _, path in rows}
    # Git does not call a file deleted if it is merely outside a sparse checkout.
    for path in repo.run("ls-files", "-z", "--deleted").fields:
        found.pop(path, None)
    return found | dict.fromkeys(repo.run("ls-files", "-z", "--others", "--exclude-standard").fields, "")
