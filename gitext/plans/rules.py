"""The rules for a plan's text. All are pure, and together they report every fault at once."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator

from gitext.markdown import Fault
from gitext.plans import model
from gitext.plans.model import CARD, GOAL, MISTAKES, ORDER, STEPS, VERIFY, Box, Document
from gitext.plans.parser import FULL_ONLY, LOCATION
from gitext.plans.shared_files import SharedFiles
from gitext.project import globs
from gitext.project.overlap import first_overlap
from gitext.text import list_near_words

CAPS = {model.PLAN: 100, model.FAST_PLAN: 40, model.ROADMAP: 60, model.FAST_ROADMAP: 20}
NO_TASKS = "It has no tasks. Write a checklist (- [ ] …), headings such as ### Task 1, or a numbered list of steps."
MAX_CARD_LINE = 120
MAX_VERIFY_BOXES = 5
MAX_PARALLEL_PATHS = 200
MAX_PARALLEL_PATH = 300

_NO_TITLE = "It needs a title: a line that starts with one #."
_PLAN_ORDER = (GOAL, *FULL_ONLY, STEPS, VERIFY, MISTAKES)
_ROADMAP_ORDER = (GOAL, "Usage", "Context", "Decisions", ORDER, "Watch-outs", VERIFY, MISTAKES)
_REQUIRED = {
    model.PLAN: (GOAL, *FULL_ONLY, STEPS, VERIFY),
    model.FAST_PLAN: (GOAL, STEPS, VERIFY),
    model.ROADMAP: (ORDER, VERIFY),
    model.FAST_ROADMAP: (ORDER, VERIFY),
}
_WAY_OUT = {
    model.PLAN: "split it into a roadmap",
    model.FAST_PLAN: "write a full plan",
    model.ROADMAP: "move detail into its plans",
    model.FAST_ROADMAP: "write a full roadmap",
}

_Problems = Iterator[tuple[int | None, str]]
"""Each problem comes with the index of its line, if it has one."""


def judge(document: Document, saved: Document | None, shared: SharedFiles) -> list[Fault]:
    """Returns every fault of a document. `saved` is the revision that this one replaces."""
    found = list(_judge_free_form(document, saved) if document.is_free else _judge_house_shape(document, saved))
    # Comparing every pair of boxes is for documents of a sane size.
    if len(document.boxes) <= 2 * max(CAPS.values()):
        found += _judge_parallel_boxes(document, shared)
    found += _judge_globs(document)
    found += _judge_edit(document, saved) if saved else _judge_new_document(document)
    return [Fault(line=None if index is None else document.first_line + index, problem=text) for index, text in found]


def fits_house_shape(document: Document, saved: Document | None) -> bool:
    return not any(_judge_house_shape(document, saved))


def has_only_house_headings(document: Document) -> bool:
    return all(section.name in (*_PLAN_ORDER, *_ROADMAP_ORDER) for section in document.sections)


def _judge_house_shape(document: Document, saved: Document | None) -> _Problems:
    yield from _judge_headings(document)
    yield from _judge_card(document)
    yield from _judge_boxes(document)
    yield from _judge_size(document, saved)


def _judge_free_form(document: Document, saved: Document | None) -> _Problems:
    if not (document.title or saved):
        yield 0, _NO_TITLE
    if not document.boxes:
        yield None, f"{NO_TASKS} If they are in a tasks.md, save that file."
    for repeated in [section for section in document.sections if section.name == MISTAKES][1:]:
        yield repeated.start, f"{MISTAKES} is there twice."


def _judge_headings(document: Document) -> _Problems:
    if not document.title:
        yield 0, _NO_TITLE
    order = _ROADMAP_ORDER if document.is_roadmap else _PLAN_ORDER
    furthest = -1
    for section in document.sections[:100]:
        if section.name not in order:
            nearest = list_near_words(section.name.capitalize()[:100], order)
            fix = (
                f"did you mean {nearest[0]}?" if nearest else f"make it a ### heading under one of {', '.join(order)}."
            )
            yield section.start, f'"{section.name[:100]}" is not a heading of a {_kind_in_words(document)}; {fix}'
        elif order.index(section.name) <= furthest:
            yield section.start, f"{section.name} is repeated or out of place; the order is {', '.join(order)}."
        else:
            furthest = order.index(section.name)
    for name in _REQUIRED[document.kind]:
        if (required := document.section(name)) is None:
            yield None, f"A {_kind_in_words(document)} needs the heading ## {name}."
        elif not document.text_of(name).strip():
            yield required.start, f"{name} is empty{'; write (none) if that is meant' if name in FULL_ONLY else ''}."


def _judge_card(document: Document) -> _Problems:
    if document.is_fast or (document.is_roadmap and not document.card):
        return
    labels = tuple(document.lines[index].split()[0] for index in document.card)
    if labels != CARD:
        yield (
            (document.card or (0,))[0],
            f"The title must be followed by the card: one line each for {', '.join(CARD)}.",
        )
    for index, label in zip(document.card, labels, strict=True):
        if document.lines[index] == label:
            yield index, f"The card's {label} line says nothing."
        elif len(document.lines[index]) > MAX_CARD_LINE:
            yield (
                index,
                f"The card's {label} line has {len(document.lines[index])} characters; shorten it to {MAX_CARD_LINE}.",
            )


def _judge_boxes(document: Document) -> _Problems:
    work = ORDER if document.is_roadmap else STEPS
    seen: set[str] = set()
    for box in document.boxes:
        if box.section not in (work, VERIFY):
            yield box.index, f"Boxes belong under {work} or {VERIFY}."
        elif not box.text:
            yield box.index, f"Box {box.number} says nothing."
        elif box.number in seen:
            yield box.index, f"There is already a box {box.number}; numbers run on through {VERIFY}."
        elif box.parent and box.parent not in seen:
            yield box.index, f"Box {box.number} needs a box {box.parent} above it."
        elif box.number.count(".") > (0 if box.section == ORDER else 2):
            yield box.index, f"Box {box.number} is nested too deeply."
        seen.add(box.number)
    counts = {name: sum(box.section == name for box in document.leaves) for name in (work, VERIFY)}
    for name, count in counts.items():
        section = document.section(name)
        if section is None:
            continue
        if name == ORDER and count < 2:
            yield section.start, "A roadmap has two slices or more; for one, write a plan."
        elif not count and not document.is_fast:
            yield section.start, f"{name} needs at least one box, such as: - [ ] run the tests"
        elif name == VERIFY and count > MAX_VERIFY_BOXES and not document.is_fast:
            yield section.start, f"{VERIFY} has {count} boxes; keep it to {MAX_VERIFY_BOXES}."


def _judge_size(document: Document, saved: Document | None) -> _Problems:
    cap, size = CAPS[document.kind], _count_lines(document)
    # An imported plan may be longer, and must still take a correction.
    if size > cap and not (saved and size <= _count_lines(saved)):
        limit = f"a {_kind_in_words(document)} may have {cap}"
        yield None, f"It has {size} lines before {MISTAKES}, and {limit}; {_WAY_OUT[document.kind]}."


def _count_lines(document: Document) -> int:
    """Counts the lines that the size limit applies to: those before the mistakes, less the slices' locations."""
    mistakes = document.section(MISTAKES)
    counted = (
        line for line in document.lines[: mistakes.start if mistakes else None] if not re.fullmatch(LOCATION, line)
    )
    return "\n".join(counted).strip("\n").count("\n") + 1


