"""Proposes the setup and checks of a Node project."""

from __future__ import annotations

import glob
import re

from gitext.setup.ecosystems.ci_commands import read_ci
from gitext.setup.ecosystems.node_package import NodePackage, read_members, read_package
from gitext.setup.ecosystems.project_files import has_file, is_ignored, read_text
from gitext.setup.ecosystems.proposal import Proposal
from gitext.value import Value


class _Manager(Value):
    """A package manager's commands. `run_in_members` has a `{}` for the script."""

    name: str
    locks: tuple[str, ...]
    install_locked: str
    install_unlocked: str
    run_in_members: str


_PNPM = _Manager(
    name="pnpm",
    locks=("pnpm-lock.yaml",),
    install_locked="pnpm install --frozen-lockfile",
    install_unlocked="pnpm install --no-lockfile",
    run_in_members="pnpm -r run {}",
)
_YARN_CLASSIC = _Manager(
    name="yarn",
    locks=("yarn.lock",),
    install_locked="yarn install --frozen-lockfile",
    install_unlocked="yarn install --no-lockfile",
    # `yarn workspaces run` fails at a member that lacks the script. npm reads the same list of members.
    run_in_members="npm run {} --workspaces --if-present",
)
_YARN = _YARN_CLASSIC.replace(
    install_locked="yarn install --immutable",
    install_unlocked="yarn install --no-immutable",
    run_in_members="yarn workspaces foreach --all --topological-dev run {}",
)
_BUN = _Manager(
    name="bun",
    locks=("bun.lock", "bun.lockb"),
    install_locked="bun install --frozen-lockfile",
    install_unlocked="bun install --no-save",
    run_in_members="bun run --filter '*' {}",
)
_NPM = _Manager(
    name="npm",
    locks=("package-lock.json", "npm-shrinkwrap.json"),
    install_locked="npm ci",
    install_unlocked="npm install --no-package-lock",
    run_in_members="npm run {} --workspaces --if-present",
)
_MANAGERS = (_PNPM, _YARN_CLASSIC, _BUN, _NPM)

# By check: the scripts that may serve, the best first.
_TEST_SCRIPTS = ("test", "test:ci", "test-ci", "ci:test", "test:run", "test:unit", "unit")
_STATIC_SCRIPTS = {
    "lint": ("lint", "lint:ci", "lint:check", "test:lint"),
    "typecheck": ("typecheck", "type-check", "check-types", "check:types", "test:types", "types"),
    "format": ("format:check", "check:format", "fmt:check", "prettier:check"),
}
_PLAIN_VITEST = r"(?<!\S)vitest(?!\S)(?![^&;|\n]* (run|--run|--no-watch|--watch=false)(?!\S))"
_IMPORT_FROM_ABOVE = re.compile(r"""["'](?:\.\./)+((?:dist|build|lib|out)\b[\w./-]*)["']""")
# These look into every folder, whatever `info/exclude` says. pytest, ruff, Go and Cargo keep out of `.worktrees`.
_WALKERS = ("vitest", "jest", "prettier")


def propose(root: str) -> Proposal:
    package = read_package(root)
    if package is None:
        return Proposal()
    manager = _choose_manager(root, package)
    members = read_members(root, package)
    test_script = next((name for name in _TEST_SCRIPTS if package.has(name) and not package.find_flaw(name)), None)
    tested = package.find_started_by(test_script) if test_script else set()

    test = _spell_script(manager, package, test_script) if test_script else _spell_for_members(manager, members, "test")
    checks = {"test": test} if test else {}
    held_to = _find_ci_scripts(root, package)
    for check, names in _STATIC_SCRIPTS.items():
        script = next((name for name in names if name in held_to and not package.find_flaw(name)), None)
        if script and script not in tested:
            checks[check] = _spell_script(manager, package, script)

    build = _spell_build(manager, package, members)
    if checks and build and _reads_ignored_output(root, package, members):
        # Checks run at once in one folder, so a build of one would pull the files from under another.
        steps = list(checks.values()) if "build" in tested else [build, *reversed(checks.values())]
        checks = {"test": " && ".join(steps)}

    install = manager.install_locked if _has_lock(root, manager) else manager.install_unlocked
    return Proposal(setup=(install,), checks=checks, notes=() if test else _explain_missing_test(package, members))


