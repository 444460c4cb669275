"""`doctor` examines the installation, and repairs it on request."""

from __future__ import annotations

import click

from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.setup.doctor import describe_diagnoses, examine_installation


@click.command("doctor", cls=ReplyCommand)
@click.option("--fix", is_flag=True, help="Repair what can be repaired. No work is deleted.")
@click.pass_obj
def doctor(session: Session, fix: bool) -> Reply:
    """Prove that each hook fires, and find what needs repair."""
    findings = examine_installation(session.project_without_refresh, fix=fix)
    return Reply(result={"findings": findings}, text="\n".join(describe_diagnoses(findings)))
