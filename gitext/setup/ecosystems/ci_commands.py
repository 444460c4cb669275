"""Reads which commands a project's own CI runs. Only those are known to pass on its default branch."""

from __future__ import annotations

import glob
import re

from gitext.setup.ecosystems.project_files import read_text

_CI_FILES = (
    ".github/workflows/*.y*ml",
    ".github/actions/*/action.y*ml",
    ".gitea/workflows/*.y*ml",
    ".forgejo/workflows/*.y*ml",
    ".gitlab-ci.yml",
    ".circleci/config.yml",
    ".travis.yml",
    "azure-pipelines.yml",
    "Jenkinsfile",
)
_COMMENT_OR_TITLE = re.compile(r"(^|[ \t])#.*|^[ \t-]*name:.*", re.MULTILINE)


def read_ci(root: str) -> str:
    """Returns the text of all CI files, without comments and the titles of steps, and with continued lines joined."""
    names = [name for pattern in _CI_FILES for name in sorted(glob.glob(pattern, root_dir=root))]
    text = "\n".join(read_text(root, name) for name in names)
    return _COMMENT_OR_TITLE.sub("", text).replace("\\\n", " ")
