"""Follows a shell line through its syntax: lists, pipes, loops, functions, `cd` and variables."""

from __future__ import annotations

import os
from collections.abc import Sequence

from tree_sitter import Node

from gitext.agents.shell import file_reads, programs
from gitext.agents.shell.model import UNKNOWN, Call, Effect, Read, Surroundings, Write, resolve_path
from gitext.agents.shell.trail import TooComplex, Trail
from gitext.agents.shell.words import Expander, read_source
from gitext.project import bash_grammar

MAX_CHARACTERS = 1 << 20

_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_WRITING = (">", ">>", "&>", "&>>", ">|", ">&")
_LOOP_ROUNDS = 8


def find_effects(line: str, folder: str, variables: dict[str, str], surroundings: Surroundings) -> list[Effect]:
    """Lists what the line would do if every command in it ran. Past a limit, it lists what was found up to there."""
    return follow_line(line, folder, variables, surroundings).effects


def follow_line(line: str, folder: str, variables: dict[str, str], surroundings: Surroundings) -> Trail:
    trail = Trail(surroundings)
    try:
        Shell(trail, folder, variables).follow(line)
    except (TooComplex, RecursionError):
        trail.is_cut_short = True
    return trail


class Shell:
    """The state of one shell process. Each method that follows syntax returns what that prints, or None if unknown."""

    def __init__(self, trail: Trail, folder: str | None, variables: dict[str, str]) -> None:
        trail.count_steps(len(variables) // 50)
        self.trail = trail
        self.variables = dict(variables)
        self._functions: dict[str, Node] = {}
        self._is_tested = False
        self._pushed: list[str | None] = []
        self._expander = Expander(
            self.variables,
            lambda node: self._make_subshell()._follow_sequence(node.named_children, None),
            trail.count_text,
        )
        self._enter_folder(folder)

    def follow(self, script: str, stdin: str | None = None) -> str | None:
        """Follows a script in this shell."""
        if len(script) > MAX_CHARACTERS:
            raise TooComplex
        self.trail.count_steps(len(script) // 50)
        content = script.replace(UNKNOWN, "${_unknown_}").encode(errors="replace")
        if not bash_grammar.is_affordable(content):
            opening = content[: bash_grammar.SAFE_BYTES].rsplit(b"\n", 1)[0]
            # The last statement may be cut short, and half a command can mean something else.
            self._follow_sequence(_parse_statements(opening)[:-1], stdin)
            raise TooComplex
        return self._follow_sequence(_parse_statements(content), stdin)

    def spawn(self, call: Call, script: str, arguments: Sequence[str] = ()) -> str | None:
        """Follows a script in a new shell. `arguments` start with `$0`."""
        return Shell(self.trail, call.folder, call.variables | _name_positionals(arguments)).follow(script, call.stdin)

    def start_program(self, call: Call) -> str | None:
        self.trail.programs.add(call.words[0])
        return programs.follow_program(self, call)

    def switch_folder(self, folder: str | None) -> None:
        """Follows gitext's `switch`. It fails without `shell-init`, so it counts only where the line tests that."""
        if self._is_tested:
            self._enter_folder(folder)

    def _make_subshell(self) -> Shell:
        other = Shell(self.trail, self.folder, self.variables)
        self.trail.count_steps(len(self._functions) // 50)
        other._functions = dict(self._functions)
        return other

    def _enter_folder(self, folder: str | None) -> None:
        self.folder = folder
        self.variables["PWD"] = folder or UNKNOWN

    def _follow_sequence(self, nodes: Sequence[Node], stdin: str | None) -> str | None:
        printed = [self._follow_statement(node, stdin) for node in nodes if node.type != "comment"]
        return None if None in printed else "".join(filter(None, printed))

    def _follow_statement(self, node: Node, stdin: str | None, redirects: Sequence[Node] = ()) -> str | None:
        self.trail.count_steps()
        self.trail.depth += 1
        try:
            return self._follow_by_kind(node, stdin, redirects)
        finally:
            self.trail.depth -= 1

    def _follow_by_kind(self, node: Node, stdin: str | None, redirects: Sequence[Node]) -> str | None:
        kind, children = node.type, node.named_children
        if kind == "redirected_statement":
            own = [child for child in children if child.type in _REDIRECTS]
            body = node.child_by_field_name("body")
            return (
                self._follow_statement(body, stdin, [*own, *redirects])
                if body
                else self._follow_command(node, stdin, redirects)
            )
        # The grammar hangs a redirection on the whole list or pipeline, where the shell means its last command.
        if kind == "list":
            *earlier, last = _flatten_list(node)
            was_tested, self._is_tested = self._is_tested, True
            self._follow_sequence(earlier, stdin)
            self._is_tested = was_tested
            return self._follow_statement(last, stdin, redirects)
        if kind == "pipeline":
            for stage in children[:-1]:
                printed = self._make_subshell()._follow_statement(stage, stdin)
                stdin = UNKNOWN if printed is None else printed
            return self._make_subshell()._follow_statement(children[-1], stdin, redirects)
        if kind == "command":
            return self._follow_command(node, stdin, redirects)
        stdin, _ = self._apply_redirects(redirects, stdin)
        return self._follow_rest_of_line(redirects, self._follow_compound(node, stdin))

    def _follow_compound(self, node: Node, stdin: str | None) -> str | None:
        kind, children = node.type, node.named_children
        if kind in ("subshell", "command_substitution", "process_substitution"):
            return self._make_subshell()._follow_sequence(children, stdin)
        if kind == "variable_assignment":
            self.variables.update(self._read_assignment(node))
            return ""
        if kind == "file_redirect":
            # As in `$(<file)`.
            self._apply_redirects([node], stdin)
            return None
        if kind == "declaration_command":
            earlier = len(self.trail.effects)
            printed = self._follow_sequence(children, stdin)
            self._forget_reads(earlier)
            return printed
        if kind == "function_definition":
            self._functions[read_source(children[0])] = node.child_by_field_name("body") or children[-1]
            return ""
        if kind == "for_statement" and (body := node.child_by_field_name("body")):
            values = [
                word for value in node.children_by_field_name("value") for word in self._expander.expand_to_words(value)
            ]
            for value in values[:_LOOP_ROUNDS] or [UNKNOWN]:
                self.variables[read_source(children[0])] = value
                self._follow_statement(body, stdin)
            return None
        # Every branch of a condition counts, and a word is searched for substitutions.
        return self._follow_sequence(children, stdin) if children else None

    def _forget_reads(self, earlier: int) -> None:
        """Drops the reads after the `earlier` effects. A line such as `export $(cat .env)` only loads the file."""
        effects = self.trail.effects
        effects[earlier:] = [effect for effect in effects[earlier:] if not isinstance(effect, Read)]

    def _read_assignment(self, node: Node) -> dict[str, str]:
        value = node.child_by_field_name("value")
        return {read_source(node.named_children[0]): self._expander.expand_to_text(value) if value else ""}

    def _follow_command(self, node: Node, stdin: str | None, outer: Sequence[Node]) -> str | None:
        words: list[str] = []
        assigned: dict[str, str] = {}
        earlier = len(self.trail.effects)
        redirects = [*(child for child in node.named_children if child.type in _REDIRECTS), *outer]
        for child in node.named_children:
            if child.type == "variable_assignment":
                assigned |= self._read_assignment(child)
            elif child.type == "process_substitution" and words and words[0] in programs.SHELLS | {"source", "."}:
                stdin = self._follow_statement(child, None)
            elif read_source(child) == '"$@"' and "@" in self.variables:
                self.trail.count_steps(int(self.variables["#"]))
                words += [self.variables.get(str(number), "") for number in range(1, int(self.variables["#"]) + 1)]
            elif child.type not in _REDIRECTS:
                words += self._expander.expand_to_words(
                    child.named_children[0] if child.type == "command_name" else child
                )
        if words[:1] in (["eval"], ["source"], ["."]) or (words[:1] == ["env"] and UNKNOWN not in words[-1]):
            self._forget_reads(earlier)
        stdin, more_words = self._apply_redirects(redirects, stdin, words)
        self.trail.count_steps(len(self.variables) // 50 if assigned else 0)
        variables = self.variables | assigned if assigned else self.variables
        call = Call(words=(*words, *more_words), folder=self.folder, variables=variables, stdin=stdin)
        return self._follow_rest_of_line(redirects, self._follow_call(call) if call.words else "")

    def _apply_redirects(
        self, redirects: Sequence[Node], stdin: str | None, command: Sequence[str] = ()
    ) -> tuple[str | None, list[str]]:
        """Notes the files that get written or read. Returns the input, and the arguments after a redirection."""
        more_words: list[str] = []
        for redirect in redirects:
            if redirect.type == "herestring_redirect":
                stdin = self._expander.expand_to_text(redirect.named_children[-1]) + "\n"
            elif redirect.type == "heredoc_redirect":
                _, inner_words = self._apply_redirects(redirect.children_by_field_name("redirect"), None)
                arguments = redirect.children_by_field_name("argument")
                more_words += [
                    *inner_words,
                    *(word for node in arguments for word in self._expander.expand_to_words(node)),
                ]
                stdin = self._read_here_document(redirect)
            elif targets := redirect.children_by_field_name("destination"):
                target, operator = (
                    self._expander.expand_to_text(targets[0]),
                    next(child.type for child in redirect.children if not child.is_named),
                )
                more_words += [word for node in targets[1:] for word in self._expander.expand_to_words(node)]
                is_descriptor = operator == ">&" and (target.isdigit() or target == "-")
                if operator in _WRITING and not is_descriptor and (path := resolve_path(self.folder, target)):
                    self.trail.effects.append(Write(path=path))
                elif operator == "<" and targets[0].type != "process_substitution":
                    stdin = UNKNOWN
                    if file_reads.prints_input(command):
                        self.trail.effects += file_reads.make_reads(self.folder, [target])
        return stdin, more_words

    def _read_here_document(self, redirect: Node) -> str:
        parts = {child.type: child for child in redirect.named_children}
        if "heredoc_body" not in parts:
            return ""
        self.trail.count_text(redirect.end_byte - redirect.start_byte)
        is_literal = any(quote in read_source(parts["heredoc_start"]) for quote in "'\"\\")
        return read_source(parts["heredoc_body"]) if is_literal else self._expander.interpolate(parts["heredoc_body"])

    def _follow_rest_of_line(self, redirects: Sequence[Node], printed: str | None) -> str | None:
        """Follows the rest of a line that starts a here-document, which the grammar puts inside that redirection."""
        for redirect in redirects:
            if redirect.type == "heredoc_redirect":
                for pipeline in (child for child in redirect.named_children if child.type == "pipeline"):
                    printed = self._follow_statement(pipeline, printed)
                self._follow_sequence(redirect.children_by_field_name("right"), None)
        return printed

    def _follow_call(self, call: Call) -> str | None:
        name, *arguments = call.words
        if name in self._functions:
            before = {key: self.variables.get(key, "") for key in _name_positionals([name, *arguments])}
            self.variables.update(_name_positionals([name, *arguments]))
            printed = self._follow_statement(self._functions[name], call.stdin)
            self.variables.update(before | {"#": before["#"] or "0"})
            return printed
        if name in ("builtin", "command") and arguments[:1] in (["cd"], ["eval"]):
            return self._follow_call(call.replace(words=tuple(arguments)))
        if name in ("cd", "pushd", "popd"):
            self._change_folder(name, [word for word in arguments if word == "-" or not word.startswith("-")])
        elif name == "eval":
            return self.follow(" ".join(arguments), call.stdin)
        elif name in ("source", ".") and arguments in ([], ["/dev/stdin"]) and call.stdin:
            return self.follow(call.stdin)
        elif name == "trap" and arguments:
            self._make_subshell().follow(arguments[0])
        elif name == "read":
            line = (call.stdin or UNKNOWN).partition("\n")[0]
            self.variables.update({word: line for word in arguments if word.isidentifier()})
        else:
            return self.start_program(call)
        return ""

    def _change_folder(self, name: str, operands: list[str]) -> None:
        if name == "popd":
            target = self._pushed.pop() if self._pushed else self.folder
        else:
            word = operands[0] if operands else self.variables.get("HOME", UNKNOWN)
            word = self.variables.get("OLDPWD", UNKNOWN) if word == "-" else word
            path = None if UNKNOWN in word or "*" in word else resolve_path(self.folder, word)
            target = path and os.path.normpath(path)
            self._pushed += [self.folder] if name == "pushd" else []
        # When a `cd` fails and nothing tests that, the rest of the line runs where it was.
        if target is None or self._is_tested or self.trail.makes_folders or os.path.isdir(target):
            self.variables["OLDPWD"] = self.folder or UNKNOWN
            self._enter_folder(target)


def _parse_statements(script: bytes) -> list[Node]:
    root = bash_grammar.parse(script)
    statements = root.named_children
    if root.has_error and b"<<" in script:
        # After a here-document that the grammar cannot read, its text would pass for commands.
        return statements[: next((index for index, node in enumerate(statements) if node.has_error), 0)]
    return statements


def _flatten_list(node: Node) -> list[Node]:
    """Lists the commands of `a && b || c`, which the grammar nests as deep as the list is long."""
    found: list[Node] = []
    while node.type == "list":
        node, *others = (child for child in node.named_children if child.type != "comment")
        found += reversed(others)
    return [node, *reversed(found)]


def _name_positionals(arguments: Sequence[str]) -> dict[str, str]:
    """Returns the variables `$0`, `$1`, `$@`, `$#` and so on for these arguments."""
    rest = " ".join(arguments[1:])
    numbered = {str(position): value for position, value in enumerate(arguments)}
    return numbered | {"@": rest, "*": rest, "#": str(max(len(arguments) - 1, 0))}
