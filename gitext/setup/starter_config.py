"""Writes a project's first config, with a setup command and checks that are guessed from its files."""

from __future__ import annotations

import glob
import json
import os
import re
import shutil
from collections.abc import Mapping

from gitext import files
from gitext.project.known_files import GO_MANIFEST, LOCK_COMMANDS
from gitext.project.worktree_folders import BESIDE_THE_CLONE
from gitext.setup.retest_commands import RetestCommands, extend_command
from gitext.value import Value

# By lock file: the command that installs exactly what it names, and the one that runs a script.
_NODE_TOOLS = {
    "pnpm-lock.yaml": ("pnpm install --frozen-lockfile", "pnpm run"),
    "yarn.lock": ("yarn install --frozen-lockfile", "yarn run"),
    "bun.lock": ("bun install --frozen-lockfile", "bun run"),
    "bun.lockb": ("bun install --frozen-lockfile", "bun run"),
    "package-lock.json": ("npm ci", "npm run"),
}
_PYTHON_FILES = ("pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt")
# These look into every folder, whatever `info/exclude` says. pytest, ruff, Go and Cargo keep out of `.worktrees`.
_WALKERS = ("vitest", "jest", "prettier")
_GUESSED_BRANCHES = ("main", "master")


class Proposal(Value):
    """The commands that set a new worktree up, and each check's command by its name.

    `retests` has the commands that are written in place of a check's plain one, where that starts a known test runner.
    """

    setup: tuple[str, ...] = ()
    checks: dict[str, str] = {}
    retests: dict[str, RetestCommands] = {}
    regenerate: dict[str, str] = {}
    """The command for each lock file."""
    walker: str | None = None
    """A tool of the project's that would look into worktrees inside the checkout."""


def propose_commands(root: str) -> Proposal:
    """Guesses the commands from the files at `root`.

    Where two languages both have a `test`, the second is named after its language.
    """
    setup: list[str] = []
    checks: dict[str, str] = {}
    found = {
        "python": _propose_for_python(root),
        "node": _propose_for_node(root),
        "rust": _propose_for_rust(root),
        "go": _propose_for_go(root),
    }
    for language, proposal in found.items():
        setup += proposal.setup
        checks |= {f"{language}-{name}" if name in checks else name: run for name, run in proposal.checks.items()}

    # A Makefile's targets most often wrap the commands above, so they only fill gaps.
    makefile = _read_text(root, "GNUmakefile") or _read_text(root, "Makefile") or _read_text(root, "makefile")
    for name, targets in {"test": ("test", "check"), "lint": ("lint",)}.items():
        for target in targets:
            if re.search(rf"^{target}[ \t]*:(?!:?=)", makefile, re.MULTILINE):
                checks.setdefault(name, f"make {target}")
    if _has_file(root, ".pre-commit-config.yaml"):
        runner = "uv run " if 'name = "pre-commit"' in _read_text(root, "uv.lock") else ""
        # That hook fails on the default branch whatever the content, and gitext's guard does its job.
        skip = (
            "SKIP=no-commit-to-branch " if "no-commit-to-branch" in _read_text(root, ".pre-commit-config.yaml") else ""
        )
        checks["pre-commit"] = f"{skip}{runner}pre-commit run --all-files"
    return Proposal(
        setup=tuple(setup),
        checks=checks,
        retests=propose_retests(root, checks),
        regenerate=_propose_regenerate(root),
        walker=_find_walker(root),
    )


def _find_walker(root: str) -> str | None:
    manifest = _read_text(root, "package.json")
    named = (tool for tool in _WALKERS if re.search(rf'[" /]{tool}[" ]', manifest))
    # With an `.eslintrc`, ESLint skips folders whose names start with a dot. With this newer config, it does not.
    return next(named, "eslint" if glob.glob("eslint.config.*", root_dir=root) else None)


def _propose_regenerate(root: str) -> dict[str, str]:
    # No rule touches a binary file.
    commands = {name: run for name, run in LOCK_COMMANDS.items() if name != "bun.lockb" and _has_file(root, name)}
    if " by Poetry 1." in _read_text(root, "poetry.lock").partition("\n")[0]:
        # Before version 2, Poetry upgrades every package unless it is told not to.
        commands["poetry.lock"] += " --no-update"
    if "go.sum" in commands:
        commands[GO_MANIFEST] = commands["go.sum"]
    return commands


def propose_retests(root: str, checks: Mapping[str, str]) -> dict[str, RetestCommands]:
    """Returns a `run` and a `retest` for each check whose command starts a known test runner."""
    scripts = _read_scripts(root) or {}
    return {name: commands for name, run in checks.items() if (commands := extend_command(run, root, scripts))}


def find_missing_programs(proposal: Proposal) -> list[str]:
    """Returns the programs that the commands start and PATH lacks. Nothing could land until they are there."""
    commands = (*proposal.setup, *proposal.checks.values())
    programs = (next(word for word in command.split() if "=" not in word) for command in commands)
    return [program for program in dict.fromkeys(programs) if not shutil.which(program)]


