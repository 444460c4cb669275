"""Knows which files the common tools print, search or copy."""

from __future__ import annotations

import os
from collections.abc import Sequence

from gitext.agents.shell.model import UNKNOWN, UNKNOWN_FOLDER, Call, GitCall, Read, Search, Syntax
from gitext.git.command_line import Options

# Programs that print or send each of their operands, with their options that take a value.
_PRINTERS = {
    **dict.fromkeys(("cat", "tac", "nl", "rev", "less", "more", "most", "bat", "batcat", "strings", "od", "xxd"), ""),
    **dict.fromkeys(("hexdump", "hd", "base64", "base32", "basenc", "zcat", "zless", "bzcat", "xzcat", "uniq"), ""),
    **dict.fromkeys(("paste", "join", "comm", "column", "fold", "fmt", "pr", "expand", "view", "sdiff", "diff3"), ""),
    **dict.fromkeys(("sort", "shuf", "iconv"), "-o --output"),
    **dict.fromkeys(("head", "tail"), "-n -c"),
    **dict.fromkeys(("diff", "colordiff"), "-x --exclude -I -L --label"),
    "cut": "-d -f -c -b",
}
# Programs whose first operand is a script: the options that give it in its place, and the others that take a value.
_FILTERS = {
    **dict.fromkeys(("sed", "gsed"), ("-e -f --expression --file", "")),
    **dict.fromkeys(("awk", "gawk", "mawk"), ("-f -e --file", "-F -v")),
    **dict.fromkeys(("jq", "yq"), ("-f --from-file", "--indent -L")),
    "perl": ("-e -E", ""),
}
_JQ_VARIABLES = ("--arg", "--argjson")
_YQ_COMMANDS = ("e", "eval", "ea", "eval-all")
_GREPS: dict[str, Syntax] = {"grep": "basic", "ggrep": "basic", "zgrep": "basic", "egrep": "extended", "fgrep": "fixed"}
_PASS_ON_INPUT = ("tr", "tee", "xargs", "read", "mapfile", "readarray", "dd", "rg", "envsubst")

_SEARCH_VALUED = "-e -f -m -A -B -C --regexp --file --max-count --context --after-context --before-context --max-depth"
_GREP_VALUED = f"{_SEARCH_VALUED} -d -D --directories --include --exclude --exclude-dir --exclude-from"
_RIPGREP_VALUED = (
    f"{_SEARCH_VALUED} -g -t -T -j -M -r -E -d --glob --iglob --type --type-not --type-add --threads --max-columns "
    "--replace --encoding --color --colors --sort --sortr --max-filesize --ignore-file --engine"
)
_SYNTAXES: dict[str, Syntax] = {
    "-F --fixed-strings": "fixed",
    "-P --perl-regexp": "perl",
    "-E --extended-regexp": "extended",
}
_ONLY_NAMES = "-l -c -q --files-with-matches --files-without-match --count --count-matches --quiet --name-only"
_ONLY_SUMMARY = "--stat --numstat --shortstat --name-only --name-status --quiet --no-patch -s --check"
_PATCHES = "-p -u -U --patch --unified --word-diff"


def prints_input(words: Sequence[str]) -> bool:
    """Tells whether a command shows what it is given on standard input. Any other program only loads it."""
    programs = map(os.path.basename, words)
    return not words or any(name in (*_PRINTERS, *_FILTERS, *_GREPS, *_PASS_ON_INPUT) for name in programs)


