"""Knows the programs that start other programs, and what some others print."""

from __future__ import annotations

import itertools
import os
from collections.abc import Sequence

from gitext.agents.shell import file_reads, file_tools, git_line
from gitext.agents.shell.model import UNKNOWN, Call, ForgeMerge, GitextCall, Write
from gitext.agents.shell.trail import CallingShell
from gitext.git.command_line import Options

SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "fish"})

# For each: its options that take a value, and how many operands come before the command.
_WRAPPERS = {
    "builtin": ("", 0),
    "busybox": ("", 0),
    "caffeinate": ("-t -w", 0),
    "chronic": ("", 0),
    "command": ("", 0),
    "doas": ("-u -C", 0),
    "env": ("-u --unset -C --chdir -S --split-string", 0),
    "exec": ("-a", 0),
    "flock": ("-w --timeout -E", 1),
    "gtimeout": ("-s --signal -k --kill-after", 1),
    "ionice": ("-c --class -n --classdata", 0),
    "nice": ("-n --adjustment", 0),
    "nohup": ("", 0),
    "npx": ("-p --package", 0),
    "setsid": ("", 0),
    "stdbuf": ("-i -o -e", 0),
    "strace": ("-o -e -s -p", 0),
    "sudo": ("-u --user -g --group -p -C -D --chdir", 0),
    "taskset": ("", 1),
    "time": ("-f --format -o --output", 0),
    "timeout": ("-s --signal -k --kill-after", 1),
    "unbuffer": ("", 0),
    "uvx": ("--from --with -p --python", 0),
}
_RUNNERS = {
    "uv": "run",
    "poetry": "run",
    "pipenv": "run",
    "pdm": "run",
    "hatch": "run",
    "bundle": "exec",
    "pnpm": "exec",
}
_XARGS_VALUED = "-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-lines --max-chars"
_FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")
_PLAIN_FIND_WORDS = ("-name", "-iname", "-o", "-type", "-maxdepth", "-print", "-print0")
_FORGE_MERGES = {"gh": ["pr", "merge"], "glab": ["mr", "merge"]}


