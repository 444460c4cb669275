"""`install` adds, updates or removes a package of commands and checks."""

from __future__ import annotations

import click

from gitext.checks.commands import package_installs
from gitext.cli.options import dry_run_option, refuse_empty
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.project.config.loading import PACKAGES_PATH
from gitext.setup.refresh import refresh_hooks

# The project's own .gitignore may match a package's files.
_HOW_TO_COMMIT = f"Stage it for a commit with: git add --force :/{PACKAGES_PATH}"


@click.command("install", cls=ReplyCommand)
@click.argument("source")
@click.option(
    "--ref", metavar="REF", callback=refuse_empty, help="A branch, tag or full commit id of the git repository SOURCE."
)
@click.option("--subdir", metavar="FOLDER", default="", help="The package's folder within SOURCE.")
@click.option("--update", is_flag=True, help="SOURCE is a package's name: install it again from where it came.")
@click.option("--remove", is_flag=True, help="SOURCE is a package's name: remove it.")
@dry_run_option
@click.pass_obj
def install(
    session: Session, source: str, ref: str | None, subdir: str, update: bool, remove: bool, dry_run: bool
) -> Reply:
    """Add a package of commands and checks from a folder or a git repository."""
    if (remove and (update or ref or subdir)) or (update and subdir):
        raise session.usage_error("--remove takes a name alone, and --update a name and perhaps --ref.")
    if remove:
        package_installs.remove(session.project, source, dry_run=dry_run)
        text = f"Would remove {source}." if dry_run else f"Removed {source}. {_HOW_TO_COMMIT}"
        return Reply(result={"name": source, "dry_run": dry_run}, text=text)
    if update:
        done = package_installs.update(session.project, source, ref, dry_run=dry_run)
    else:
        done = package_installs.install(session.project, source, ref, subdir, dry_run=dry_run)
    # A commit-stage check needs the pre-commit hook.
    refresh_hooks(session.project)
    text = _describe_installation(done, dry_run) if done.changed else f"{done.name} is up to date."
    return Reply(result={**vars(done), "dry_run": dry_run}, text=text)


def _describe_installation(done: package_installs.Installation, dry_run: bool) -> str:
    pinned = f" at {done.lock.commit[:12]}" if done.lock.commit else ""
    added = {"Commands": done.commands, "Checks": done.checks, "Runs after each push": done.triggers}
    lines = [f"{'Would install' if dry_run else 'Installed'} {done.name} from {done.lock.source}{pinned}."]
    lines += [f"  {kind}: {', '.join(names)}" for kind, names in added.items() if names]
    return "\n".join(lines if dry_run else [*lines, _HOW_TO_COMMIT])
