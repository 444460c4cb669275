"""Interleaves what the two sides added at one place, and spaces it as they did."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Sequence
from enum import IntEnum
from itertools import islice, pairwise

from gitext.project.languages import GO, PYTHON, RUST
from gitext.value import Value
from gitext.workflow.conflicts.code.containers import Holds, read_text
from gitext.workflow.conflicts.code.items import Item, Listing

SortKey = Callable[[Item], tuple[object, ...]]

# Two or three definitions are often in order by chance.
_FEWEST_SORTED = 4


class Paragraph(IntEnum):
    """Which lines a new item shares a paragraph with."""

    ABOVE = 0
    OWN = 1
    BELOW = 2


class Placed(Value):
    """An item where its side put it."""

    item: Item
    above: Item | None
    below: Item | None
    paragraph: Paragraph = Paragraph.OWN


def place_item(items: Sequence[Item], index: int, run: range) -> Placed:
    """Describes one of a run of new items among all those of its side."""
    if run.start > 0 and not any(item.gap for item in items[run.start : index + 1]):
        paragraph = Paragraph.ABOVE
    elif run.stop < len(items) and not any(item.gap for item in items[index + 1 : run.stop + 1]):
        paragraph = Paragraph.BELOW
    else:
        paragraph = Paragraph.OWN
    above = items[index - 1] if index else None
    below = items[index + 1] if index + 1 < len(items) else None
    return Placed(item=items[index], above=above, below=below, paragraph=paragraph)


def interleave(ours: Sequence[Placed], theirs: Sequence[Placed], listings: Sequence[Listing]) -> list[Placed]:
    """Merges two runs, each in its own order. What has landed comes first unless the container is sorted."""
    import_key = _find_sort_key(listings, among_imports=True)
    other_key = _find_sort_key(listings, among_imports=False)

    def comes_first(their: Placed, our: Placed) -> bool:
        if their.paragraph != our.paragraph:
            return their.paragraph < our.paragraph
        if (their.item.module is None) != (our.item.module is None):
            return their.item.module is not None
        if their.paragraph is Paragraph.OWN and _rank_section(their.item) != _rank_section(our.item):
            return _rank_section(their.item) < _rank_section(our.item)
        key = other_key if our.item.module is None else import_key
        return bool(key and their.item.node and our.item.node and key(their.item) < key(our.item))

    merged: list[Placed] = []
    waiting = list(theirs)
    for our in ours:
        # A comment that stands alone is not parted from what follows it.
        while waiting and comes_first(waiting[0], our) and not (merged and merged[-1].item.node is None):
            merged.append(waiting.pop(0))
        merged.append(our)
    return merged + waiting


def choose_gap(upper: Placed, lower: Placed) -> bytes:
    """Returns the blank lines between two items that no side has next to each other."""
    if upper.paragraph == lower.paragraph != Paragraph.OWN:
        return b""
    if upper.item.module is not None and lower.item.module is not None:
        is_one_section = upper.paragraph == lower.paragraph and _rank_section(upper.item) == _rank_section(lower.item)
        return b"" if is_one_section else b"\n"
    if lower.above and _describe_shape(lower.above) == _describe_shape(upper.item):
        return lower.item.gap
    if upper.below and _describe_shape(upper.below) == _describe_shape(lower.item):
        return upper.below.gap
    container = lower.item.container
    has_body = "body" in (_describe_shape(upper.item), _describe_shape(lower.item))
    if container.holds is not Holds.DEFINITIONS:
        return lower.item.gap
    if container.source.language is PYTHON and container.node.parent is None and has_body:
        return b"\n\n"
    return b"\n" if has_body or upper.item.module is not None or lower.item.gap else b""


def _describe_shape(item: Item) -> str:
    if item.module is not None:
        return "import"
    if item.container.source.language is PYTHON:
        return "body" if item.node and item.node.type.endswith("_definition") else "line"
    return "body" if b"\n" in item.code else "line"


def _rank_section(item: Item) -> int:
    """Ranks an import as sorters group them: the standard library, other packages, then the project's own."""
    module, language = (item.module or b"").decode(errors="replace"), item.container.source.language
    root = re.split(r"[.:/]", module)[0]
    if language is GO:
        return int("." in module.partition("/")[0])
    if language is RUST:
        return 0 if root in ("std", "core", "alloc") else 2 if root in ("crate", "self", "super") else 1
    if language is PYTHON and root in sys.stdlib_module_names:
        return -1 if root == "__future__" else 0
    return 0 if root == "node" else 1 if root else 2


