"""Turns agency's tasks and phases into fast plans, and the epics and tasks that hold them into roadmaps."""

from __future__ import annotations

import itertools
import re

from gitext import markdown
from gitext.markdown import DocumentInvalid, Fault
from gitext.plans import parser
from gitext.plans.importing import workbase
from gitext.plans.importing.model import Candidate, Faults, stable_id
from gitext.plans.importing.workbase import Item, Key
from gitext.plans.save import slug

_STATUSES = {
    "open": "ready",
    "working": "in-progress",
    "delegated": "in-progress",
    "done": "done",
    "dropped": "blocked",
}
_BOX = re.compile(r"\s*(?:[-*+] +|\d+[.)] +)?\[[ xX]?\](?:\s|$)")

Items = dict[Key, Item]


def read(paths: list[str], faults: Faults) -> list[Candidate]:
    """Returns a plan or a roadmap for each document of these files' families. What is wrong goes into `faults`."""
    items = workbase.read(paths, faults)
    if faults:
        return []
    parents = {child: item for item in items.values() for child in item.children}
    found = []
    for key in sorted(items):
        try:
            found.append(_build_candidate(items[key], items, parents))
        except DocumentInvalid as invalid:
            faults[items[key].path] = [Fault(line=None, problem=fault.problem) for fault in invalid.faults]
    return found


def _plan_name(key: Key) -> str:
    return slug("-".join(key[1::2]))


def _plan_id(key: Key) -> str:
    return stable_id(_plan_name(key), "/".join(("agency", *key)))


def _find_leaves(key: Key, items: Items) -> list[Key]:
    """Returns the documents at or below this one that hold the work itself."""
    return [leaf for child in items[key].children for leaf in _find_leaves(child, items)] or [key]


def _is_done(key: Key, items: Items) -> bool:
    return all(items[leaf].header.status == "done" for leaf in _find_leaves(key, items))


def _build_candidate(item: Item, items: Items, parents: Items) -> Candidate:
    lineage = [item]
    while lineage[-1].key in parents:
        lineage.append(parents[lineage[-1].key])
    # What a task waits for, each of its phases waits for.
    needs = [need for child, parent in itertools.pairwise(lineage) for need in parent.children[child.key]]
    title, prose = _split_title(item)
    facts = markdown.as_bullets(item.other_fields)
    has_boxes = any(_BOX.match(line) for line in prose.split("\n"))
    goal = "\n\n".join(filter(None, (item.header.description, facts, "" if has_boxes else prose))) or title
    boxes = prose if has_boxes else ""
    work = _format_order(item, items, boxes) if item.children else f"## Steps\n{boxes or '(none)'}\n\n## Verify\n(none)"
    text = f"# {title}\n\n## Goal\n{goal}\n\n{work}\n"
    document = parser.parse(text.encode())[0].with_front(
        id=_plan_id(item.key),
        name=_plan_name(item.key),
        status=_derive_status(item, items),
        archived=item.is_archived or item.header.status == "dropped",
        ticket=next(filter(None, (ancestor.header.ticketUrl for ancestor in lineage)), None),
        depends_on=()
        if item.children
        else tuple(_plan_id(leaf) for need in needs for leaf in _find_leaves(need, items)),
    )
    return Candidate(path=item.path, document=document)


def _derive_status(item: Item, items: Items) -> str:
    if not item.children:
        return _STATUSES[item.header.status]
    has_begun = any(items[leaf].header.status != "open" for leaf in _find_leaves(item.key, items))
    return "done" if _is_done(item.key, items) else "in-progress" if has_begun else "locked"


def _split_title(item: Item) -> tuple[str, str]:
    """Returns a document's title, and the rest with the headings moved below the level of a plan's own."""
    lines = list(item.prose)
    headings = list(markdown.outline(item.prose).headings)
    title = headings[0] if headings and headings[0].level == 1 and headings[0].text else None
    for heading in reversed(headings):
        text = " ".join(heading.text.split())
        lines[heading.start : heading.end] = (
            [] if heading == title else [f"{'#' * min(max(heading.level + 1, 3), 6)} {text}"]
        )
    return " ".join(title.text.split()) if title else _plan_name(item.key), "\n".join(lines).strip("\n")


def _format_order(item: Item, items: Items, boxes: str) -> str:
    """Writes a roadmap's Order and Verify sections.

    A slice waits for all before it, so the slices are tied to their plans only where that adds no dependency.
    """
    children = item.children
    is_chain = all(earlier in children[later] for earlier, later in itertools.pairwise(children))
    is_tied = is_chain and not any(items[child].children for child in children)
    lines = ["## Order"]
    for number, child in enumerate(children, 1):
        text = child[-1] if is_tied else f"{child[-1]}: {_plan_id(child)}"
        lines.append(f"{number} [{'x' if _is_done(child, items) else ' '}] {text}")
        if is_tied:
            lines.append(f"      Location: {_plan_id(child)}")
    tick = "x" if _is_done(item.key, items) else " "
    return "\n".join([*lines, "", "## Verify", f"{len(children) + 1} [{tick}] every slice has landed", "", boxes])
