"""Follows a shell line through its syntax: lists, pipes, loops, functions, `cd` and variables."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from gitext.agents.shell import programs
from gitext.agents.shell.model import UNKNOWN, Call, Effect, Surroundings, Write, resolved
from gitext.agents.shell.words import Expander, source
from gitext.project import bash_grammar

if TYPE_CHECKING:
    from tree_sitter import Node


MAX_CHARACTERS = 1 << 20
MAX_DEPTH = 40
MAX_STEPS = 50_000

_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_WRITING = (">", ">>", "&>", "&>>", ">|", ">&")
_LOOP_ROUNDS = 8


class _TooComplex(Exception):
    pass


def effects(line: str, folder: str, variables: dict[str, str], surroundings: Surroundings) -> list[Effect]:
    """What the line would do if every command in it ran. Past a limit, what was found up to there."""
    trail = Trail(surroundings)
    try:  # noqa: SIM105 - contextlib is too slow an import for a hook
        Shell(trail, folder, variables).follow(line)
    except (_TooComplex, RecursionError):
        pass
    return trail.effects


class Trail:
    """What all the shells of one line share."""

    def __init__(self, surroundings: Surroundings) -> None:
        self.surroundings = surroundings
        self.effects: list[Effect] = []
        self.makes_folders = False
        self.depth = 0
        self._steps = 0

    def step(self, count: int = 1) -> None:
        self._steps += count
        if self._steps > MAX_STEPS or self.depth > MAX_DEPTH:
            raise _TooComplex

    def copies(self, characters: int) -> None:
        """Counts text that is about to be built, since a short line can stand for a great deal of it."""
        self.step(1 + characters // 500)


class Shell:
    def __init__(self, trail: Trail, folder: str | None, variables: dict[str, str]) -> None:
        trail.step(len(variables) // 50)
        self.trail = trail
        self.variables = dict(variables)
        self._functions: dict[str, Node] = {}
        self._is_tested = False
        self._pushed: list[str | None] = []
        self._expander = Expander(
            self.variables, lambda node: self._subshell()._sequence(node.named_children, None), trail.copies
        )
        self._enter(folder)

    def follow(self, script: str, stdin: str | None = None) -> str | None:
        """Gives what the script prints, where that can be told."""
        if len(script) > MAX_CHARACTERS:
            raise _TooComplex
        self.trail.step(len(script) // 50)
        content = script.replace(UNKNOWN, "${_unknown_}").encode(errors="replace")
        if not bash_grammar.is_affordable(content):
            opening = content[: bash_grammar.SAFE_BYTES].rsplit(b"\n", 1)[0]
            # The last statement may be cut short, and half a command can mean something else.
            self._sequence(_statements(opening)[:-1], stdin)
            raise _TooComplex
        return self._sequence(_statements(content), stdin)

    def spawn(self, call: Call, script: str, arguments: Sequence[str] = ()) -> str | None:
        """Follows a script in a new shell. `arguments` start with `$0`."""
        return Shell(self.trail, call.folder, call.variables | _positional(arguments)).follow(script, call.stdin)

    def _subshell(self) -> Shell:
        other = Shell(self.trail, self.folder, self.variables)
        self.trail.step(len(self._functions) // 50)
        other._functions = dict(self._functions)
        return other

    def _enter(self, folder: str | None) -> None:
        self.folder = folder
        self.variables["PWD"] = folder or UNKNOWN

    def _sequence(self, nodes: Sequence[Node], stdin: str | None) -> str | None:
        printed = [self._statement(node, stdin) for node in nodes if node.type != "comment"]
        return None if None in printed else "".join(filter(None, printed))

    def _statement(self, node: Node, stdin: str | None, redirects: Sequence[Node] = ()) -> str | None:
        self.trail.step()
        self.trail.depth += 1
        try:
            return self._by_kind(node, stdin, redirects)
        finally:
            self.trail.depth -= 1

    def _by_kind(self, node: Node, stdin: str | None, redirects: Sequence[Node]) -> str | None:
        kind, children = node.type, node.named_children
        if kind == "redirected_statement":
            own = [child for child in children if child.type in _REDIRECTS]
            body = node.child_by_field_name("body")
            return self._statement(body, stdin, [*own, *redirects]) if body else self._command(node, stdin, redirects)
        # The grammar hangs a redirection on the whole list or pipeline, where the shell means its last command.
        if kind == "list":
            *earlier, last = _flattened(node)
            was_tested, self._is_tested = self._is_tested, True
            self._sequence(earlier, stdin)
            self._is_tested = was_tested
            return self._statement(last, stdin, redirects)
        if kind == "pipeline":
            for stage in children[:-1]:
                stdin = self._subshell()._statement(stage, stdin)
            return self._subshell()._statement(children[-1], stdin, redirects)
        if kind == "command":
            return self._command(node, stdin, redirects)
        stdin, _ = self._redirected(redirects, stdin)
        return self._continued(redirects, self._compound(node, stdin))

    def _compound(self, node: Node, stdin: str | None) -> str | None:
        kind, children = node.type, node.named_children
        if kind in ("subshell", "command_substitution", "process_substitution"):
            return self._subshell()._sequence(children, stdin)
        if kind == "variable_assignment":
            self.variables.update(self._assignment(node))
            return ""
        if kind == "function_definition":
            self._functions[source(children[0])] = node.child_by_field_name("body") or children[-1]
            return ""
        if kind == "for_statement" and (body := node.child_by_field_name("body")):
            values = [word for value in node.children_by_field_name("value") for word in self._expander.words(value)]
            for value in values[:_LOOP_ROUNDS] or [UNKNOWN]:
                self.variables[source(children[0])] = value
                self._statement(body, stdin)
            return None
        # Every branch of a condition counts, and a word is searched for substitutions.
        return self._sequence(children, stdin) if children else None

    def _assignment(self, node: Node) -> dict[str, str]:
        value = node.child_by_field_name("value")
        return {source(node.named_children[0]): self._expander.text(value) if value else ""}

    def _command(self, node: Node, stdin: str | None, outer: Sequence[Node]) -> str | None:
        words: list[str] = []
        assigned: dict[str, str] = {}
        redirects = [*(child for child in node.named_children if child.type in _REDIRECTS), *outer]
        for child in node.named_children:
            if child.type == "variable_assignment":
                assigned |= self._assignment(child)
            elif child.type == "process_substitution" and words and words[0] in programs.SHELLS | {"source", "."}:
                stdin = self._statement(child, None)
            elif source(child) == '"$@"' and "@" in self.variables:
                self.trail.step(int(self.variables["#"]))
                words += [self.variables.get(str(at), "") for at in range(1, int(self.variables["#"]) + 1)]
            elif child.type not in _REDIRECTS:
                words += self._expander.words(child.named_children[0] if child.type == "command_name" else child)
        stdin, more_words = self._redirected(redirects, stdin)
        self.trail.step(len(self.variables) // 50 if assigned else 0)
        variables = self.variables | assigned if assigned else self.variables
        call = Call(words=(*words, *more_words), folder=self.folder, variables=variables, stdin=stdin)
        return self._continued(redirects, self._start(call) if call.words else "")

    def _redirected(self, redirects: Sequence[Node], stdin: str | None) -> tuple[str | None, list[str]]:
        """Notes the files that get written. Gives the input, and the arguments that stood after a redirection."""
        more_words: list[str] = []
        for redirect in redirects:
            if redirect.type == "herestring_redirect":
                stdin = self._expander.text(redirect.named_children[-1]) + "\n"
            elif redirect.type == "heredoc_redirect":
                _, inner_words = self._redirected(redirect.children_by_field_name("redirect"), None)
                arguments = redirect.children_by_field_name("argument")
                more_words += [*inner_words, *(word for node in arguments for word in self._expander.words(node))]
                stdin = self._here_document(redirect)
            elif targets := redirect.children_by_field_name("destination"):
                target, operator = (
                    self._expander.text(targets[0]),
                    next(it.type for it in redirect.children if not it.is_named),
                )
                more_words += [word for node in targets[1:] for word in self._expander.words(node)]
                is_descriptor = operator == ">&" and (target.isdigit() or target == "-")
                if operator in _WRITING and not is_descriptor and (path := resolved(self.folder, target)):
                    self.trail.effects.append(Write(path=path))
        return stdin, more_words

    def _here_document(self, redirect: Node) -> str:
        parts = {child.type: child for child in redirect.named_children}
        if "heredoc_body" not in parts:
            return ""
        self.trail.copies(redirect.end_byte - redirect.start_byte)
        is_literal = any(quote in source(parts["heredoc_start"]) for quote in "'\"\\")
        return source(parts["heredoc_body"]) if is_literal else self._expander.interpolated(parts["heredoc_body"])

    def _continued(self, redirects: Sequence[Node], printed: str | None) -> str | None:
        """The grammar puts the rest of a line that starts a here-document inside that redirection."""
        for redirect in redirects:
            if redirect.type == "heredoc_redirect":
                for pipeline in (child for child in redirect.named_children if child.type == "pipeline"):
                    printed = self._statement(pipeline, printed)
                self._sequence(redirect.children_by_field_name("right"), None)
        return printed

    def _start(self, call: Call) -> str | None:
        name, *arguments = call.words
        if name in self._functions:
            before = {key: self.variables.get(key, "") for key in _positional([name, *arguments])}
            self.variables.update(_positional([name, *arguments]))
            printed = self._statement(self._functions[name], call.stdin)
            self.variables.update(before | {"#": before["#"] or "0"})
            return printed
        if name in ("builtin", "command") and arguments[:1] in (["cd"], ["eval"]):
            return self._start(call.replace(words=tuple(arguments)))
        if name in ("cd", "pushd", "popd"):
            self._change_folder(name, [word for word in arguments if word == "-" or not word.startswith("-")])
        elif name == "eval":
            return self.follow(" ".join(arguments), call.stdin)
        elif name in ("source", ".") and arguments in ([], ["/dev/stdin"]) and call.stdin:
            return self.follow(call.stdin)
        elif name == "trap" and arguments:
            self._subshell().follow(arguments[0])
        elif name == "read":
            line = (call.stdin or UNKNOWN).partition("\n")[0]
            self.variables.update({word: line for word in arguments if word.isidentifier()})
        else:
            return programs.start(self, call)
        return ""

    def _change_folder(self, name: str, operands: list[str]) -> None:
        if name == "popd":
            target = self._pushed.pop() if self._pushed else self.folder
        else:
            word = operands[0] if operands else self.variables.get("HOME", UNKNOWN)
            word = self.variables.get("OLDPWD", UNKNOWN) if word == "-" else word
            path = None if UNKNOWN in word or "*" in word else resolved(self.folder, word)
            target = path and os.path.normpath(path)
            self._pushed += [self.folder] if name == "pushd" else []
        # When a `cd` fails and nothing tests that, the rest of the line runs where it was.
        if target is None or self._is_tested or self.trail.makes_folders or os.path.isdir(target):
            self.variables["OLDPWD"] = self.folder or UNKNOWN
            self._enter(target)


def _statements(script: bytes) -> list[Node]:
    root = bash_grammar.parse(script)
    statements = root.named_children
    if root.has_error and b"<<" in script:
        # After a here-document that the grammar cannot read, its text would pass for commands.
        return statements[: next((at for at, node in enumerate(statements) if node.has_error), 0)]
    return statements


def _flattened(node: Node) -> list[Node]:
    """The commands of `a && b || c`, which the grammar nests as deep as the list is long."""
    found: list[Node] = []
    while node.type == "list":
        node, *others = (child for child in node.named_children if child.type != "comment")
        found += reversed(others)
    return [node, *reversed(found)]


def _positional(arguments: Sequence[str]) -> dict[str, str]:
    rest = " ".join(arguments[1:])
    numbered = {str(position): value for position, value in enumerate(arguments)}
    return numbered | {"@": rest, "*": rest, "#": str(max(len(arguments) - 1, 0))}
