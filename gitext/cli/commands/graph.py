"""`graph` prints the plans and their dependencies in one of four formats."""

from __future__ import annotations

import json
from collections.abc import Callable

import click

from gitext.cli.options import all_repos_option
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.plans.work import graph
from gitext.plans.work.graph import Graph
from gitext.value import as_data


def _format_text(found: Graph, *, with_reasons: bool = False) -> list[str]:
    links: dict[str, list[str]] = {}
    for edge in found.edges:
        links.setdefault(edge.source, []).append(f"  {'has' if edge.type == 'owns' else 'needs'} {edge.target}")
    lines = []
    for node in found.nodes:
        state = "waiting" if node.status == "ready" and node.blockers else node.status
        held = f", {node.owner}" if node.owner else ""
        lines += [f"{node.id} [{state}{held}] {node.title}", *links.get(node.id, [])]
        if with_reasons:
            lines += [f"  {blocker.message}" for blocker in node.blockers]
    return lines


def _format_json_lines(found: Graph) -> list[str]:
    records = [
        {"version": 1, "record": "meta"},
        *({"record": "node", **as_data(node)} for node in found.nodes),
        *({"record": "edge", **as_data(edge)} for edge in found.edges),
        {"record": "end", "nodes": len(found.nodes), "edges": len(found.edges)},
    ]
    return [json.dumps(record, separators=(",", ":")) for record in records]


def _format_mermaid(found: Graph) -> list[str]:
    """Draws a flowchart whose arrows follow the order of landing.

    Nodes are numbered, as an id could be one of Mermaid's keywords.
    """
    names = {node.id: f"n{number}" for number, node in enumerate(found.nodes)}
    lines = ["flowchart LR"]
    for node in found.nodes:
        label = "".join(letter if letter.isalnum() or letter in " .,-" else f"#{ord(letter)};" for letter in node.title)
        lines.append(f'  {names[node.id]}["{label} ({node.status})"]')
    for edge in found.edges:
        source, target = names[edge.source], names[edge.target]
        lines.append(f"  {source} -.- {target}" if edge.type == "owns" else f"  {target} --> {source}")
    return lines


_FORMATS: dict[str, Callable[[Graph], list[str]]] = {
    "text": _format_text,
    "json": lambda found: [json.dumps(as_data(found))],
    "jsonl": _format_json_lines,
    "mermaid": _format_mermaid,
}


@click.command("graph", cls=ReplyCommand)
@click.option("--format", "form", type=click.Choice(_FORMATS), default="text", show_default=True)
@click.option("--ready", is_flag=True, help="Only the plans that can be started.")
@click.option("--blocked", is_flag=True, help="Only the unfinished plans that cannot, with the reasons.")
@all_repos_option
@click.pass_obj
def show_graph(session: Session, form: str, ready: bool, blocked: bool, all_repos: bool) -> Reply:
    """Print the plans and roadmaps, and what each needs."""
    found = graph.graph(session.list_members(all_repos=all_repos))
    if ready or blocked:
        found = found.narrow(ready=ready, blocked=blocked)
    if session.wants_json:
        return Reply(result=found)
    lines = _format_text(found, with_reasons=True) if blocked and form == "text" else _FORMATS[form](found)
    return Reply(result=found, text="\n".join(lines))
