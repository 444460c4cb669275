"""Finds the tasks of a free-form plan, and ticks them where they stand.

A task keeps the number that its author gave it, so that `plan tick` takes what the reader sees:

    ### Task 2: Export          2
    - [ ] **Step 1: Test**      2.1
    - [ ] 2.7 Document it       2.7
    - [ ] T012 Release          T012

Approvals and ticks rest on this reading, so a stored plan must go on giving the same tasks.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Mapping, Sequence

from gitext.markdown import Heading
from gitext.plans.model import STEPS, Box
from gitext.value import Value

_NUMBER = r"\d{1,4}[a-z]?(?:\.\d{1,4}[a-z]?){0,5}"
_LABEL_END = r"(?=[\s:)*\]]|\.(?!\w)|$)"
# Word processors make a bullet or a dash of a hyphen, and Markdown editors escape brackets.
_CHECKBOX = (
    r"(?P<indent>\s*+)(?:#{2,6}\s++)?(?:[-*+\u2022\u2013]\s*+)?"
    rf"(?:(?P<number>{_NUMBER})[.)]?\s++)?"
    r"\\?\[(?P<tick>\s{0,2}[xX\u2713\u2714~/-]?\s{0,2})\\?\](?:\*?\s+|$|(?<!\[\])(?=\w|\*\*))(?P<text>.*)"
)
_OWN_LABEL = rf"[*\[]*(?:(?P<code>T-?{_NUMBER})|(?P<dotted>(?=\d+[a-z]?\.\d){_NUMBER})){_LABEL_END}"
_STEP_LABEL = rf"(?i)\**step\s+(\d{{1,4}}[a-z]?){_LABEL_END}"
_NUMBERED_ITEM = r"(?P<number>\d{1,4})[.)]\s+(?P<text>\S.*)"
_TASK_LIST_HEADING = r"(?i)\b(?:tasks?|steps|to-?dos?|plan|implementation|work|changes|order)\b"
# The first of these that any heading starts with names the plan's tasks. The last is a bare number, as in `2. Export`.
_HEADING_WORDS = (r"task\s+", r"step\s+", r"phase\s+", r"(?:stage|milestone|checkpoint|slice)\s+")
_BARE_NUMBER = r"(?=\d{1,2}[a-z]?[.)])"
# A task that has no box is ticked at the end of its line. In front, it would make a checklist of a numbered list.
_END_TICKS = (" [x]", " \u2705")
_TICKED = "xX\u2713\u2714"


class _TaskHeading(Value):
    number: str
    level: int
    lines: tuple[int, int]
    """The index of the heading's own line, and that of the first line that is not under it."""


def find_tasks(lines: Mapping[int, str], headings: Sequence[Heading]) -> list[Box]:
    """Returns the checkboxes and the numbered headings, or else a numbered list. `lines` holds no code or comment."""
    checkboxes = {index: found for index, line in lines.items() if (found := re.fullmatch(_CHECKBOX, line))}
    checkboxes = {index: found for index, found in checkboxes.items() if found["text"]}
    end = max(lines, default=0) + 1
    below_title = [heading for heading in headings if heading.start in lines and heading.start not in checkboxes]
    for word in _HEADING_WORDS:
        if named := _find_task_headings(lines, below_title, word, end):
            holding = [heading for heading in named if _holds_any(heading, checkboxes)]
            # Plans speak of their phases again in closing sections, which are not more work.
            return _number_tasks(lines, named if word == _HEADING_WORDS[0] else holding or named, checkboxes)
    numbered = _find_task_headings(lines, below_title, _BARE_NUMBER, end)
    if checkboxes:
        return _number_tasks(lines, [heading for heading in numbered if _holds_any(heading, checkboxes)], checkboxes)
    return _number_tasks(lines, numbered, {}) or _read_numbered_list(lines, below_title)


def mark_line(line: str, *, done: bool) -> str:
    """Returns a task's line with its tick set or cleared."""
    if found := re.fullmatch(_CHECKBOX, line):
        return f"{line[: found.start('tick')]}{'x' if done else ' '}{line[found.end('tick') :]}"
    return _strip_end_ticks(line) + (_END_TICKS[0] if done else "")


def _strip_end_ticks(line: str) -> str:
    end = len(line)
    while line.endswith(_END_TICKS, 0, end):
        end = line.rindex(" ", 0, end)
    return line[:end]


def _find_task_headings(
    lines: Mapping[int, str], headings: Sequence[Heading], word: str, end: int
) -> list[_TaskHeading]:
    pattern = (
        rf"(?i)\s*#{{2,6}}\s+[^\w\s]{{0,4}}\s*{word}(?P<number>T?{_NUMBER}|(?<=\s)(?-i:[A-Z]\d*)(?=:)){_LABEL_END}"
    )
    found = []
    next_start = dict.fromkeys(range(1, 7), end)
    for heading in reversed(headings):
        if match := re.match(pattern, lines[heading.start]):
            span = (heading.start, next_start[heading.level])
            found.append(_TaskHeading(number=match["number"], level=heading.level, lines=span))
        # A sample of Markdown that has slipped out of its fence does not end a task.
        if heading.level > 1:
            next_start.update(dict.fromkeys(range(heading.level, 7), heading.start))
    return found[::-1]