def _find_sort_key(listings: Sequence[Listing], *, among_imports: bool) -> SortKey | None:
    """Finds the order that the sides keep, if any. Of several that fit, the one that is usual for the language wins."""
    container = listings[0].container
    is_conventional = among_imports or container.holds is Holds.NAMES
    pairs = [
        (upper, lower)
        for listing in listings
        for upper, lower in pairwise(item for item in listing.items if item.names)
        if (upper.module is not None) == (lower.module is not None) == among_imports
        and not (lower.gap and _describe_shape(lower) != "body")
    ]
    if not is_conventional and len(pairs) < _FEWEST_SORTED:
        return None
    keys: list[SortKey] = [_by_folded_text, _by_text]
    if is_conventional and container.source.language is PYTHON:
        keys = [_by_isort, _by_folded_text, _by_text]
    elif is_conventional and container.source.language is RUST:
        keys = [_by_rustfmt_2021, _by_rustfmt_2024, _by_folded_text]
    elif container.source.language is GO:
        keys.reverse()
    # One import out of place, such as one under a comment, does not make the rest unsorted.
    allowed = len(pairs) // 5 if among_imports else 0
    misplaced = {key: _count_misplaced(pairs, key, most=allowed + 1) for key in keys}
    best = min(keys, key=misplaced.__getitem__)
    return best if misplaced[best] <= allowed else None


def _count_misplaced(pairs: Sequence[tuple[Item, Item]], key: SortKey, *, most: int) -> int:
    return sum(islice((1 for upper, lower in pairs if key(upper) > key(lower)), most))


def _read_sorted_text(item: Item) -> bytes:
    if item.node and item.node.type == "use_declaration":
        return read_text(item.node.child_by_field_name("argument"))
    if item.module is not None:
        return item.module
    if item.container.holds is Holds.NAMES:
        return item.code.removeprefix(b"type ").partition(b" as ")[0].strip(b"\"'")
    return item.names[0] if item.names else item.code


def _split_numbers(text: bytes) -> tuple[object, ...]:
    """Makes `item2` sort before `item10`."""
    return tuple(int(part) if index % 2 else part for index, part in enumerate(re.split(rb"(\d{1,18})", text)))


def _by_text(item: Item) -> tuple[object, ...]:
    return (_read_sorted_text(item),)


def _by_folded_text(item: Item) -> tuple[object, ...]:
    return _split_numbers(_read_sorted_text(item).lower()), item.code.startswith(b"from"), item.code.lower()


def _by_isort(item: Item) -> tuple[object, ...]:
    """Returns the key by which isort sorts.

    `import` comes before `from`, far relatives before near ones, and constants before classes before the rest.
    """
    text = _read_sorted_text(item)
    if item.module is None:
        return _rank_case(text), _split_numbers(text.lower()), text
    dots = len(text) - len(text.lstrip(b"."))
    first_name = item.code.partition(b" import ")[2].lstrip(b"( \n").partition(b" ")[0]
    is_from = item.code.startswith(b"from")
    return is_from, bool(dots), -dots, _split_numbers(text.lower()), _rank_case(first_name), first_name.lower()


def _rank_case(name: bytes) -> int:
    return 0 if len(name) > 1 and name.isupper() else 1 if name[:1].isupper() else 2


def _by_rustfmt_2021(item: Item) -> tuple[object, ...]:
    return tuple((_rank_segment(part), -_rank_case(part), part) for part in _read_sorted_text(item).split(b"::"))


def _by_rustfmt_2024(item: Item) -> tuple[object, ...]:
    return tuple((_rank_segment(part), _split_numbers(part)) for part in _read_sorted_text(item).split(b"::"))


def _rank_segment(segment: bytes) -> int:
    return {b"self": -3, b"super": -2, b"crate": -1, b"*": 1}.get(segment, 2 if segment.startswith(b"{") else 0)