def _propose_for_python(root: str) -> Proposal:
    declared = "\n".join(_read_text(root, name) for name in _PYTHON_FILES)
    setup: tuple[str, ...] = ()
    runner = ""
    if _has_file(root, "uv.lock"):
        # Plain `uv sync` installs the dev group, but not an extra of that name.
        extras = re.search(r"^\[project\.optional-dependencies\]\n((?:[^\[\n].*\n|\n)*)", declared, re.MULTILINE)
        names = re.findall(r"^(dev|tests?|lint) *=", extras[1], re.MULTILINE) if extras else []
        setup, runner = (" --extra ".join(["uv sync", *names]),), "uv run "
    elif _has_file(root, "poetry.lock"):
        setup, runner = ("poetry install",), "poetry run "

    checks = {}
    if re.search(r"\bpytest\b", declared) or _has_file(root, "pytest.ini", "conftest.py", "tests/conftest.py"):
        checks["test"] = f"{runner}pytest -q"
    if re.search(r"\bruff\b", declared) or _has_file(root, "ruff.toml", ".ruff.toml"):
        checks["lint"] = f"{runner}ruff check"
    return Proposal(setup=setup, checks=checks)


def _read_scripts(root: str) -> dict[str, str] | None:
    """Returns the scripts of `package.json` by name, or None if there is no such file that can be read."""
    try:
        manifest = json.loads(_read_text(root, "package.json"))
    except ValueError:
        return None
    scripts = manifest.get("scripts") if isinstance(manifest, dict) else None
    return {name: str(script) for name, script in scripts.items()} if isinstance(scripts, dict) else {}


def _propose_for_node(root: str) -> Proposal:
    scripts = _read_scripts(root)
    if scripts is None:
        return Proposal()
    locked = (commands for lock, commands in _NODE_TOOLS.items() if _has_file(root, lock))
    install, runner = next(locked, ("npm install --no-package-lock", "npm run"))
    # `npm init` writes a test script that only fails.
    names: list[str] = [name for name in ("test", "lint", "typecheck") if name in scripts]
    checks = {name: f"{runner} {name}" for name in names if "no test specified" not in scripts[name]}
    return Proposal(setup=(install,), checks=checks)


def _propose_for_rust(root: str) -> Proposal:
    return Proposal(checks={"test": "cargo test"} if _has_file(root, "Cargo.toml") else {})


def _propose_for_go(root: str) -> Proposal:
    return Proposal(checks={"test": "go test ./...", "lint": "go vet ./..."} if _has_file(root, "go.mod") else {})


def _has_file(root: str, *names: str) -> bool:
    return any(os.path.isfile(os.path.join(root, name)) for name in names)


def _read_text(root: str, name: str) -> str:
    return files.read_loosely(os.path.join(root, name))


def render_config(workflow: str, default_branch: str, proposal: Proposal, *, is_local: bool = False) -> str:
    """Writes a first config. A local one asks for no style of messages, as that is for the project to choose."""
    committed = "Gates read this file as it is committed on the default branch."
    local = "Git ignores this file. It serves every worktree until the project commits one."
    preset = '"off"  # or "conventional" or "strict"' if is_local else '"conventional"  # or "strict" or "off"'
    lines = [
        f"# gitext's settings. {local if is_local else committed}",
        "",
        '# How work reaches the default branch: "worktree", "pull-request" or "main".',
        f"workflow = {_quote_toml(workflow)}",
    ]
    if default_branch not in _GUESSED_BRANCHES:
        lines.append(f"default_branch = {_quote_toml(default_branch)}")
    lines += ["", '# pass_env = ["DATABASE_URL"]  # variables that checks and setup get besides the usual ones']
    lines += ["", "[commit]", f"preset = {preset}", "", "[worktree]"]
    setup = f"setup = {_quote_toml(' && '.join(proposal.setup))}" if proposal.setup else '# setup = "make install"'
    lines += [f"{setup}  # runs in each new worktree", '# copy = [".env"]  # ignored files to bring along']
    if proposal.walker:
        reason = f"in .worktrees, {proposal.walker} would take in every worktree's files"
        lines.append(f"folder = {_quote_toml(BESIDE_THE_CLONE)}  # {reason}")
    if proposal.regenerate:
        lines += ["", "[landing.regenerate]  # settles a conflict in these files when a branch lands"]
        lines += [f"{_quote_toml(name)} = {_quote_toml(command)}" for name, command in proposal.regenerate.items()]
    lines += ["", "# A branch lands only when every check passes. Try them with: git ext check"]
    for name, run in proposal.checks.items():
        retest = proposal.retests.get(name)
        lines += [*render_check(name, retest.run, retest.retest), ""] if retest else [*render_check(name, run), ""]
    if not proposal.checks:
        lines += ["# [checks.test]", '# run = "make test"']
    return "\n".join(lines).rstrip() + "\n"


def render_check(name: str, run: str, retest: str | None = None) -> list[str]:
    """Returns the lines of a check's table."""
    key = name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _quote_toml(name)
    return [f"[checks.{key}]", f"run = {_quote_toml(run)}", *([f"retest = {_quote_toml(retest)}"] if retest else [])]


def _quote_toml(text: str) -> str:
    """Quotes text as a TOML string, a literal one if that saves escapes. JSON's escapes are TOML's too."""
    if '"' in text and "'" not in text and text.isprintable():
        return f"'{text}'"
    return json.dumps(text, ensure_ascii=False)
