"""Works out the words that the shell would make of a piece of syntax."""

from __future__ import annotations

from collections.abc import Callable

from tree_sitter import Node

from gitext.agents.shell.model import UNKNOWN

# Marks where an unquoted expansion would split a word.
_BREAK = "\x01"
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_EXPANSIONS = ("simple_expansion", "expansion", "arithmetic_expansion", *_SUBSTITUTIONS)
_MAX_WORD = 1 << 18


def read_source(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


class Expander:
    """Expands quotes, variables and substitutions.

    `run` follows a substitution's commands, and returns what they print if that can be told. `count` is told the size
    of each text that is built.
    """

    def __init__(
        self, variables: dict[str, str], run: Callable[[Node], str | None], count: Callable[[int], None]
    ) -> None:
        self._count = count
        self._variables = variables
        self._run = run

    def expand_to_words(self, node: Node) -> list[str]:
        """Returns the arguments that the node becomes. An unquoted expansion is split at blanks."""
        value = self._evaluate(node, quoted=False)
        return (
            [word for word in value.split(_BREAK) if word] if _BREAK in value or node.type in _EXPANSIONS else [value]
        )

    def expand_to_text(self, node: Node) -> str:
        """Returns the value of an assignment or a here-string, which is not split."""
        return self._evaluate(node, quoted=True).replace(_BREAK, " ")

    def interpolate(self, node: Node, start: int = 0, end: int = 0) -> str:
        """Expands the text of a here-document or of double quotes, less its first `start` and last `end` bytes."""
        raw, parts = node.text or b"", []
        for child in node.named_children:
            if child.type in _EXPANSIONS:
                literal = raw[start : child.start_byte - node.start_byte].decode(errors="replace")
                # The grammar counts the blanks before an expansion as a part of it.
                blanks = read_source(child).removesuffix(read_source(child).lstrip())
                parts += [_unescape(literal, '$`"\\\n'), blanks, self._evaluate(child, quoted=True)]
                start = child.end_byte - node.start_byte
        return "".join([*parts, _unescape(raw[start : len(raw) - end].decode(errors="replace"), '$`"\\\n')])

    def _evaluate(self, node: Node, *, quoted: bool) -> str:
        kind, text = node.type, read_source(node)
        self._count(len(text))
        if kind == "raw_string":
            return text[1:-1]
        if kind == "ansi_c_string":
            return text[2:-1].encode("latin-1", "backslashreplace").decode("unicode_escape", "replace")
        if kind == "string":
            return self.interpolate(node, 1, 1)
        if kind in _EXPANSIONS:
            value = self._evaluate_expansion(node)
            value = value if len(value) < _MAX_WORD else UNKNOWN
            self._count(len(value))
            return value if quoted else value.translate({ord(blank): _BREAK for blank in " \t\n"})
        if node.children and kind != "number":
            return "".join(self._evaluate(child, quoted=quoted) for child in node.children)
        if text == "~" or text.startswith("~/"):
            return self._variables.get("HOME", UNKNOWN) + _unescape(text[1:])
        return _unescape(text)

    def _evaluate_expansion(self, node: Node) -> str:
        if node.type in _SUBSTITUTIONS:
            printed = self._run(node)
            return UNKNOWN if printed is None or node.type == "process_substitution" else printed.rstrip("\n")
        name = read_source(node).strip().removeprefix("$").removeprefix("{").removesuffix("}")
        if name in self._variables:
            return self._variables[name]
        parts = [self._evaluate(child, quoted=True) for child in node.named_children]
        operator = node.child_by_field_name("operator")
        is_defaulted = operator and operator.type in (":-", "-", ":?", ":=") and parts
        return self._variables.get(parts[0], UNKNOWN) if is_defaulted else UNKNOWN


def _unescape(text: str, only: str = "") -> str:
    """Removes the backslashes that escape a character. With `only`, other characters keep theirs."""
    if "\\" not in text:
        return text
    result, characters = [], iter(text)
    for character in characters:
        following = next(characters, "") if character == "\\" else None
        if following is None:
            result.append(character)
        elif following != "\n":
            result.append(following if not only or following in only else f"\\{following}")
    return "".join(result)