def _holds_any(heading: _TaskHeading, checkboxes: Mapping[int, re.Match[str]]) -> bool:
    return any(index in checkboxes for index in range(*heading.lines))


def _read_own_label(checkbox: re.Match[str]) -> str | None:
    if "." in (checkbox["number"] or ""):
        return checkbox["number"]
    found = re.match(_OWN_LABEL, checkbox["text"])
    return (found["code"] or found["dotted"]) if found else None


def _number_headings(headings: Sequence[_TaskHeading]) -> list[_TaskHeading]:
    """Counts the headings from 1 if their own numbers repeat. A Task 3.5 beside Task 3 is no part of it, and is 3-5."""
    levels = {heading.number: heading.level for heading in headings}
    if len(levels) < len(headings):
        return [heading.replace(number=str(place)) for place, heading in enumerate(headings, 1)]
    return [
        heading.replace(number=heading.number.replace(".", "-"))
        if levels.get(heading.number.partition(".")[0]) == heading.level
        else heading
        for heading in headings
    ]


def _number_tasks(
    lines: Mapping[int, str], headings: Sequence[_TaskHeading], checkboxes: Mapping[int, re.Match[str]]
) -> list[Box]:
    labels = {index: label for index, checkbox in checkboxes.items() if (label := _read_own_label(checkbox))}
    numbers: dict[int, str] = {}
    owners: dict[int, str] = {}
    for heading in _number_headings(headings):
        inside = [index for index in range(*heading.lines) if index in checkboxes]
        # Boxes such as T012 are numbered across the headings, so their heading is no task above them.
        if not inside or any(
            labels.get(index, f"{heading.number}.").startswith(f"{heading.number}.") for index in inside
        ):
            numbers[heading.lines[0]] = heading.number
            owners.update(dict.fromkeys(inside, heading.number))
    taken = set(numbers.values())
    for index, label in labels.items():
        if label not in taken:
            numbers[index] = label
            taken.add(label)
    taken.update([number.partition(".")[0] for number in taken])
    counters: dict[str, itertools.count[int]] = {}
    open_parents: list[tuple[int, str]] = []
    for index, line in lines.items():
        if index not in checkboxes:
            # A line at the margin ends the list.
            open_parents = open_parents if line[:1].isspace() or not line else []
            continue
        indent = len(checkboxes[index]["indent"].expandtabs(4))
        open_parents = [parent for parent in open_parents if parent[0] < indent]
        if index not in numbers:
            parent = open_parents[-1][1] if open_parents else owners.get(index)
            prefix = f"{parent}." if parent else ""
            step = re.match(_STEP_LABEL, checkboxes[index]["text"])
            own = step[1] if step else checkboxes[index]["number"]
            wishes = itertools.chain([own] if own else [], counters.setdefault(prefix, itertools.count(1)))
            numbers[index] = next(f"{prefix}{wish}" for wish in wishes if f"{prefix}{wish}" not in taken)
            taken.add(numbers[index])
        open_parents.append((indent, numbers[index]))
    return _tick_finished_headings([_make_box(numbers[index], index, lines[index]) for index in sorted(numbers)], lines)


def _make_box(number: str, index: int, line: str) -> Box:
    if checkbox := re.fullmatch(_CHECKBOX, line):
        done, text = any(tick in checkbox["tick"] for tick in _TICKED), checkbox["text"]
    else:
        done, text = line.endswith(_END_TICKS), _strip_end_ticks(line).lstrip("# \t")
    without_number = re.sub(rf"^{re.escape(number)}[.):]?\s+", "", text)
    return Box(number=number, done=done, text=without_number, section=STEPS, index=index)


def _tick_finished_headings(boxes: list[Box], lines: Mapping[int, str]) -> list[Box]:
    """A heading with tasks below it is done when they all are."""
    states: dict[str, bool] = {}
    for box in sorted(boxes, key=lambda box: -box.number.count(".")):
        is_done = states.setdefault(box.number, box.done)
        states[box.parent] = states.get(box.parent, True) and is_done
    return [box if re.fullmatch(_CHECKBOX, lines[box.index]) else box.replace(done=states[box.number]) for box in boxes]


def _read_numbered_list(lines: Mapping[int, str], headings: Sequence[Heading]) -> list[Box]:
    """Reads the numbered items under headings such as Steps, or else those right under the title."""
    starts = {heading.start: heading for heading in headings}
    under_steps, under_title = [], []
    above: list[Heading] = []
    for index, line in lines.items():
        if heading := starts.get(index):
            above = [outer for outer in (*above, heading) if outer is heading or outer.level < heading.level]
        elif re.fullmatch(_NUMBERED_ITEM, line):
            sections = [outer.text for outer in above if outer.level > 1]
            if not sections:
                under_title.append(index)
            elif any(re.search(_TASK_LIST_HEADING, text) for text in sections):
                under_steps.append(index)
    return [_make_box(str(place), index, lines[index]) for place, index in enumerate(under_steps or under_title, 1)]
