"""Names candidate branches, and describes the empty commit at the tip of each.

A forge keeps statuses by commit. With a commit of its own, a run inherits no result from an earlier run on the same
content, leaves no failure on the commits that land, and is not skipped for a `[skip ci]` in the last message.
"""

from __future__ import annotations

import os
import re
import time
from collections.abc import Sequence

from gitext.git import history
from gitext.git.refs import HEADS, RefUpdate
from gitext.git.repository import Repository
from gitext.project.config.model import CANDIDATE_PREFIX


def choose_name() -> str:
    """Returns a name that no other run has, in any clone. Its time shows which branches are long dead."""
    return f"{CANDIDATE_PREFIX}{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{os.urandom(6).hex()}"


def word_message(branch: str) -> str:
    return f"ci: check {branch}\n"


def find_markers(repo: Repository, tips: dict[RefUpdate, str]) -> Sequence[str]:
    """Picks the tips that are such commits. They bring no file and no text of anyone's, so no rule is about them."""
    own = {tip: update.branch for update, tip in tips.items() if update.ref.startswith(HEADS + CANDIDATE_PREFIX)}
    return [
        commit.id
        for commit in (history.commits(repo, list(own), (), "--no-walk") if own else ())
        if re.fullmatch(r"\d{8}-\d{6}-[0-9a-f]{12}", own[commit.id].removeprefix(CANDIDATE_PREFIX))
        and commit.message == word_message(own[commit.id])
        and [repo.tree_of(parent) for parent in commit.parents] == [commit.tree]
    ]
