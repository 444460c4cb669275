"""Works out what a checkout's agent files should hold."""

from __future__ import annotations

import os
import re
from functools import partial

from gitext.agents.host_registrations import HOSTS
from gitext.project import generated_regions
from gitext.project.project import Project
from gitext.setup import seals
from gitext.setup.agent_files import mcp_servers, mcp_settings, rules, settings, skills, sources, subagents, wording
from gitext.setup.agent_files.draft import Draft
from gitext.setup.agent_files.layout import INSTRUCTIONS, LAYOUTS, LOCAL_EVENTS, LOCAL_SETTINGS

_COMMAND = "agents sync"
_REGION = "agents"
_RULES_REGION = "rules"
_IMPORT_REGION = "import"
_IMPORT = f"@./{INSTRUCTIONS}"
_WORKFLOWS = ("worktree", "pull-request", "main")


def draft_shared_files(
    project: Project,
    root: str,
    hosts: tuple[str, ...],
    workflow: str | None,
    *,
    reports_commands: bool = False,
    is_resumed: bool = False,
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
    own_skills = skills.read_skills(project, draft, hosts) if hosts else []
    _edit_skills(draft, hosts, wording.render_skills(workflow) if workflow else {}, own_skills)
    _edit_rules_and_subagents(project, draft, hosts)
    servers = mcp_servers.read_servers(project, draft) if any(LAYOUTS[host].servers for host in hosts) else {}
    mcp_settings.edit_servers(draft, hosts, servers, is_resumed=is_resumed)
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


def _edit_skills(draft: Draft, hosts: tuple[str, ...], stock: dict[str, str], own: list[skills.ProjectSkill]) -> None:
    links = skills.list_links(draft, hosts, own)
    skills.remove_links(draft, kept=links)
    replaced = {name for skill in own for name in (skill.folder, skill.name)}
    stock = {name: text for name, text in stock.items() if name not in replaced}
    wanted = {f"{LAYOUTS[host].skills}/{name}/SKILL.md": text for host in hosts for name, text in stock.items()}
    for path, text in wanted.items():
        _edit_whole_file(draft, path, text)

    in_use = set(map(draft.resolve, wanted))
    for folder in sorted({layout.skills for layout in LAYOUTS.values()}):
        names = (name for name in draft.list_names(folder) if name.startswith(wording.SKILL_PREFIX))
        for path in (f"{folder}/{name}/SKILL.md" for name in names):
            # A project's skill may have begun as a copy of a stock one, seal and all.
            is_source = os.path.islink(f"{draft.root}/{os.path.dirname(path)}") or _is_source(draft, path)
            if draft.resolve(path) not in in_use and not is_source:
                _edit_whole_file(draft, path, "")
    skills.add_links(draft, links)


def _edit_rules_and_subagents(project: Project, draft: Draft, hosts: tuple[str, ...]) -> None:
    own_rules = rules.read_rules(project, draft) if hosts else []
    own_subagents = subagents.read_subagents(project, draft) if hosts else []
    if region := rules.render_region(hosts, own_rules):
        draft.edit(INSTRUCTIONS, partial(generated_regions.put, name=_RULES_REGION, body=region))
    else:
        draft.tidy(INSTRUCTIONS, partial(generated_regions.remove, name=_RULES_REGION))

    wanted: dict[str, str] = {}
    for host in hosts:
        wanted |= rules.render_files(draft, host, own_rules) | subagents.render_files(draft, host, own_subagents)
    in_use = set()
    for path, text in wanted.items():
        resolved = draft.resolve(path)
        if resolved in in_use:
            draft.notes.append(f"A link makes {path} another host's file too, so it has that host's format.")
        elif not _is_source(draft, path):
            _edit_whole_file(draft, path, text, has_source=True)
        in_use.add(resolved)

    for place in filter(None, (place for layout in LAYOUTS.values() for place in (layout.rules, layout.subagents))):
        folder, _, ending = place.partition("/*")
        for path in draft.list_files(folder):
            is_unwanted = path.endswith(ending) and path not in wanted and draft.resolve(path) not in in_use
            if is_unwanted and not _is_source(draft, path):
                _edit_whole_file(draft, path, "")


def _is_source(draft: Draft, path: str) -> bool:
    """Tells whether a link makes a host's file one of the project's sources."""
    return draft.resolve(path).startswith((f"{sources.SKILLS}/", f"{sources.RULES}/", f"{sources.SUBAGENTS}/"))


def _edit_whole_file(draft: Draft, path: str, source: str, *, has_source: bool = False) -> None:
    """Writes a file that is wholly gitext's, or deletes it if `source` is empty. One that someone edited stays."""
    wanted = seals.add_seal(source, path, _COMMAND) if source else ""

    def replace(text: str) -> str:
        if text and text != wanted and not seals.is_untouched(text, path, _COMMAND):
            if has_source and seals.was_sealed(text, _COMMAND):
                draft.note_edit(path, has_source=True)
            elif wanted or seals.was_sealed(text, _COMMAND):
                draft.notes.append(f"{path} holds someone's own text, so it was left as it is.")
            return text
        return text if text == wanted or seals.normalise(text) == wanted else wanted

    (draft.edit if wanted else draft.tidy)(path, replace)
