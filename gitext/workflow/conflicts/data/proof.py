"""Decides from the data alone whether a result is the merge of two sides, and whether that merge is beyond doubt."""

from __future__ import annotations

import itertools
import re
from collections.abc import Hashable
from typing import Any

from gitext.workflow.conflicts.data import items
from gitext.workflow.conflicts.data.formats import ABSENT

# What is inside one of these is one thing, such as a dependency with its version or its URL.
_TABLE_OF_THINGS = re.compile(r"(?i)(dependencies|packages|sources|requires?|checks|commands|services|jobs)$")
_NUMBER = re.compile(r"-?[\d.]+")

_Keys = tuple[str, ...]
_Groups = dict[str, list[object]]


def is_merge(base: object, ours: object, theirs: object, result: object, keys: _Keys = ()) -> bool:
    """Says whether `result` is beyond doubt the merge of the two sides.

    `keys` lead from the top of the file to these values.
    """
    if theirs in (base, ours):
        return result == ours
    if ours == base:
        return result == theirs
    # YAML's `key:` alone is null, which its base loader leaves as "".
    is_new = base in (ABSENT, None, "")
    if isinstance(ours, dict) and isinstance(theirs, dict) and isinstance(result, dict):
        if is_new:
            is_one_thing = len(keys) > 1 and _TABLE_OF_THINGS.search(keys[-2])
            return not is_one_thing and _is_merged_mapping({}, ours, theirs, result, keys)
        return isinstance(base, dict) and _is_merged_mapping(base, ours, theirs, result, keys)
    if isinstance(ours, list) and isinstance(theirs, list) and isinstance(result, list):
        base = [] if is_new else base
        return isinstance(base, list) and _is_merged_list(base, ours, theirs, result, keys)
    return False


def _is_merged_mapping(
    base: dict[Hashable, Any],
    ours: dict[Hashable, Any],
    theirs: dict[Hashable, Any],
    result: dict[Hashable, Any],
    keys: _Keys,
) -> bool:
    def holds(key: Hashable) -> bool:
        old, our, their, merged = (version.get(key, ABSENT) for version in (base, ours, theirs, result))
        return is_merge(old, our, their, merged, (*keys, str(key)))

    return all(map(holds, base | ours | theirs | result))


def _is_merged_list(base: list[Any], ours: list[Any], theirs: list[Any], result: list[Any], keys: _Keys) -> bool:
    versions = (base, ours, theirs, result)
    old, our, their, merged = groups = [_group_by_name(version) for version in versions]
    if items.is_command_line([*ours, *theirs]) or not all(map(_is_set_of_values, versions)):
        return False
    if not all(_keeps_order(side, merged) for side in (old, our, their)):
        return False
    is_ordered = items.is_ordered(keys[-1] if keys else None, [*ours, *theirs])
    if is_ordered and not _is_order_settled(base, ours, theirs, result):
        return False
    return all(_is_merged_group([group.get(name, []) for group in groups], keys) for name in old | our | their | merged)


def _group_by_name(values: list[object]) -> _Groups:
    groups: _Groups = {}
    for item in values:
        groups.setdefault(items.name_item(item), []).append(item)
    return groups


def _is_set_of_values(values: list[object]) -> bool:
    """Returns False where an item's position may say what it is, as in a row, a size or a colour."""
    if any(isinstance(item, bool) or item is None for item in values):
        return False
    numbers = [str(item) for item in values if _NUMBER.fullmatch(str(item))]
    as_versions = [[int(digits) for digits in re.findall(r"\d{1,100}", number)] for number in numbers]
    return all(one < other for one, other in itertools.pairwise(as_versions))


def _keeps_order(side: _Groups, merged: _Groups) -> bool:
    return [name for name in side if name in merged] == [name for name in merged if name in side]


def _is_order_settled(base: list[object], ours: list[object], theirs: list[object], result: list[object]) -> bool:
    """Says whether the sides' own versions decide the place of each step. No such merge is made of bare words."""
    if not all(isinstance(item, dict) for item in result):
        return False
    old, our, their = ({items.name_item(item) for item in version} for version in (base, ours, theirs))
    only_ours, only_theirs = our - old - their, their - old - our
    neighbours = (set(pair) for pair in itertools.pairwise(map(items.name_item, result)))
    return not any(pair & only_ours and pair & only_theirs for pair in neighbours)


def _is_merged_group(versions: list[list[object]], keys: _Keys) -> bool:
    """Judges the items of one name. Only one that each version has once can take changes from both sides."""
    base, ours, theirs, result = versions
    if all(len(version) == 1 for version in versions):
        return is_merge(base[0], ours[0], theirs[0], result[0], (*keys, ""))
    return result == ours if theirs in (base, ours) else ours == base and result == theirs
