"""Writes a tree that differs from another in one file."""

from __future__ import annotations

from gitext.git.process import as_fields
from gitext.git.repository import Repository


def with_file(repo: Repository, tree: str, path: str, content: bytes) -> str:
    """The file's folder must exist in the tree."""
    name, _, below = path.partition("/")
    if below:
        folder = repo.resolve(f"{tree}:{name}")
        assert folder
        entry = f"040000 tree {with_file(repo, folder, below, content)}"
    else:
        entry = f"100644 blob {repo.run('hash-object', '-w', '--stdin', stdin=content).text}"
    rows = [row for row in repo.run("ls-tree", "-z", "--full-tree", tree).fields if row.partition("\t")[2] != name]
    listing = as_fields([*rows, f"{entry}\t{name}"])
    return repo.run("mktree", "-z", "--missing", stdin=listing).text
