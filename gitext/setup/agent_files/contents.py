"""Works out what a checkout's agent files should hold."""

from __future__ import annotations

import os
import re
from functools import partial

from gitext.agents.host_registrations import HOSTS
from gitext.project import generated_regions
from gitext.setup import seals
from gitext.setup.agent_files import settings, wording
from gitext.setup.agent_files.draft import Draft
from gitext.setup.agent_files.layout import INSTRUCTIONS, LAYOUTS, LOCAL_EVENTS, LOCAL_SETTINGS

_COMMAND = "agents sync"
_REGION = "agents"
_IMPORT_REGION = "import"
_IMPORT = f"@./{INSTRUCTIONS}"
_WORKFLOWS = ("worktree", "pull-request", "main")


def draft_shared_files(
    root: str, hosts: tuple[str, ...], workflow: str | None, *, reports_commands: bool = False
) -> Draft:
    """Drafts the files that get committed. With no workflow and no hosts, nothing of gitext's is left in them."""
    draft = Draft(root)
    if workflow:
        draft.edit(
            INSTRUCTIONS, partial(generated_regions.put, name=_REGION, body=wording.render_instructions(workflow))
        )
    else:
        any_body = "".join(map(wording.render_instructions, _WORKFLOWS))
        draft.tidy(INSTRUCTIONS, partial(generated_regions.remove, name=_REGION, body=any_body))

    # Those that are wanted come last, so that they win where links make two hosts' files one.
    for name in sorted(LAYOUTS, key=lambda name: name in hosts):
        _edit_hooks(draft, name, is_wanted=name in hosts, reports_commands=reports_commands)
        _edit_memory(draft, name, is_wanted=name in hosts)
    _edit_skills(draft, hosts, wording.render_skills(workflow) if workflow else {})
    return draft


def draft_local_settings(root: str, hosts: tuple[str, ...]) -> Draft:
    """Drafts the local settings that hold Claude Code's worktree events.

    The rest works without them, so a file in the way only earns a note.
    """
    draft = Draft(root)
    host = HOSTS["claude-code"]
    hooks = tuple(hook for hook in host.hooks if hook.event in LOCAL_EVENTS and host.name in hosts)

    def register(text: str) -> str:
        return settings.register(text, host, hooks)

    (draft.edit if hooks and not os.path.lexists(f"{root}/{LOCAL_SETTINGS}") else draft.tidy)(LOCAL_SETTINGS, register)
    return draft


def _edit_hooks(draft: Draft, name: str, *, is_wanted: bool, reports_commands: bool) -> None:
    host, path = HOSTS[name], LAYOUTS[name].hooks
    if host.plugin:
        _edit_whole_file(draft, path, host.read_plugin(reports_commands=reports_commands) if is_wanted else "")
    elif is_wanted:
        hooks = host.list_hooks(reports_commands=reports_commands)
        shared = tuple(hook for hook in hooks if hook.event not in LOCAL_EVENTS)
        draft.edit(path, partial(settings.register, host=host, hooks=shared))
    else:
        draft.tidy(path, partial(settings.register, host=host, hooks=()))


def _edit_memory(draft: Draft, name: str, *, is_wanted: bool) -> None:
    """Makes the file that a host reads in place of AGENTS.md import that, or takes the import out."""
    path = LAYOUTS[name].memory
    if path is None or draft.resolve(path) == draft.resolve(INSTRUCTIONS):
        return
    if is_wanted:
        draft.edit(path, _add_import)
    else:
        draft.tidy(path, partial(generated_regions.remove, name=_IMPORT_REGION, body=_IMPORT))


def _add_import(text: str) -> str:
    theirs = generated_regions.remove(text, _IMPORT_REGION, _IMPORT)
    is_imported = re.search(r"(?:^\ufeff?|\s)@(?:\./)?AGENTS\.md(?!\S)", theirs)
    return theirs if is_imported else generated_regions.put(text, _IMPORT_REGION, _IMPORT)


def _edit_skills(draft: Draft, hosts: tuple[str, ...], skills: dict[str, str]) -> None:
    wanted = {f"{LAYOUTS[host].skills}/{name}/SKILL.md": text for host in hosts for name, text in skills.items()}
    for path, text in wanted.items():
        _edit_whole_file(draft, path, text)

    in_use = set(map(draft.resolve, wanted))
    for folder in sorted({layout.skills for layout in LAYOUTS.values()}):
        names = os.listdir(f"{draft.root}/{folder}") if os.path.isdir(f"{draft.root}/{folder}") else []
        for path in (f"{folder}/{name}/SKILL.md" for name in sorted(names) if name.startswith(wording.SKILL_PREFIX)):
            if draft.resolve(path) not in in_use:
                _edit_whole_file(draft, path, "")


def _edit_whole_file(draft: Draft, path: str, source: str) -> None:
    """Writes a file that is wholly gitext's, or deletes it if `source` is empty. One that someone edited stays."""
    wanted = seals.add_seal(source, path, _COMMAND) if source else ""

    def replace(text: str) -> str:
        if text and not seals.is_untouched(text, path, _COMMAND):
            if wanted or seals.was_sealed(text, _COMMAND):
                draft.notes.append(f"{path} holds someone's own text, so it was left as it is.")
            return text
        return text if seals.normalise(text) == wanted else wanted

    (draft.edit if wanted else draft.tidy)(path, replace)
