"""Writes the command reference, the config reference and the man page from the code: `make reference`."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from gitext.cli import guide
from gitext.cli.program import program
from gitext.project import validation
from gitext.project.config.model import Config

ROOT = Path(__file__).parents[1]
GENERATED = "`make reference` writes this page from the code."

MAN_HEAD = r""".TH GIT-EXT 1 "" gitext "gitext manual"
.SH NAME
git-ext, git-repo \- give each change a worktree, and land checked work on the default branch
.SH SYNOPSIS
.B git ext
.I command
.RB [ \-\-json ]
.RI [ arguments ]
.SH DESCRIPTION
gitext is for repositories where many people and coding agents work at once.
Its rules live in git's hooks, and its evidence in git notes.
.PP
.B git repo
is the same program.
Git 2.52 and later have a built-in of that name, which hides it;
.BR "git ext" ,
.B git-ext
and
.B git-repo
work on every git.
"""
MAN_COMMANDS = r""".SH ALL COMMANDS
.BI "git ext " command " \-h"
lists a command's options.
With
.B \-\-json
a command prints exactly one JSON envelope.
"""
MAN_TAIL = """.SH FILES
.TP
.I .repo/config.toml
The committed configuration.
.TP
.I refs/notes/repo/*, refs/repo/*
Records, plans, claims and lessons.
.SH EXIT STATUS
0 done; 1 refused, or a check failed; 2 wrong usage; 3 no answer; 4 the environment failed; 70 a bug; 130 interrupted.
.SH SEE ALSO
.BR git-worktree (1),
.BR git-notes (1),
.BR githooks (5)
"""


def walk_commands(group: click.Group = program, path: tuple[str, ...] = ()) -> Iterator[tuple[str, click.Command]]:
    """Yields each command that can be run, after its usage."""
    context = click.Context(group)
    for name in group.list_commands(context):
        found = group.get_command(context, name)
        assert found
        if found.hidden:
            continue
        is_alias = name == "roadmap"
        if isinstance(found, click.Group) and not is_alias:
            yield from walk_commands(found, (*path, name))
        if not isinstance(found, click.Group) or found.invoke_without_command or is_alias:
            pieces = [piece for piece in found.collect_usage_pieces(click.Context(found)) if piece != "[OPTIONS]"]
            yield " ".join([*path, name, *pieces]), found


def list_options(command: click.Command) -> list[tuple[str, str]]:
    listed = (parameter for parameter in command.params if isinstance(parameter, click.Option))
    records = (parameter.get_help_record(click.Context(command)) for parameter in listed)
    return [record for record in records if record and record[0] != "--json"]


def summarise(command: click.Command) -> str:
    return " ".join((command.help or "").split())


def render_command_page() -> str:
    lines = ["# Commands", "", f"Every command takes [`--json`](scripting.md). {GENERATED}"]
    for usage, command in walk_commands():
        lines += ["", f"## `git repo {usage}`", "", summarise(command)]
        if listed := list_options(command):
            lines += ["", *(f"- `{flag}`: {meaning}" for flag, meaning in listed)]
    return "\n".join(lines) + "\n"


def render_man_page() -> str:
    def escape(text: str) -> str:
        return "\\&" + text.replace("\\", "\\e").replace("-", "\\-").replace("…", "...")

    def render_entry(usage: str, summary: str) -> str:
        return f".TP\n.B {escape(usage)}\n{escape(summary)}\n"

    everyday = "".join(render_entry(usage, f"{summary}.") for usage, summary in guide.EVERYDAY.items())
    entries = "".join(render_entry(usage, summarise(command)) for usage, command in walk_commands())
    return f"{MAN_HEAD}.SH EVERYDAY COMMANDS\n{everyday}{MAN_COMMANDS}{entries}{MAN_TAIL}"


def render_config_page() -> str:
    schema = validation.json_schema(Config)
    intro = (
        "gitext reads one file, `.repo/config.toml`, of at most 1 MB. An unknown key is an error.\n"
        "It is committed, or else [local](pull-requests.md#the-local-config)."
    )
    return "\n".join(["# Configuration", "", intro, GENERATED, *_render_table(schema, schema["$defs"], "")]) + "\n"


def _render_table(schema: dict[str, Any], definitions: dict[str, Any], name: str) -> Iterator[str]:
    """Yields the lines on one table of the config, and then those on the tables inside it."""
    rows, inner = [], []
    for key, field in schema["properties"].items():
        entry = next(iter(field.get("patternProperties", {}).values()), field.get("additionalProperties", field))
        choices = entry.get("anyOf", [entry]) if isinstance(entry, dict) else []
        tables = [choice["$ref"] for choice in choices if "$ref" in choice]
        if tables:
            inner.append((f"{name}.{key}{'' if entry is field else '.NAME'}".lstrip("."), tables[0].split("/")[-1]))
            continue
        default = "required" if key in schema.get("required", ()) else _render_default(field.get("default"))
        rows.append(f"| `{key}` | {_name_kind(field)} | {default} | {field.get('description', '')} |")
    heading = [f"## `[{name}]`", "", " ".join(schema["description"].split())] if name else ["## Top level"]
    yield from ["", *heading]
    if rows:
        yield from ["", "| Key | Takes | Default | Meaning |", "|---|---|---|---|", *rows]
    for table, definition in inner:
        yield from _render_table(definitions[definition], definitions, table)


def _render_default(value: object) -> str:
    return "" if value in (None, [], {}) else f"`{json.dumps(value)}`"


def _name_kind(field: dict[str, Any]) -> str:
    if "anyOf" in field:
        return " or ".join(_name_kind(choice) for choice in field["anyOf"] if choice.get("type") != "null")
    if "enum" in field:
        return ", ".join(f"`{json.dumps(choice)}`" for choice in field["enum"])
    if field.get("type") == "array":
        return f"list of {_name_kind(field['items'])}"
    return {"string": "text", "boolean": "true or false", "object": "table"}.get(field.get("type", ""), "number")


def render_pages() -> dict[Path, str]:
    """Returns each generated page's text by its path."""
    return {
        ROOT / "docs/commands.md": render_command_page(),
        ROOT / "docs/configuration.md": render_config_page(),
        ROOT / "man/git-ext.1": render_man_page(),
    }


if __name__ == "__main__":
    for page, text in render_pages().items():
        page.write_text(text)
