"""Remembers that the remote of the records takes no writes from a contributor, so that no push complains again.

Git cannot tell a login that lacks the right from one that has expired. So only a clone that pushes to a fork, and that
has never shared a record, counts as a contributor's. Even that tries again each day, and is reminded each week.
"""

from __future__ import annotations

import contextlib
import re
import time

from gitext.git import remotes
from gitext.project import state_files
from gitext.project.project import Project
from gitext.value import Value

_RETRY_SECONDS = 86400
_REMINDER_SECONDS = 7 * 86400

# How git and the forges word a missing login or right. The last is what a push URL such as `no_push` brings.
_DENIALS = re.compile(
    r"error: 40[13]|permission|authentication failed|could not read (username|password)|not allowed to"
    r"|access denied|not authorized|does not appear to be a git repository",
    re.IGNORECASE,
)


class WriteAccess(Value):
    """What became of this clone's attempts to give records to the remote at `url`."""

    url: str
    has_shared: bool = False
    refused_at: float = 0
    told_at: float = 0


def is_denial(complaint: str) -> bool:
    """Says whether git's complaint is about who is pushing, and not about the network."""
    return _DENIALS.search(complaint) is not None


def keeps_records_local(project: Project) -> bool:
    return bool(_read(project).refused_at) and _pushes_to_fork(project)


def was_refused_lately(project: Project) -> bool:
    return 0 <= time.time() - _read(project).refused_at < _RETRY_SECONDS and _pushes_to_fork(project)


def note_shared(project: Project) -> None:
    known = _read(project)
    if not known.has_shared:
        _write(project, WriteAccess(url=known.url, has_shared=True))


def note_refusal(project: Project) -> bool:
    """Notes that the remote took nothing, if this is a contributor's clone, and says whether it is."""
    known = _read(project)
    if known.has_shared or not _pushes_to_fork(project):
        return False

    now = time.time()
    is_due = not 0 <= now - known.told_at < _REMINDER_SECONDS
    _write(project, known.replace(refused_at=now, told_at=now if is_due else known.told_at))
    if is_due:
        project.listener.warn(f"{describe(project)} If you should have write access there, run: git repo sync")
    return True


def describe(project: Project) -> str:
    return f"{project.remote} takes no writes from you, so records and claims stay in this clone."


def _pushes_to_fork(project: Project) -> bool:
    return bool(remotes.list_push_remotes(project.repo) - {project.remote})


def _read(project: Project) -> WriteAccess:
    url = remotes.without_credentials(project.repo.setting(f"remote.{project.remote}.url"))
    known = state_files.load(project.state("write-access.json"), WriteAccess)
    return known if known and known.url == url else WriteAccess(url=url)


def _write(project: Project, access: WriteAccess) -> None:
    # Without the note, the next push only asks again.
    with contextlib.suppress(OSError):
        state_files.save(project.state("write-access.json"), access)