def parallel_groups(boxes: list[Box]) -> list[list[Box]]:
    """Returns each run of neighbouring boxes that are marked as parallel."""
    return [list(run) for is_marked, run in itertools.groupby(boxes, lambda box: box.parallel is not None) if is_marked]


def _judge_parallel_boxes(document: Document, shared: SharedFiles) -> _Problems:
    paths = [path for box in document.boxes for path in box.parallel or ()]
    if len(paths) > MAX_PARALLEL_PATHS or max(map(len, paths), default=0) > MAX_PARALLEL_PATH:
        limit = f"{MAX_PARALLEL_PATHS} paths in all, of {MAX_PARALLEL_PATH} characters each"
        yield None, f"Parallel boxes may list {limit}; name folders in place of files."
        return
    tops = [box for box in document.boxes if not box.parent and box.section != VERIFY]
    for box in document.boxes:
        if box.parallel is not None and box not in tops:
            yield box.index, f"Box {box.number} cannot be parallel; only top-level steps and slices can."
        elif box.parallel == ():
            yield box.index, f"Box {box.number} is parallel, so list the paths that it writes after the colon."
        for path in box.parallel or ():
            if path.startswith(("/", "~")) or ".." in path.split("/"):
                yield box.index, f"{path} must be relative to the repository's root and stay inside it."
    for group in parallel_groups(tops):
        if len(group) == 1:
            yield group[0].index, f"Box {group[0].number} is parallel, but neither of its neighbours is."
        exclusive = {box.index: shared.remove_from(box.parallel or ()) for box in group}
        for first, second in itertools.combinations(group, 2):
            if pair := first_overlap(exclusive[first.index], exclusive[second.index]):
                where = " and ".join(dict.fromkeys(pair))
                yield second.index, f"The parallel boxes {first.number} and {second.number} overlap at {where}."


def _judge_globs(document: Document) -> _Problems:
    """Finds the globs that no landing could be matched against."""
    listed: list[tuple[int | None, str]] = [(None, path) for path in document.front.paths]
    listed += [(box.index, path) for box in document.boxes for path in box.parallel or ()][:MAX_PARALLEL_PATHS]
    for index, path in listed:
        try:
            globs.parse_list([path])
        except globs.TooManyAlternatives as refusal:
            yield index, f"{refusal.message} {refusal.remediation}"


def _judge_new_document(document: Document) -> _Problems:
    # A free-form plan may have been begun with another tool.
    if not document.is_free and (ticked := next((box for box in document.boxes if box.done), None)):
        yield ticked.index, f"A new {_kind_in_words(document)} starts with no box ticked."
    yield from _judge_status(document, None)


def _judge_edit(document: Document, saved: Document) -> _Problems:
    if document.is_roadmap != saved.is_roadmap:
        yield None, f"A {_kind_in_words(saved)} cannot become a {_kind_in_words(document)}; save it as a new one."
    section = document.section(MISTAKES)
    for old, new in itertools.zip_longest(saved.mistakes, document.mistakes[: len(saved.mistakes)]):
        if old != new:
            yield section.start if section else None, f"{MISTAKES} only grows. Put this back: {old}"
            break
    yield from _judge_status(document, saved.front.status)


def _judge_status(document: Document, saved: str | None) -> _Problems:
    status = document.front.status
    by_hand = ("draft", "locked", "blocked") if document.is_roadmap else ("ready", "blocked")
    if status not in (None, saved, *by_hand):
        yield None, f"status can be set to {' or '.join(by_hand)}. Starting the work and landing it set the others."


def _kind_in_words(document: Document) -> str:
    return document.kind.replace("-", " ")
