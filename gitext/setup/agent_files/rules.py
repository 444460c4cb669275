"""Renders the project's rules for each host."""

from __future__ import annotations

from gitext.project import globs
from gitext.project.project import Project
from gitext.setup.agent_files import sources
from gitext.setup.agent_files.draft import Draft
from gitext.setup.agent_files.layout import INSTRUCTIONS, LAYOUTS
from gitext.value import Value

# Claude Code's, Cursor's and Copilot's names for one thing.
_PATH_KEYS = ("paths", "globs", "applyTo")


class ProjectRule(Value):
    """A rule for the files that match `paths`, or for all work if there are none."""

    name: str
    paths: tuple[str, ...]
    body: str


def read_rules(project: Project, draft: Draft) -> list[ProjectRule]:
    return [_make_rule(document) for document in sources.read_documents(project, draft, sources.RULES)]


def render_files(draft: Draft, host: str, rules: list[ProjectRule]) -> dict[str, str]:
    """Returns the text of the host's own rule files, by path."""
    place = LAYOUTS[host].rules
    scoped = [rule for rule in rules if rule.paths]
    if place:
        return {place.replace("*", rule.name): _render_rule(host, rule) for rule in scoped}
    if scoped:
        draft.note_of(f"These hosts cannot load a rule by path, so {INSTRUCTIONS} says when to read each", host)
    return {}


def render_region(hosts: tuple[str, ...], rules: list[ProjectRule]) -> str:
    """Returns what AGENTS.md holds: the rules for all work, and an index of the others if some host needs it."""
    parts = [rule.body for rule in rules if not rule.paths]
    index = [
        f"- Before you work on {', '.join(f'`{path}`' for path in rule.paths)}, read `{sources.RULES}/{rule.name}.md`."
        for rule in rules
        if rule.paths
    ]
    if index and not all(LAYOUTS[host].rules for host in hosts):
        parts.insert(0, "\n".join(index))
    return "\n\n".join([f"## Rules from `{sources.RULES}`", *parts]) if parts else ""


def _make_rule(document: sources.SourceDocument) -> ProjectRule:
    if unknown := sorted(document.front.keys() - {*_PATH_KEYS, "description", "name", "alwaysApply"}):
        raise sources.invalid_source(document.path, f"A rule takes `paths` and `description`, but not `{unknown[0]}`.")
    paths = [path for key in _PATH_KEYS if document.front.get(key) for path in document.read_list(key) or ()]
    for path in paths:
        if path.startswith(("/", "~", "!")) or ".." in path.split("/"):
            problem = f"The pattern {path} must be relative to the repository's root, and cannot be an exclusion."
            raise sources.invalid_source(document.path, problem)
    name = document.path.removeprefix(f"{sources.RULES}/").removesuffix(".md")
    is_always = document.front.get("alwaysApply") == "true"
    return ProjectRule(name=name, paths=() if is_always else tuple(paths), body=document.body)


def _render_rule(host: str, rule: ProjectRule) -> str:
    patterns = [pattern for path in rule.paths for pattern in _expand_pattern(path)]
    if host == "claude-code":
        return sources.render_document({"paths": patterns}, rule.body)
    if host == "copilot":
        return sources.render_document({"applyTo": ",".join(patterns)}, rule.body)
    # Cursor's frontmatter is not YAML: its own editor writes the patterns bare.
    return f"---\nglobs: {','.join(patterns)}\nalwaysApply: false\n---\n\n{rule.body}\n"


def _expand_pattern(path: str) -> list[str]:
    """Spells out braces, as some hosts split at every comma, and makes a folder stand for its files."""
    forms = ["/".join(segments) for segments in globs.parse(f"{path}**" if path.endswith("/") else path)]
    return [form for form in forms if "{" not in form] or forms
