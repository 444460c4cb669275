"""Scans what main has beyond origin/main for secrets, and prints the seconds that took and each file that has one.

A gate has started Python and opened the repository anyway, so the clock starts after that. Loading the scan counts.
"""

from __future__ import annotations

import time

from gitext.git import history
from gitext.git.repository import Repository
from gitext.project.config.model import SecretsConfig
from gitext.project.project import Project


def main() -> None:
    project = Project(Repository.discover())
    started = time.perf_counter()
    from gitext.gates.contents import secrets

    found = secrets.find(project, history.commits(project.repo, ["main"], ["origin/main"]), SecretsConfig())
    print(time.perf_counter() - started, *(finding.path for finding in found))


if __name__ == "__main__":
    main()
