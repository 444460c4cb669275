"""Lets a person edit a plan in git's editor, without ever losing the text that they typed."""

from __future__ import annotations

import os

from gitext import files
from gitext.errors import GitextError
from gitext.git import preferences
from gitext.plans import revisions
from gitext.plans.model import Plan
from gitext.plans.save import save_plan
from gitext.project.project import Project
from gitext.text import shell_word


def edit_in_editor(project: Project, current: Plan) -> Plan:
    """Opens the plan in the editor and saves the result. If that fails, the draft stays and the error names it."""
    path = project.state("drafts", f"{current.id}-{os.urandom(3).hex()}.md")
    files.write_atomically(path, revisions.editable_text(project, current).encode())
    try:
        preferences.open_editor(project.repo, path)
        saved = save_plan(project, files.read_bytes(path) or b"", plan_id=current.id, revision=current.revision)
    except GitextError as error:
        # A stale draft would be refused again.
        is_stale = isinstance(error, revisions.RevisionConflict)
        save = f"git repo plan save --id {current.id} {shell_word(path)}"
        kept = f"Your text is kept in {path}" if is_stale else f"Your text is kept. To save it: {save}"
        raise error.with_fields(draft=path).replace(remediation=f"{error.remediation}\n{kept}") from None
    files.remove(path)
    return saved
