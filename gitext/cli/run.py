"""`git repo run`.

`git repo install`.
"""

from __future__ import annotations

from gitext.checks.commands import catalog, foreground, package_installs
from gitext.cli.command import Reply, Session, Table, argument, command, dry_run_option, option
from gitext.project.config.loading import CONFIG_PATH, PACKAGES_PATH
from gitext.project.console import spell
from gitext.setup.refresh import refresh


@command("run")
@option("--brief", is_flag=True, help="Print only the status and the last lines, and keep the full log.")
@argument("name", required=False)
@argument("arguments", nargs=-1, metavar="[-- ARGS]")
def run(session: Session, brief: bool, name: str | None, arguments: tuple[str, ...]) -> Reply:
    """Run one of the project's commands from its root, or list them."""
    known = catalog.read(session.project)
    if name is None:
        return _listed(session, known)
    ran = foreground.run(session.project, known.find(name), arguments, logged=brief or session.wants_json)
    summary = f"{ran.tail}\n{ran.name} exited with status {ran.status} after {ran.seconds:.1f} s. Full log: {ran.log}"
    return Reply(result=ran, text=summary.lstrip("\n") if brief else "", status=ran.status)


def _listed(session: Session, known: catalog.Catalog) -> Reply:
    for note in known.notes:
        session.console.warn(spell(note))
    rows = [(it.name, it.source, it.description) for it in known.commands.values()]
    commands = [{"name": name, "source": source, "description": description} for name, source, description in rows]
    return Reply(
        result={"commands": commands, "notes": known.notes},
        table=Table(headings=("NAME", "FROM", "DESCRIPTION"), rows=rows),
        text="" if rows else f"There are no commands. Add some under [commands] in {CONFIG_PATH}",
    )


# The project's own .gitignore may match a package's files.
_COMMIT = f"Stage it for a commit with: git add --force :/{PACKAGES_PATH}"


@command("install")
@argument("source")
@option("--ref", metavar="REF", help="A branch, tag or full commit id of the git repository SOURCE.")
@option("--subdir", metavar="FOLDER", default="", help="The package's folder within SOURCE.")
@option("--update", is_flag=True, help="SOURCE is a package's name: install it again from where it came.")
@option("--remove", is_flag=True, help="SOURCE is a package's name: remove it.")
@dry_run_option
def install(
    session: Session, source: str, ref: str | None, subdir: str, update: bool, remove: bool, dry_run: bool
) -> Reply:
    """Add a package of commands and checks from a folder or a git repository."""
    if (remove and (update or ref or subdir)) or (update and subdir):
        raise session.usage_error("--remove takes a name alone, and --update a name and perhaps --ref.")
    if remove:
        package_installs.remove(session.project, source, dry_run=dry_run)
        text = f"Would remove {source}." if dry_run else f"Removed {source}. {_COMMIT}"
        return Reply(result={"name": source, "dry_run": dry_run}, text=text)
    if update:
        done = package_installs.update(session.project, source, ref, dry_run=dry_run)
    else:
        done = package_installs.install(session.project, source, ref, subdir, dry_run=dry_run)
    # A commit-stage check needs the pre-commit hook.
    refresh(session.project)
    text = _described(done, dry_run) if done.changed else f"{done.name} is up to date."
    return Reply(result={**vars(done), "dry_run": dry_run}, text=text)


def _described(done: package_installs.Installation, dry_run: bool) -> str:
    pinned = f" at {done.lock.commit[:12]}" if done.lock.commit else ""
    added = {"Commands": done.commands, "Checks": done.checks, "Runs after each push": done.triggers}
    lines = [f"{'Would install' if dry_run else 'Installed'} {done.name} from {done.lock.source}{pinned}."]
    lines += [f"  {kind}: {', '.join(names)}" for kind, names in added.items() if names]
    return "\n".join(lines if dry_run else [*lines, _COMMIT])
