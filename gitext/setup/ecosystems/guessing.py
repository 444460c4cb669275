"""Joins what each ecosystem proposes into one set of commands for the project."""

from __future__ import annotations

import re
import shutil
from collections.abc import Mapping

from gitext.project.known_files import GO_MANIFEST, LOCK_COMMANDS
from gitext.setup.ecosystems import go, jvm, node, pre_commit, python, ruby, rust
from gitext.setup.ecosystems.ci_commands import read_ci
from gitext.setup.ecosystems.project_files import has_file, read_text
from gitext.setup.ecosystems.proposal import Proposal
from gitext.setup.retest_commands import RetestCommands, extend_command

_ECOSYSTEMS = {
    "python": python.propose,
    "node": node.propose,
    "rust": rust.propose,
    "go": go.propose,
    "ruby": ruby.propose,
    "jvm": jvm.propose,
}


def propose_commands(root: str) -> Proposal:
    """Guesses the commands from the files at `root`.

    Where two languages both have a `test`, the second is named after its language.
    """
    setup: list[str] = []
    checks: dict[str, str] = {}
    installs: list[str] = []
    notes: list[str] = []
    for language, propose in _ECOSYSTEMS.items():
        proposal = propose(root)
        setup += proposal.setup
        installs += proposal.installs
        notes += proposal.notes
        checks |= {f"{language}-{name}" if name in checks else name: run for name, run in proposal.checks.items()}

    # A Makefile's targets most often wrap the commands above, so they only fill gaps.
    makefile = read_text(root, "GNUmakefile") or read_text(root, "Makefile") or read_text(root, "makefile")
    lint_targets = ("lint",) if re.search(r"\bmake\b.* lint(?!\S)", read_ci(root)) else ()
    for name, targets in {"test": ("test", "check"), "lint": lint_targets}.items():
        for target in targets:
            if re.search(rf"^{target}[ \t]*:(?!:?=)", makefile, re.MULTILINE):
                checks.setdefault(name, f"make {target}")
    if has_file(root, pre_commit.CONFIG):
        checks.setdefault("pre-commit", pre_commit.spell_check(root))
    return Proposal(
        setup=tuple(setup),
        checks=checks,
        installs=tuple(installs),
        notes=tuple(notes),
        retests=propose_retests(root, checks),
        regenerate=_propose_regenerate(root),
        walker=node.find_walker(root),
    )


def _propose_regenerate(root: str) -> dict[str, str]:
    # No rule touches a binary file.
    commands = {name: run for name, run in LOCK_COMMANDS.items() if name != "bun.lockb" and has_file(root, name)}
    if " by Poetry 1." in read_text(root, "poetry.lock").partition("\n")[0]:
        # Before version 2, Poetry upgrades every package unless it is told not to.
        commands["poetry.lock"] += " --no-update"
    if "go.sum" in commands:
        commands[GO_MANIFEST] = commands["go.sum"]
    return commands


def propose_retests(root: str, checks: Mapping[str, str]) -> dict[str, RetestCommands]:
    """Returns a `run` and a `retest` for each check whose command starts a known test runner."""
    scripts = node.read_scripts(root) or {}
    return {name: commands for name, run in checks.items() if (commands := extend_command(run, root, scripts))}


def find_missing_programs(proposal: Proposal) -> list[str]:
    """Returns the programs that the commands start and PATH lacks. Nothing could land until they are there."""
    commands = (*proposal.setup, *proposal.checks.values())
    programs = (next(word for word in command.lstrip("(").split() if "=" not in word) for command in commands)
    # A path, such as `./gradlew`, names a file of the project's.
    programs = (program for program in programs if "/" not in program)
    return [
        program for program in dict.fromkeys(programs) if program not in proposal.installs and not shutil.which(program)
    ]
