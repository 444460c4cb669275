"""Adds to a test runner's command what makes it stop at the first failure, leave a report and run chosen tests.

The command's own words stay in force, as do those of a `package.json` script that it starts.
"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence

from gitext.project import bash_grammar
from gitext.value import Value

_REPORT = '"$GITEXT_REPORT"'
_PATTERN = '"$GITEXT_RETEST_PATTERN"'

# These words may come before a runner's name. Any other, such as `docker`, may keep the runner from the report.
_LAUNCHER = re.compile(
    r"\w+=.*|-.*|(.*/)?python[\d.]*|uv|poetry|pdm|pipenv|coverage|run|exec|env|cross-env|node|npx|pnpm|yarn|bunx"
)
_RUNNER = re.compile(r"(?:.*/)?(pytest|vitest|jest|go)(?:\.m?js)?")
_SCRIPT_RUNNERS = ("npm", "pnpm", "yarn", "bun")
# With one of these, a command has its own report or choice of tests, or added options would be out of place.
_OPTIONS_IN_THE_WAY = {
    "pytest": r"--junit-?xml",
    "vitest": r"--|-t|--testNamePattern|--outputFile(\.junit)?",
    "jest": r"--|-t|--testNamePattern",
    "go": r"--?(run|json|args|C)",
}
_PYTEST_STOPS = r"-x|--exitfirst|--maxfail"


class RetestCommands(Value):
    """The values of a check's `run` and `retest`."""

    run: str
    retest: str


class _Call(Value):
    """The last command of a shell line, as words that keep their quotes. `before` is the text up to it."""

    before: str
    words: tuple[str, ...]

    def spell(self, *words: str) -> str:
        """Returns the line with other words in this command's place."""
        return self.before + " ".join(words)


def extend_command(command: str, root: str, scripts: Mapping[str, str]) -> RetestCommands | None:
    """Returns the commands that replace this one, or None unless it plainly ends in a known test runner.

    `scripts` are those of the `package.json` in `root`.
    """
    call = _read_last_call(command)
    if call is None:
        return None
    script = scripts.get(_name_script(call.words))
    inner = _read_last_call(script) if script else call
    runner, arguments = _find_runner(inner.words) if inner else ("", ())
    if script:
        arguments += tuple(word for word in call.words[2:] if word != "--")
    if not runner or _has_option(arguments, _OPTIONS_IN_THE_WAY[runner]):
        return None

    if runner in ("vitest", "jest"):
        return _extend_javascript(call, runner, arguments)
    if script:
        return None
    return _extend_pytest(call, arguments, root) if runner == "pytest" else _extend_go(call, arguments)


def _read_last_call(line: str) -> _Call | None:
    """Reads `A` or `A && B && C`. Returns None for any other line, and for one that leaves its folder."""
    source = line.strip().encode(errors="replace")
    program = bash_grammar.parse(source)
    if program.has_error or program.child_count != 1 or re.search(r"(^|[\s&])cd\s", line):
        return None
    node = program.children[0]
    if node.type == "list" and node.children[1].type == "&&":
        node = node.children[-1]
    if node.type != "command":
        return None
    words = tuple(source[word.start_byte : word.end_byte].decode() for word in node.children)
    return _Call(before=source[: node.start_byte].decode(), words=words)


def _name_script(words: Sequence[str]) -> str:
    """Returns the name of the `package.json` script that the words may start, or an empty string."""
    program, *rest = words
    # `bun test` is bun's own test runner.
    if program not in _SCRIPT_RUNNERS or not rest or (program == "bun" and rest[0] != "run"):
        return ""
    name, *options = rest[1:] if rest[0] == "run" and rest[1:] else rest
    # npm keeps options before `--` for itself, and `--workspace` would start another package's script.
    return "" if program == "npm" and options[:1] not in ([], ["--"]) else name


def _find_runner(words: tuple[str, ...]) -> tuple[str, tuple[str, ...]]:
    """Returns the test runner that the words start, and its arguments. The name is empty if they start none."""
    for index, word in enumerate(words):
        if "=" not in word and (found := _RUNNER.fullmatch(word)):
            return found[1], words[index + 1 :]
        if not _LAUNCHER.fullmatch(word):
            break
    return "", ()


def _has_option(arguments: Sequence[str], names: str) -> bool:
    return any(re.fullmatch(names, word.partition("=")[0]) for word in arguments)


def _extend_pytest(call: _Call, arguments: tuple[str, ...], root: str) -> RetestCommands:
    report = f"--junitxml={_REPORT}"
    stop = () if _has_option(arguments, _PYTEST_STOPS) else ("-x",)
    launcher = call.words[: len(call.words) - len(arguments)]
    options = [
        word
        for previous, word in zip(("", *arguments), arguments, strict=False)
        if word not in ("-x", "--exitfirst") and not _is_test_path(word, previous, root)
    ]
    return RetestCommands(
        run=call.spell(*call.words, *stop, report), retest=call.spell(*launcher, *options, report, '"$@"')
    )


def _is_test_path(word: str, previous: str, root: str) -> bool:
    """Tells whether one of pytest's arguments names tests, which a retest would run on top of the chosen ones."""
    may_be_a_value = previous.startswith("-") and "=" not in previous and not re.fullmatch("-[qvxsl]+", previous)
    return not may_be_a_value and os.path.exists(os.path.join(root, word))


def _extend_javascript(call: _Call, runner: str, arguments: tuple[str, ...]) -> RetestCommands:
    if runner == "vitest":
        readable = () if _has_option(arguments, "--reporter") else ("--reporter=default",)
        report = (*readable, "--reporter=junit", f"--outputFile.junit={_REPORT}")
    else:
        # With `--bail`, jest exits before it writes the file of `--json`, but after it has called its reporters.
        readable = () if _has_option(arguments, "--reporters") else ("--reporters=default",)
        report = (*readable, '--reporters="$GITEXT_JEST_REPORTER"')
    stop = () if _has_option(arguments, "--bail|-b") else ("--bail=1",)
    # The other package managers would hand a `--` on to the runner.
    words = (*call.words, "--") if call.words[0] == "npm" and "--" not in call.words else call.words
    return RetestCommands(run=call.spell(*words, *stop, *report), retest=call.spell(*words, *report, "-t", _PATTERN))


def _extend_go(call: _Call, arguments: tuple[str, ...]) -> RetestCommands | None:
    if arguments[:1] != ("test",):
        return None
    go_test, rest = call.words[: len(call.words) - len(arguments) + 1], arguments[1:]
    stop = () if _has_option(rest, "--?failfast") else ("-failfast",)
    # A pipe to `tee` would lose the exit status, as not every sh has `pipefail`.
    report = f">{_REPORT}; status=$?; cat {_REPORT}; exit $status"
    return RetestCommands(
        run=call.spell(*go_test, *stop, *rest, report),
        # Go answers from its cache without `-count`, and names the tests that pass only with `-v`.
        retest=call.spell(*go_test, "-count=1", "-v", "-run", _PATTERN, *rest, report),
    )
