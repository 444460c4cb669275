"""Tells a command's options from their values and from its operands, so that data is never taken for an option."""

from __future__ import annotations

from collections.abc import Sequence


class Options:
    def __init__(self, words: Sequence[str], valued: str = "", *, attached: str = "", stop: bool = False) -> None:
        """`valued` lists the options that take a value, and `attached` those whose value can only follow at once.

        With `stop`, the first operand ends the options, as for a program that starts another.
        """
        self.given: list[tuple[str, str | None]] = []
        self.operands: list[str] = []
        self.after_dashes: list[str] | None = None
        self._valued, self._attached = valued.split(), attached.split()
        rest = list(reversed(words))
        while rest:
            word = rest.pop()
            if word == "--":
                self.after_dashes = rest[::-1]
                break
            if word.startswith("--"):
                name, has_value, value = word.partition("=")
                takes_next = not has_value and name in self._valued and rest
                self.given.append((name, rest.pop() if takes_next else value if has_value else None))
            elif word.startswith("-") and word != "-":
                self._cluster(word, rest)
            else:
                self.operands += [word, *reversed(rest)] if stop else [word]
                rest = [] if stop else rest

    def _cluster(self, word: str, rest: list[str]) -> None:
        for position, letter in enumerate(word[1:], 2):
            name = f"-{letter}"
            if name in self._valued or name in self._attached:
                self.given.append((name, word[position:] or (rest.pop() if rest and name in self._valued else None)))
                return
            self.given.append((name, None))

    @property
    def all_operands(self) -> list[str]:
        return [*self.operands, *(self.after_dashes or ())]

    def has(self, names: str) -> bool:
        """Whether any of these options is given. Git and the GNU tools take the start of a long one for all of it."""
        wanted = names.split()
        return any(name == it or (len(name) > 4 and it.startswith(name)) for name, _ in self.given for it in wanted)

    def values(self, names: str) -> list[str]:
        return [value for name, value in self.given if value is not None and name in names.split()]