def find_reads(call: Call) -> list[Read]:
    """Lists what the call prints or searches. An unknown program does neither."""
    program, arguments = call.program, call.words[1:]
    if program in _PRINTERS:
        return make_reads(call.folder, Options(arguments, _PRINTERS[program]).all_operands)
    if program in _FILTERS:
        scripts, valued = _FILTERS[program]
        if program in ("jq", "yq"):
            arguments = _drop_query_preamble(arguments)
        options = Options(arguments, f"{scripts} {valued}", attached="-i -M -m -I" if program == "perl" else "-i")
        only_loads = program == "perl" and not options.has("-n -p")
        if only_loads or options.has("-i --in-place"):
            return []
        return make_reads(call.folder, options.all_operands[0 if options.values(scripts) else 1 :])
    if program in _GREPS:
        return _find_grep_reads(call)
    if program == "rg":
        return _find_ripgrep_reads(call)
    if program == "dd":
        return make_reads(call.folder, [word.removeprefix("if=") for word in arguments if word.startswith("if=")])
    return []


def _drop_query_preamble(arguments: Sequence[str]) -> tuple[str, ...]:
    """Drops yq's subcommand and each `--arg NAME VALUE`, after which a query such as `.env` would pass for a file."""
    kept = list(arguments[1:] if arguments and arguments[0] in _YQ_COMMANDS else arguments)
    for option in _JQ_VARIABLES:
        while option in kept:
            start = kept.index(option)
            del kept[start : start + 3]
    return tuple(kept)


def find_git_reads(git: GitCall) -> list[Read]:
    """Lists the files that a git command names and would print, from the work tree or from a commit."""
    if git.command == "grep":
        return _find_git_grep_reads(git)
    if git.command not in ("show", "cat-file", "diff", "log", "blame", "annotate"):
        return []
    options = Options(git.arguments, "-L -S -G -n --grep --author")
    if git.command == "cat-file" and options.has("-e -t -s"):
        return []
    named = [word for word in options.all_operands if not word.startswith((":!", ":^", ":("))]
    stored = [word.rpartition(":")[2] for word in named if ":" in word]
    reads = [read for path in stored for read in _make_stored_reads(git.folder, path)]
    reads += make_reads(git.folder, [span.rpartition(":")[2] for span in options.values("-L") if ":" in span])
    shows_text = options.has(_PATCHES) or not (git.command == "log" or options.has(_ONLY_SUMMARY))
    if shows_text or git.command == "blame":
        reads += make_reads(git.folder, [word for word in named if ":" not in word])
    if shows_text and git.command in ("diff", "show") and not stored and not options.has("--no-index"):
        reads += _find_compared(git, options)
    return reads


def _find_compared(git: GitCall, options: Options) -> list[Read]:
    """Reads a `git diff` or `git show` as a search for the files that it finds changed."""
    paths, excluded = _split_pathspecs(git, options, options.all_operands)
    revisions = [word for word in options.operands if word not in paths and not word.startswith(":")]
    if git.folder is None or any(UNKNOWN in revision for revision in revisions):
        return []
    staged = ["--cached"] if options.has("--cached --staged") else []
    search = Search(comparison=(git.command, *staged, *revisions), globs=excluded)
    return make_reads(git.folder, paths, search) if paths else [Read(path=git.folder, from_root=".", search=search)]


def _split_pathspecs(git: GitCall, options: Options, operands: list[str]) -> tuple[list[str], tuple[str, ...]]:
    """Returns the operands that are paths and not revisions, and a `!` glob for each that excludes."""
    excluding = [word for word in operands if word.startswith((":!", ":^", ":(exclude)"))]
    paths = [
        word
        for word in operands
        if word not in excluding
        and (word in (options.after_dashes or ()) or "*" in word or os.path.lexists(f"{git.folder}/{word}"))
    ]
    return paths, tuple(f"!{word.removeprefix(':(exclude)').lstrip(':!^')}" for word in excluding)


def _make_stored_reads(folder: str | None, path: str) -> list[Read]:
    """Reads the path in `REV:PATH`, which counts from the root unless it starts with ./ or ../"""
    if folder is None or not path or UNKNOWN in path or path.startswith(("./", "../")):
        return make_reads(folder, [path])
    return [Read(path=folder, from_root=path)]


def make_reads(folder: str | None, words: Sequence[str], search: Search | None = None) -> list[Read]:
    """Returns what these operands name, as far as that can be told."""
    return [read for word in words if word not in ("", "-") and (read := _make_read(folder, word, search))]