def follow_program(shell: CallingShell, call: Call) -> str | None:
    """Notes what the call does, and returns what it prints if that can be told."""
    shell.trail.count_steps(1 + len(call.words) // 50)
    shell.trail.count_text(sum(map(len, call.words)) + len(call.stdin or ""))
    shell.trail.calls.append(call)
    program, arguments = call.program, call.words[1:]
    if program in _WRAPPERS:
        return _follow_wrapper(shell, call)
    if program in _RUNNERS and arguments[:1] == (_RUNNERS[program],):
        options = Options(arguments[1:], "--with --directory --project -p --python --extra --group", stop=True)
        return _follow_words(shell, _change_folder(call, options.values("--directory")), options.all_operands)
    if program in SHELLS:
        return _follow_shell(shell, call)
    if program == "git":
        return git_line.follow_git(shell, call)
    if program in ("git-repo", "git-ext") or (program.startswith("python") and arguments[:2] == ("-m", "gitext")):
        return _follow_gitext(shell, call, arguments if program.startswith("git") else arguments[2:])
    if program.startswith("git-"):
        # The folder that `git --exec-path` prints has a program for each subcommand.
        return git_line.follow_git(shell, call.replace(words=("git", program.removeprefix("git-"), *arguments)))
    if program == "xargs":
        return _follow_xargs(shell, call)
    if program == "find":
        return _follow_find(shell, call)
    if program == "watch":
        return shell.spawn(call, " ".join(Options(arguments, "-n --interval", stop=True).all_operands))
    shell.trail.makes_folders |= program in ("mkdir", "cp", "mv", "tar", "unzip", "ln")
    shell.trail.effects += [*file_tools.find_writes(call), *file_tools.find_copies(call), *file_reads.find_reads(call)]
    if program in _FORGE_MERGES:
        options = Options(arguments, "-R --repo")
        if options.operands[:2] == _FORGE_MERGES[program] and not options.has("-h --help --disable-auto"):
            shell.trail.effects.append(ForgeMerge(folder=call.folder))
    return _predict_output(shell, call)


def _follow_gitext(shell: CallingShell, call: Call, arguments: Sequence[str]) -> str | None:
    shell.trail.makes_folders = True
    options = Options(arguments)
    disturbed = _locate_disturbed(shell, call, arguments)
    shell.trail.effects.append(GitextCall(arguments=tuple(arguments), folder=call.folder, disturbed=disturbed))
    if options.operands[:2] == ["env", "run"] or (options.operands == ["run"] and options.has("--brief")):
        _follow_words(shell, call, options.after_dashes or ())
    elif options.operands[:2] == ["worktree", "exec"]:
        folders: Sequence[str | None] = _locate_checkouts(
            shell, call, options.operands[2:], wants_all=options.has("--all")
        )
        for folder in folders or [None]:
            _follow_words(shell, call.replace(folder=folder), options.after_dashes or ())
    elif options.operands[:2] == ["worktree", "path"] and not options.has("--json"):
        return next(iter(_locate_checkouts(shell, call, options.operands[2:])), None)
    elif options.operands[:1] == ["switch"] and (names := options.operands[1:]):
        shell.switch_folder(next(iter(_locate_checkouts(shell, call, names)), None))
    return None


def _locate_disturbed(shell: CallingShell, call: Call, arguments: Sequence[str]) -> tuple[str, ...]:
    """Lists the checkouts that a command finishes, updates or removes, by name or as the current one."""
    options = Options(arguments, "-m --message")
    command, names = " ".join(options.all_operands[:2]), options.all_operands[2:]
    if command not in ("worktree finish", "worktree update", "worktree remove"):
        return ()
    if options.has("-h --help --dry-run --all"):
        return ()
    if not names:
        return tuple(_locate_checkouts(shell, call, []))
    return tuple(root for name in names for root in _locate_checkouts(shell, call, [name]))


def _locate_checkouts(shell: CallingShell, call: Call, names: Sequence[str], *, wants_all: bool = False) -> list[str]:
    """Lists the roots of the checkouts that a command of gitext names. With no name, that is the current one."""
    surroundings = shell.trail.surroundings
    root = surroundings.top_level(call.folder) if call.folder else None
    if root is None or not (names or wants_all):
        return [root] if root else []
    if wants_all:
        return surroundings.list_worktrees()
    found = None if UNKNOWN in names[0] else surroundings.locate_checkout(names[0])
    return [found] if found else []


def _follow_words(shell: CallingShell, call: Call, words: Sequence[str]) -> str | None:
    """Follows the command `words`, which the program of `call` starts."""
    return follow_program(shell, call.replace(words=tuple(words))) if words else None


def _change_folder(call: Call, folders: list[str]) -> Call:
    return call.replace(folder=call.path(folders[-1])) if folders else call


def _follow_wrapper(shell: CallingShell, call: Call) -> str | None:
    """Follows a program such as `env` or `sudo` to the command that it starts."""
    valued, operands_before = _WRAPPERS[call.program]
    options = Options(call.words[1:], valued, stop=True)
    words = options.all_operands[operands_before:]
    if call.program == "command" and options.has("-v -V"):
        return words[0] if words else None
    if call.program == "flock" and words[:1] == ["-c"]:
        return shell.spawn(call, " ".join(words[1:]))
    if call.program == "env":
        words = [*(word for line in options.values("-S --split-string") for word in line.split()), *words]
    call = _change_folder(call, options.values("-C --chdir" if call.program == "env" else "-D --chdir"))
    while words and (words[0] in ("-", "--") or (words[0].partition("=")[0].isidentifier() and "=" in words[0])):
        name, _, value = words.pop(0).partition("=")
        shell.trail.count_steps(1 + len(call.variables) // 50)
        call = call.replace(variables=call.variables | {name: value})
    return _follow_words(shell, call, words)


def _follow_shell(shell: CallingShell, call: Call) -> str | None:
    options = Options(call.words[1:], "-o -O --rcfile --init-file", stop=True)
    operands = options.all_operands
    if options.has("-n"):
        return None
    if options.has("-c"):
        return shell.spawn(call, operands[0], operands[1:]) if operands else None
    reads_input = options.has("-s") or operands in ([], ["-"], ["/dev/stdin"])
    return shell.spawn(call.replace(stdin=None), call.stdin) if reads_input and call.stdin else None


def _follow_xargs(shell: CallingShell, call: Call) -> str | None:
    options = Options(call.words[1:], _XARGS_VALUED, attached="-i", stop=True)
    given, command, call = call.stdin or UNKNOWN, options.all_operands, call.replace(stdin=None)
    if not options.has("-I -i --replace"):
        return _follow_words(shell, call, [*(command or ["echo"]), *given.split()])
    mark = next(iter(options.values("-I -i --replace")), "{}")
    for line in given.splitlines()[:8]:
        _follow_words(shell, call, _fill_in(shell, command, mark, line))
    return None


def _follow_find(shell: CallingShell, call: Call) -> str | None:
    words = [word for word in call.words[1:] if word not in ("-L", "-H", "-P")]
    count = next((index for index, word in enumerate(words) if word.startswith(("-", "(", "!"))), len(words))
    endings = [f"/{name}" for name in _list_found_names(words[count:])[:8]] or [""]
    found = [f"{root}/{UNKNOWN}{ending}" for root in words[:count] or ["."] for ending in endings]
    rest = iter(words[count:])
    for word in rest:
        if word in ("-name", "-iname", "-path", "-regex", "-printf"):
            next(rest, None)
        elif word == "-delete":
            shell.trail.count_steps(len(found))
            shell.trail.effects += [Write(path=path, removes=True) for path in map(call.path, found) if path]
        elif word in _FIND_ACTIONS:
            command = list(itertools.takewhile(lambda part: part not in (";", "+"), rest))
            for path in found:
                there = call if word in ("-exec", "-ok") else call.replace(folder=None)
                _follow_words(shell, there, _fill_in(shell, command, "{}", path))
    return "\n".join(found)


def _list_found_names(expression: list[str]) -> list[str]:
    """Lists globs for the names of what `find` finds. There are none if it has a test that is not followed."""
    tests = list(itertools.takewhile(lambda word: word not in _FIND_ACTIONS, expression))
    if any(word.startswith(("-", "!")) and word not in _PLAIN_FIND_WORDS for word in tests):
        return []
    return [name for test, name in itertools.pairwise(tests) if test in ("-name", "-iname")] or ["*"]


def _fill_in(shell: CallingShell, words: list[str], mark: str, value: str) -> list[str]:
    shell.trail.count_text(len(value) * sum(word.count(mark) for word in words))
    return [word.replace(mark, value) for word in words]


def _predict_output(shell: CallingShell, call: Call) -> str | None:
    program, arguments = call.program, call.words[1:]
    operands = Options(arguments).all_operands
    if program == "echo":
        text = " ".join(arguments[1:] if arguments[:1] in (("-n",), ("-e",)) else arguments)
        return (text.replace("\\n", "\n") if arguments[:1] == ("-e",) else text) + "\n"
    if program == "printf" and arguments:
        shape = arguments[0].replace("\\n", "\n")
        shell.trail.count_text(len(shape) * len(arguments))
        return "".join(shape.replace("%s", value) for value in arguments[1:]) if shape.count("%s") == 1 else shape
    if program == "tee" or (program in ("cat", "sort", "uniq") and operands in ([], ["-"])):
        return call.stdin
    if program == "pwd":
        return call.folder
    if program == "which" and operands:
        return operands[0]
    if program == "dirname" and operands:
        return os.path.dirname(operands[0]) or "." if UNKNOWN not in operands[0] else None
    if program == "realpath" and operands and (path := call.path(operands[0])):
        return os.path.realpath(path)
    lists_files = program in ("grep", "rg") and Options(arguments).has("-l --files-with-matches --files")
    if program == "ls" or lists_files:
        roots = operands[1:] if lists_files else [word for word in operands if "*" in word]
        if not roots and (lists_files or not operands):
            roots = ["."]
        return "\n".join(f"{root}/{UNKNOWN}" for root in roots) or None
    return None
