"""Chooses the workflow's place in the checkout, and writes it unless a person's file is there."""

from __future__ import annotations

import os
import re

from gitext import files
from gitext.errors import Refusal, UsageError
from gitext.forge.base import Forge
from gitext.forge.github import GitHub
from gitext.forge.gitlab import GitLab
from gitext.forge.remote_forge import require_forge
from gitext.project.config.model import checks_on_ci
from gitext.project.project import Project
from gitext.setup import seals
from gitext.setup.ci_workflow import jobs, source
from gitext.setup.ci_workflow.jobs import Flavour
from gitext.text import some
from gitext.value import Value

_COMMAND = "init --ci"
_GITLAB_MAIN = ".gitlab-ci.yml"
_GITLAB_INCLUDE = "include:\n  - local: {}\n"
_GIVEN_SOURCE = "# Chosen with --source, and kept until it is given again: "
# Gitea and Forgejo read only the first of these that exists, so a new folder could switch other workflows off.
_FOLDERS: dict[Flavour, tuple[str, ...]] = {
    "github": (".github/workflows",),
    "gitlab": (".gitlab",),
    "gitea": (".gitea/workflows", ".github/workflows"),
    "forgejo": (".forgejo/workflows", ".gitea/workflows", ".github/workflows"),
}


class Workflow(Value):
    """What `init --ci` did, or would do. `written` lists the files that change."""

    forge: Flavour
    path: str
    text: str
    source: str
    checks: list[str]
    written: list[str]
    is_users: bool
    """Whether a person wrote or edited the file at `path`."""


def write(project: Project, given_source: str | None, *, dry_run: bool) -> Workflow:
    """Writes the workflow for this checkout's config. A dry run gives the text even where the file must stay."""
    root = project.repo.root
    if root is None:
        raise UsageError("NO_WORK_TREE", "There is no checkout here to write a workflow into.")
    config = project.checkout_config()
    flavour = _choose_flavour(require_forge(project, config), root)
    folders = _FOLDERS[flavour]
    path = next((folder for folder in folders if os.path.isdir(f"{root}/{folder}")), folders[0]) + "/gitext.yml"
    old = files.read_loosely(f"{root}/{path}")
    is_users = not _is_free(root, path, old)
    if is_users and not dry_run:
        raise Refusal(
            "CI_WORKFLOW_KEPT",
            f"{path} was written or edited by hand, or is behind a link, so it was left as it is.",
            remediation="To see what would be written, run: git repo init --ci --dry-run",
            fields={"path": path},
        )

    if given_source is None and (kept := re.match(rf"{_GIVEN_SOURCE}(\S+)\n", old)):
        given_source = kept[1]
    pip_source = source.find_installed() if given_source is None else source.accept_given(given_source, root)
    checks = checks_on_ci(config)
    heading = f"{_GIVEN_SOURCE}{given_source}\n" if given_source else ""
    body = jobs.render(flavour, pip_source, project.default_branch, checks, config.verify.signed_checks)
    text = seals.add_seal(heading + body, path, _COMMAND)

    changes = {} if is_users or seals.normalise(old) == text else {path: text}
    if flavour == "gitlab" and os.path.lexists(f"{root}/{_GITLAB_MAIN}"):
        _warn_of_own_pipeline(project, files.read_loosely(f"{root}/{_GITLAB_MAIN}"), path, checks)
    elif flavour == "gitlab":
        changes[_GITLAB_MAIN] = _GITLAB_INCLUDE.format(path)
    if not dry_run:
        for changed, content in changes.items():
            files.remove_drafts(f"{root}/{changed}")
            files.rewrite(f"{root}/{changed}", content.encode())
    return Workflow(
        forge=flavour, path=path, text=text, source=pip_source, checks=checks, written=list(changes), is_users=is_users
    )


def _choose_flavour(forge: Forge, root: str) -> Flavour:
    if isinstance(forge, GitHub):
        return "github"
    if isinstance(forge, GitLab):
        return "gitlab"
    labels = forge.api.host.split(".")
    return "forgejo" if {"codeberg", "forgejo"} & set(labels) or os.path.isdir(f"{root}/.forgejo") else "gitea"


def _is_free(root: str, path: str, text: str) -> bool:
    """Says whether the path is unused, or holds what gitext wrote. A link could lead out of the checkout."""
    place = os.path.join(os.path.realpath(root), path)
    if os.path.realpath(place) != place:
        return False
    return not os.path.lexists(place) or seals.is_untouched(text, path, _COMMAND)


def _warn_of_own_pipeline(project: Project, pipeline: str, path: str, checks: list[str]) -> None:
    if path not in pipeline:
        project.listener.warn(f"{_GITLAB_MAIN} was left as it is. Add `- local: {path}` to its `include` list.")
    # GitLab merges two jobs of one name, so the project's own would get these rules.
    if taken := [name for name in checks if re.search(rf"(?m)^[\"']?{re.escape(name)}[\"']?:", pipeline)]:
        project.listener.warn(
            f"{_GITLAB_MAIN} and {path} both have a job named {some(taken)}, and GitLab merges the two. "
            "Remove that job, or rename the check."
        )