def _make_read(folder: str | None, word: str, search: Search | None) -> Read | None:
    start, name = word.partition(UNKNOWN)[0], os.path.basename(word)
    is_anchored = bool(start) and (folder is not None or start.startswith("/"))
    if not is_anchored:
        # Some files are denied by their name, wherever they are.
        return None if UNKNOWN in name else Read(path=os.path.join(UNKNOWN_FOLDER, name))
    path = os.path.join(folder or "/", word)
    if UNKNOWN not in word:
        return Read(path=path, search=search)
    if UNKNOWN not in name:
        # As for `apps/$app/.env`, or what `find` has found.
        below = (search or Search()).replace(globs=(name,), is_recursive=True, sees_hidden=True, sees_ignored=True)
        return Read(path=os.path.dirname(path.partition(UNKNOWN)[0]), search=below)
    return None if name.startswith(UNKNOWN) else Read(path=path.replace(UNKNOWN, "*"), search=search)


def _read_search(options: Options, operands: list[str], syntax: Syntax) -> tuple[Search, list[str]]:
    """Reads the options that grep, ripgrep and git grep share. Returns the search, and the operands that are paths."""
    patterns = options.values("-e --regexp")
    if not options.values("-e --regexp -f --file"):
        patterns, operands = operands[:1], operands[1:]
    search = Search(
        patterns=tuple(pattern for pattern in patterns if UNKNOWN not in pattern),
        syntax=next((chosen for names, chosen in _SYNTAXES.items() if options.has(names)), syntax),
        ignores_case=options.has("-i -S --ignore-case --smart-case"),
        whole_words=options.has("-w --word-regexp"),
        is_inverted=options.has("-v --invert-match"),
    )
    return search.replace(patterns=()) if options.has(_ONLY_NAMES) else search, operands


def _find_grep_reads(call: Call) -> list[Read]:
    options = Options(call.words[1:], _GREP_VALUED)
    search, paths = _read_search(options, options.all_operands, _GREPS[call.program])
    is_recursive = options.has("-r -R --recursive") or "recurse" in options.values("-d --directories")
    excluded = [f"!{glob}" for glob in options.values("--exclude --exclude-dir")]
    search = search.replace(
        patterns=() if options.has("-L") else search.patterns,
        globs=(*options.values("--include"), *excluded),
        is_recursive=is_recursive,
        sees_ignored=True,
    )
    return make_reads(call.folder, paths or (["."] if is_recursive else []), search)


def _find_ripgrep_reads(call: Call) -> list[Read]:
    options = Options(call.words[1:], _RIPGREP_VALUED)
    names = [name for name, _ in options.given]
    if "--files" in names:
        return []
    search, paths = _read_search(options, options.all_operands, "perl")
    search = search.replace(
        globs=tuple(options.values("-g --glob --iglob")),
        extensions=tuple(options.values("-t --type")),
        sees_hidden=options.has("-. --hidden") or names.count("-u") > 1,
        sees_ignored=options.has("-u --unrestricted --no-ignore-vcs"),
        globs_override=True,
    )
    return make_reads(call.folder, paths or (["."] if call.stdin is None else []), search)


def _find_git_grep_reads(git: GitCall) -> list[Read]:
    options = Options(git.arguments, _SEARCH_VALUED)
    search, operands = _read_search(options, options.all_operands, "basic")
    named, excluded = _split_pathspecs(git, options, operands)
    wildcards = [word for word in named if "*" in word]
    paths = [word for word in named if "*" not in word]
    search = search.replace(
        patterns=() if options.has("-L") else search.patterns,
        globs=(*wildcards, *excluded),
        sees_ignored=options.has("--no-exclude-standard --no-index") and not options.has("--exclude-standard"),
        only_tracked=not options.has("--untracked --no-index"),
    )
    return make_reads(git.folder, paths or ["."], search)
