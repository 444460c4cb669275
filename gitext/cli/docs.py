"""`docs`."""

from __future__ import annotations

from gitext.cli.command import Reply, Session, command, option
from gitext.text import counted


@command("docs")
@option("--check", is_flag=True, help="Change nothing, and also fail if the index is out of date.")
def docs(session: Session, check: bool) -> Reply:
    """Update the docs index, and check links, anchors and code samples."""
    from gitext.docs.checking import check_docs

    checked = check_docs(session.project, write=not check)
    updated = f"Updated the index in {checked.written}.\n" if checked.written else ""
    return Reply(result=checked, text=f"{updated}Found no problem in {counted(checked.pages, 'page')}.")
