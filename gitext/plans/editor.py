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
        advice = f"{error.remediation}\nYour text is kept. To save it: git repo plan save {shell_word(path)}"
        raise error.with_fields(draft=path).replace(remediation=advice) from None
    files.remove(path)
    return saved
