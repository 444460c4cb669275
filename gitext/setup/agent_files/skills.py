"""Links the project's skills into the hosts' folders.

All hosts share one format for skills. A link keeps scripts executable, cannot drift, and needs no seal.
"""

from __future__ import annotations

import os

from gitext import files
from gitext.project.project import Project
from gitext.setup.agent_files import sources
from gitext.setup.agent_files.draft import Draft
from gitext.setup.agent_files.layout import LAYOUTS
from gitext.value import Value

_CLAUDE_KEYS = ("agent", "allowed-tools", "context", "disable-model-invocation", "disallowed-tools", "hooks", "model")


class ProjectSkill(Value):
    folder: str
    name: str


def read_skills(project: Project, draft: Draft, hosts: tuple[str, ...]) -> list[ProjectSkill]:
    folders = {}
    for folder in draft.list_names(sources.SKILLS):
        path = f"{sources.SKILLS}/{folder}"
        if os.path.lexists(f"{draft.root}/{path}/SKILL.md"):
            folders[f"{path}/SKILL.md"] = folder
        elif folder != "README.md":
            # Git leaves the folder of a deleted skill behind if it holds ignored files.
            draft.note_of("A skill is a folder with a SKILL.md, so these were passed over", path)

    skills = []
    for path in sources.drop_private(project, draft, list(folders)):
        folder = folders[path]
        document = sources.read_document(draft, path, project.cache)
        document.require_text("description")
        skills.append(ProjectSkill(folder=folder, name=document.require_text("name")))
        for key in _CLAUDE_KEYS:
            if key in document.front and set(hosts) - {"claude-code"}:
                draft.note_of(f"Hosts other than claude-code may ignore `{key}` in these skills", folder)
    return skills


def remove_links(draft: Draft, kept: dict[str, str]) -> None:
    """Removes the links to the project's skills that are not in `kept`."""
    for folder in sorted({layout.skills for layout in LAYOUTS.values()}):
        for name in draft.list_names(folder):
            path, target = _place_link(draft, folder, name)
            if path not in kept and _read_link(f"{draft.root}/{path}") == target:
                draft.unlink(path)


def list_links(draft: Draft, hosts: tuple[str, ...], skills: list[ProjectSkill]) -> dict[str, str]:
    """Returns the target of each link that these hosts need."""
    return dict(_place_link(draft, LAYOUTS[host].skills, skill.folder) for host in hosts for skill in skills)


def add_links(draft: Draft, links: dict[str, str]) -> None:
    for path, target in links.items():
        if _read_link(f"{draft.root}/{path}") == target or path.startswith(f"{sources.SKILLS}/"):
            continue
        if draft.is_vacant(path):
            draft.link(path, target)
        else:
            draft.notes.append(f"{path} is someone's own, so it stands in for the skill in {sources.SKILLS}.")


def _place_link(draft: Draft, folder: str, name: str) -> tuple[str, str]:
    """Returns a link's path and target. One host's folder may itself be a link to another's."""
    parent = draft.resolve(folder)
    return f"{parent}/{name}", os.path.relpath(f"/{sources.SKILLS}/{name}", f"/{parent}")


def _read_link(path: str) -> str:
    """Returns a link's target. Under core.symlinks=false, git checks a link out as a file that holds it."""
    return os.readlink(path) if os.path.islink(path) else files.read_loosely(path)
