"""Knows which paths the common file tools write, and which they copy."""

from __future__ import annotations

import os

from gitext.agents.shell.file_reads import make_reads
from gitext.agents.shell.model import UNKNOWN, Call, Read, Write
from gitext.git.command_line import Options

# Programs that write each of their operands, with their options that take a value.
_EACH_OPERAND = {
    "tee": "",
    "touch": "-d -t -r --date --reference",
    "truncate": "-s -r --size --reference",
    "sponge": "",
}
_REMOVERS = ("rm", "unlink", "shred", "trash")
_COPIERS = {
    "cp": "-t -S --target-directory",
    "mv": "-t -S --target-directory",
    "ln": "-t -S --target-directory",
    "install": "-t -m -o -g --target-directory",
    "rsync": "-e --exclude --include --filter",
}


def find_writes(call: Call) -> list[Write]:
    """Lists the paths that the call writes or removes. An unknown program writes none."""
    program, arguments = call.program, call.words[1:]
    if "--help" in arguments[:1]:
        return []
    if program in _REMOVERS:
        return _make_writes(call, Options(arguments, "-n -s" if program == "shred" else "").all_operands, removes=True)
    if program in _EACH_OPERAND:
        return _make_writes(call, Options(arguments, _EACH_OPERAND[program]).all_operands)
    if program in _COPIERS:
        return _find_copy_writes(call)
    if program in ("sed", "gsed", "perl"):
        return _make_writes(call, _find_edited_in_place(call))
    if program == "dd":
        return _make_writes(call, [word.removeprefix("of=") for word in arguments if word.startswith("of=")])
    if program == "chmod":
        # A mode such as -x looks like an option.
        words = [word for word in arguments if word not in ("-R", "-v", "-f")]
        return [write.replace(only_mode=True) for write in _make_writes(call, words[1:])]
    return []


def _make_writes(call: Call, words: list[str], *, removes: bool = False) -> list[Write]:
    return [Write(path=path, removes=removes) for path in map(call.path, words) if path]


def find_copies(call: Call) -> list[Read]:
    """Lists the files that the call gives another name. One whose new name cannot be told is left out."""
    sources, target = _split_copy(call) if call.program in _COPIERS else ([], "")
    copy = None if UNKNOWN in target else call.path(target)
    return [read.replace(copied_to=copy) for read in make_reads(call.folder, sources)] if copy else []


def _split_copy(call: Call) -> tuple[list[str], str]:
    """Returns the sources and the target. A rehearsal has no sources."""
    options = Options(call.words[1:], _COPIERS[call.program])
    is_rsync = call.program == "rsync"
    *sources, target = [*options.all_operands, *([] if is_rsync else options.values("-t --target-directory"))] or [""]
    return [] if is_rsync and options.has("-n --dry-run") else sources, target


def _find_copy_writes(call: Call) -> list[Write]:
    sources, target = _split_copy(call)
    if not sources or (call.program == "rsync" and ":" in target):
        return []
    is_folder = os.path.isdir(call.path(target) or "")
    names = [os.path.basename(source.rstrip("/")) for source in sources]
    targets = [os.path.join(target, name) for name in names] if is_folder else [target]
    return [*_make_writes(call, targets), *(_make_writes(call, sources, removes=True) if call.program == "mv" else ())]


def _find_edited_in_place(call: Call) -> list[str]:
    scripts = "-e -E" if call.program == "perl" else "-e -f --expression --file"
    options = Options(call.words[1:], scripts, attached="-i -M -m -I" if call.program == "perl" else "-i")
    if not options.has("-i --in-place"):
        return []
    # BSD sed takes an empty suffix as a word of its own.
    operands = [word for word in options.all_operands if word]
    return operands if options.values(scripts) else operands[1:]