def _choose_manager(root: str, package: NodePackage) -> _Manager:
    name, _, version = package.manager.partition("@")
    declared = [manager for manager in _MANAGERS if manager.name == name]
    locked = [manager for manager in _MANAGERS if _has_lock(root, manager)]
    manager = (*declared, *locked, _PNPM if has_file(root, "pnpm-workspace.yaml") else _NPM)[0]
    if manager is not _YARN_CLASSIC:
        return manager
    is_modern = not version.startswith("1.") if declared else "\n__metadata:" in read_text(root, "yarn.lock")
    return _YARN if is_modern else _YARN_CLASSIC


def _has_lock(root: str, manager: _Manager) -> bool:
    """Says whether a new worktree gets a lock file. An ignored one is only in this checkout."""
    return any(has_file(root, lock) and not is_ignored(root, lock) for lock in manager.locks)


def _find_ci_scripts(root: str, package: NodePackage) -> set[str]:
    ci = read_ci(root)
    # A matrix or a shared workflow gets the names of scripts as a list.
    listed = re.findall(r"""^[ \t]*(?:- |["'])([\w:-]+)["']?,?$""", ci, re.MULTILINE)
    return package.find_started("\n".join([ci, *(f"npm run {name}" for name in listed)]))


def _spell_script(manager: _Manager, package: NodePackage, script: str) -> str:
    command = f"{manager.name} run {script}"
    if re.fullmatch(rf"([^;|]* )?{_PLAIN_VITEST}[^&;|]*", package.scripts[script]):
        # Unlike a variable in front, an option leaves the command open to a `retest`.
        return f"{command} -- --run" if manager is _NPM else f"{command} --run"
    return _choose_variables([package], script) + command


def _spell_for_members(manager: _Manager, members: list[NodePackage], script: str) -> str | None:
    """Returns the command that runs a script in every member that has it, unless it cannot serve in one of them."""
    owners = [member for member in members if script in member.scripts]
    if not owners or any(owner.find_flaw(script) or not owner.has(script) for owner in owners):
        return None
    return _choose_variables(owners, script) + manager.run_in_members.format(script)


def _choose_variables(packages: list[NodePackage], script: str) -> str:
    """Returns what stops the test runners that watch for changes unless they are in CI."""
    commands = "\n".join(package.expand(script) for package in packages)
    may_watch = re.search(rf"\b(react-scripts|craco|react-app-rewired) test\b|{_PLAIN_VITEST}", commands)
    return "CI=true " if may_watch else ""


def _spell_build(manager: _Manager, package: NodePackage, members: list[NodePackage]) -> str | None:
    for script in ("build", "compile"):
        if package.has(script) and not package.find_flaw(script):
            return _spell_script(manager, package, script)
    return _spell_for_members(manager, members, "build")


def _reads_ignored_output(root: str, package: NodePackage, members: list[NodePackage]) -> bool:
    """Says whether a package's entry point, or a file that the tests name, is one that git ignores."""
    tests = (name for folder in ("test", "tests", "__tests__") for name in glob.glob(f"{folder}/*s", root_dir=root))
    imported = [path for name in tests for path in _IMPORT_FROM_ABOVE.findall(read_text(root, name))]
    named = re.findall(r"(?<![\w/-])(?:\./)?((?:dist|build|lib|out)/[\w./-]*)", package.scripts.get("test", ""))
    entry_points = [path for each in (package, *members) for path in each.entry_points]
    return is_ignored(root, *entry_points, *imported, *named)


def _explain_missing_test(package: NodePackage, members: list[NodePackage]) -> tuple[str, ...]:
    flaws = (flaw for each in (package, *members) if (flaw := each.find_flaw("test")))
    if flaw := next(flaws, None):
        cause = f"The script `test` in package.json {flaw}, so it is no check."
    elif any(member.has("test") for member in members):
        cause = "The script `test` of a workspace member only fails, so the members' tests are no check."
    else:
        return ()
    return (f"{cause} Add [checks.test], with a `run` that runs the tests once and changes no file.",)


def read_scripts(root: str) -> dict[str, str] | None:
    """Returns the scripts of `package.json` by name, or None if there is no such file that can be read."""
    package = read_package(root)
    return package.scripts if package else None


def find_walker(root: str) -> str | None:
    manifest = read_text(root, "package.json")
    named = (tool for tool in _WALKERS if re.search(rf'[" /]{tool}[" ]', manifest))
    # With an `.eslintrc`, ESLint skips folders whose names start with a dot. With this newer config, it does not.
    return next(named, "eslint" if glob.glob("eslint.config.*", root_dir=root) else None)
