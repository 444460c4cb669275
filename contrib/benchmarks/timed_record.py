"""Appends or reads a record on SUBJECT, and prints the seconds that took and how many records it has then.

It times itself, since the interpreter's start would hide the difference between few records and many.
"""

from __future__ import annotations

import sys
import time

from gitext.git.repository import Repository
from gitext.project.project import Project
from gitext.project.records import store
from gitext.project.records.kinds import OverrideRecord


def main(action: str, subject: str) -> None:
    project = Project(Repository.discover())
    record = OverrideRecord.new(project, subject, gate="benchmark", reason="new")
    started = time.perf_counter()
    if action == "append":
        store.append(project, [record])
    else:
        store.read(project, OverrideRecord, subject)
    print(time.perf_counter() - started, len(store.read(project, OverrideRecord, subject)))


if __name__ == "__main__":
    main(*sys.argv[1:])
