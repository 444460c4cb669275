"""Turns agency's tasks and phases into fast plans, and the epics and tasks that hold them into roadmaps."""

from __future__ import annotations

import itertools
import re

from gitext import markdown
from gitext.markdown import DocumentInvalid, Fault
from gitext.plans import parser
from gitext.plans.importing import workbase
from gitext.plans.importing.destinations import Destinations
from gitext.plans.importing.model import SKIPPED, Candidate, Faults, ImportEntry, stable_id
from gitext.plans.importing.placement import Placement
from gitext.plans.importing.workbase import Item, Key, find_leaves
from gitext.plans.save import slug
from gitext.project.siblings import SiblingMissing

_STATUSES = {
    "open": "ready",
    "working": "in-progress",
    "delegated": "in-progress",
    "done": "done",
    "dropped": "blocked",
}
_BOX = re.compile(r"\s*(?:[-*+] +|\d+[.)] +)?\[[ xX]?\](?:\s|$)")

Items = dict[Key, Item]


def read(paths: list[str], destinations: Destinations, faults: Faults) -> tuple[list[Candidate], list[ImportEntry]]:
    """Returns a plan or a roadmap for each document of these files' families, and those whose repository is missing.

    What is wrong goes into `faults`.
    """
    items = workbase.read(paths, faults)
    if faults:
        return [], []
    placement = Placement(destinations, items, _plan_id, faults)
    if faults:
        return [], []
    parents = {child: item for item in items.values() for child in item.children}
    found, skipped = [], []
    for key in sorted(items):
        try:
            found.append(_build_candidate(items[key], items, parents, placement))
        except SiblingMissing as missing:
            skipped.append(ImportEntry(path=items[key].path, outcome=SKIPPED, note=missing.cause))
        except DocumentInvalid as invalid:
            faults[items[key].path] = [Fault(line=None, problem=fault.problem) for fault in invalid.faults]
    return found, skipped


def _plan_name(key: Key) -> str:
    return slug("-".join(key[1::2]))


def _plan_id(key: Key) -> str:
    return stable_id(_plan_name(key), "/".join(("agency", *key)))


def _is_done(key: Key, items: Items) -> bool:
    return all(items[leaf].header.status == "done" for leaf in find_leaves(key, items))


def _build_candidate(item: Item, items: Items, parents: Items, placement: Placement) -> Candidate:
    member = placement.open(item.key)
    lineage = [item]
    while lineage[-1].key in parents:
        lineage.append(parents[lineage[-1].key])
    # What a task waits for, each of its phases waits for.
    needs = [need for child, parent in itertools.pairwise(lineage) for need in parent.children[child.key]]
    needed = [*(leaf for need in needs for leaf in find_leaves(need, items)), *placement.find_stacked_on(item)]
    title, prose = _split_title(item)
    facts = markdown.as_bullets(item.other_fields)
    has_boxes = any(_BOX.match(line) for line in prose.split("\n"))
    goal = "\n\n".join(filter(None, (item.header.description, facts, "" if has_boxes else prose))) or title
    boxes = prose if has_boxes else ""
    work = (
        _format_order(item, items, boxes, placement)
        if item.children
        else f"## Steps\n{boxes or '(none)'}\n\n## Verify\n(none)"
    )
    text = f"# {title}\n\n## Goal\n{goal}\n\n{work}\n"
    document = parser.parse(text.encode())[0].with_front(
        id=_plan_id(item.key),
        name=_plan_name(item.key),
        status=_derive_status(item, items),
        archived=item.is_archived or item.header.status == "dropped",
        ticket=next(filter(None, (ancestor.header.ticketUrl for ancestor in lineage)), None),
    )
    if not item.children:
        depends_on = tuple(dict.fromkeys(placement.spell_link(item.key, leaf) for leaf in needed))
        document = document.with_front(depends_on=depends_on, **placement.list_checkout_fields(item))
    note = f"it is for {item.header.repo}, and came here as there is no [repos]" if placement.is_stray(item) else ""
    return Candidate(path=item.path, document=document, note=note, repo=member.name)


def _derive_status(item: Item, items: Items) -> str:
    if not item.children:
        return _STATUSES[item.header.status]
    has_begun = any(items[leaf].header.status != "open" for leaf in find_leaves(item.key, items))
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


def _format_order(item: Item, items: Items, boxes: str, placement: Placement) -> str:
    """Writes a roadmap's Order and Verify sections.

    A slice waits for all before it, so the slices are tied to their plans only where that adds no dependency.
    """
    children = item.children
    is_chain = all(earlier in children[later] for earlier, later in itertools.pairwise(children))
    is_tied = is_chain and all(not items[child].children and placement.is_beside(item.key, child) for child in children)
    lines = ["## Order"]
    for number, child in enumerate(children, 1):
        text = child[-1] if is_tied else f"{child[-1]}: {placement.spell_link(item.key, child)}"
        lines.append(f"{number} [{'x' if _is_done(child, items) else ' '}] {text}")
        if is_tied:
            lines.append(f"      Location: {_plan_id(child)}")
    tick = "x" if _is_done(item.key, items) else " "
    return "\n".join([*lines, "", "## Verify", f"{len(children) + 1} [{tick}] every slice has landed", "", boxes])
