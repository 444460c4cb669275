"""Compares the three versions of one container, and decides which items the merge has and in what order."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise, takewhile

from gitext.workflow.conflicts.code.containers import NameClash
from gitext.workflow.conflicts.code.items import Item, Listing
from gitext.workflow.conflicts.code.ordering import Placed, choose_gap, interleave, place_item
from gitext.workflow.conflicts.code.pairing import Key, is_same, key_items
from gitext.workflow.conflicts.sides import InDoubt

Version = dict[Key, Item]

_EMPTY_BODIES = (b"pass", b"...")


class ContainerVersions:
    """The items that both sides have divide the container into places, at each of which either may have added."""

    def __init__(self, listings: Sequence[Listing]) -> None:
        self.listings = listings
        self.base, self.ours, self.theirs = key_items(listings)

    def merge(self, merge_item: Callable[[Item | None, Item, Item], Item]) -> list[Item]:
        """Returns the merged items. `merge_item` gets the versions of each one that both sides have."""
        self._refuse_name_clashes()
        self._drop_misplaced_copies()
        shared = [key for key in self.ours if key in self.theirs]
        if shared != [key for key in self.theirs if key in self.ours]:
            raise InDoubt("a side reordered items")
        self._refuse_touching_changes()
        self._refuse_additions_at_removals()

        merged: list[Item] = []
        our_places, their_places = self._list_places(self.ours), self._list_places(self.theirs)
        our_above, their_above, base_above = (
            {lower: upper for upper, lower in pairwise([None, *version])}
            for version in (self.ours, self.theirs, self.base)
        )
        above: Key | None = None
        for key, ours, theirs in zip([*shared, None], our_places, their_places, strict=True):
            added = self._order_additions(ours, theirs)
            merged += [placed.item for placed in added[:1]] + [_space(*pair) for pair in pairwise(added)]
            if key is None:
                break
            # The blank lines above an item come from a side in which it follows the same item as here.
            follows_ours = bool(ours) and added[-1] is ours[-1] if added else our_above[key] == above
            follows_theirs = not follows_ours if added else their_above[key] == above
            is_ours_unchanged = base_above.get(key, key) == above and self.base[key].gap == self.ours[key].gap
            spacer = self.theirs if follows_theirs and (is_ours_unchanged or not follows_ours) else self.ours
            item = merge_item(self.base.get(key), self.ours[key], self.theirs[key])
            merged.append(item if item.gap == spacer[key].gap else item.replace(gap=spacer[key].gap))
            above = key
        return merged

    def _refuse_name_clashes(self) -> None:
        known = _count_names(self.base)
        for name in (_count_names(self.ours) - known) & (_count_names(self.theirs) - known):
            our_holders, their_holders = (
                {key for key, item in side.items() if name in item.names} for side in (self.ours, self.theirs)
            )
            if our_holders != their_holders:
                raise NameClash("both sides define one name")

    def _drop_misplaced_copies(self) -> None:
        """Drops the arriving side's copies.

        Where both sides added the same item at different places, the one that has landed stays.
        """
        for key in [key for key in self.ours if key in self.theirs and key not in self.base]:
            our_above, their_above = (
                set(takewhile(key.__ne__, side)) & self.ours.keys() & self.theirs.keys()
                for side in (self.ours, self.theirs)
            )
            if our_above != their_above:
                copy = self.theirs[key]
                if copy.text != self.ours[key].text or not copy.is_movable or copy.node is None:
                    raise NameClash("both sides added one item at different places")
                self.theirs = _remove_item(self.theirs, key)

    def _refuse_touching_changes(self) -> None:
        our_changes, their_changes = self._list_changes(self.ours), self._list_changes(self.theirs)
        if any((key in self.ours) != (key in self.theirs) for key in our_changes & their_changes):
            raise InDoubt("one side removed what the other changed")
        only_ours, only_theirs = our_changes - their_changes, their_changes - our_changes
        for pair in pairwise(self.base):
            is_split = not only_ours.isdisjoint(pair) and not only_theirs.isdisjoint(pair)
            if is_split and not self.base[pair[1]].gap and not self._have_only_grown(pair):
                raise InDoubt("the sides changed neighbouring items")
        self._refuse_additions_at_edits(self.ours, only_theirs)
        self._refuse_additions_at_edits(self.theirs, only_ours)

    def _refuse_additions_at_edits(self, side: Version, edited: set[Key]) -> None:
        """Raises if `side` added right beside one of the `edited` items.

        A line that is added next to one that the other side rewrote may need the same change.
        """
        for upper, lower in pairwise(side):
            for old, new in ((upper, lower), (lower, upper)):
                is_own = new not in self.base and not (new in self.ours and new in self.theirs)
                is_touching = is_own and old in edited and not side[lower].gap and b"\n" not in side[old].code
                if is_touching and not self._have_only_grown([old]):
                    raise InDoubt("one side added next to a line that the other changed")

    def _have_only_grown(self, keys: Sequence[Key]) -> bool:
        """Says whether these are imports that still bind all that they did, on both sides."""
        return all(
            key in side and side[key].module is not None and set(self.base[key].names) <= set(side[key].names)
            for key in keys
            for side in (self.ours, self.theirs)
        )

    def _refuse_additions_at_removals(self) -> None:
        """Raises if a side added where an item was removed.

        An item that is added where one went may be its replacement, or may rely on it.
        """
        our_additions, their_additions = self._group_additions(self.ours), self._group_additions(self.theirs)
        anchor = None
        for key, item in self.base.items():
            if key in self.ours and key in self.theirs:
                anchor = key
                continue
            ours, theirs = our_additions.get(anchor, set()), their_additions.get(anchor, set())
            if key not in self.ours and key not in self.theirs:
                if ours != theirs and item.code not in _EMPTY_BODIES:
                    raise InDoubt("both sides replaced one item")
            elif ours - theirs if key in self.ours else theirs - ours:
                raise InDoubt("one side added where the other removed")

    def _list_changes(self, side: Version) -> set[Key]:
        return {key for key, item in self.base.items() if key not in side or not is_same(item, side[key])}

    def _group_additions(self, side: Version) -> dict[Key | None, set[Key]]:
        """Groups a side's new items by the nearest item above them that all three versions have."""
        additions: dict[Key | None, set[Key]] = {}
        anchor = None
        for key in side:
            if key not in self.base:
                additions.setdefault(anchor, set()).add(key)
            elif key in self.ours and key in self.theirs:
                anchor = key
        return additions

    def _list_places(self, side: Version) -> Iterator[list[Placed]]:
        """Yields what only this side added before each item that both have, and then what it added after the last."""
        keys, items = list(side), list(side.values())
        shared = [index for index, key in enumerate(keys) if key in self.ours and key in self.theirs]
        for upper, lower in pairwise([-1, *shared, len(keys)]):
            run = range(upper + 1, lower)
            yield [place_item(items, index, run) for index in run if keys[index] not in self.base]

    def _order_additions(self, ours: list[Placed], theirs: list[Placed]) -> list[Placed]:
        if not ours or not theirs:
            return ours + theirs
        if not all(placed.item.is_movable for placed in ours + theirs):
            raise InDoubt("the order of the additions matters")
        if not all(any(placed.item.node for placed in side) for side in (ours, theirs)):
            raise InDoubt("a side added only a comment")
        return interleave(ours, theirs, self.listings[1:])


def _count_names(version: Version) -> Counter[bytes]:
    return Counter(name for item in version.values() for name in item.names)


def _remove_item(side: Version, removed: Key) -> Version:
    kept = {key: item for key, item in side.items() if key != removed}
    if below := dict(pairwise(side)).get(removed):
        is_first = next(iter(side)) == removed
        gap = side[removed].gap if is_first else max(kept[below].gap, side[removed].gap)
        kept[below] = kept[below].replace(gap=gap)
    return kept


def _space(upper: Placed, lower: Placed) -> Item:
    return lower.item if lower.above is upper.item else lower.item.replace(gap=choose_gap(upper, lower))
