"""Proposes the setup and checks of a Node project."""

from __future__ import annotations

import glob
import json
import re

from gitext.setup.ecosystems.project_files import has_file, read_text
from gitext.setup.ecosystems.proposal import Proposal

# By lock file: the command that installs exactly what it names, and the one that runs a script.
_NODE_TOOLS = {
    "pnpm-lock.yaml": ("pnpm install --frozen-lockfile", "pnpm run"),
    "yarn.lock": ("yarn install --frozen-lockfile", "yarn run"),
    "bun.lock": ("bun install --frozen-lockfile", "bun run"),
    "bun.lockb": ("bun install --frozen-lockfile", "bun run"),
    "package-lock.json": ("npm ci", "npm run"),
}
# These look into every folder, whatever `info/exclude` says. pytest, ruff, Go and Cargo keep out of `.worktrees`.
_WALKERS = ("vitest", "jest", "prettier")


def propose(root: str) -> Proposal:
    scripts = read_scripts(root)
    if scripts is None:
        return Proposal()
    locked = (commands for lock, commands in _NODE_TOOLS.items() if has_file(root, lock))
    install, runner = next(locked, ("npm install --no-package-lock", "npm run"))
    # `npm init` writes a test script that only fails.
    names: list[str] = [name for name in ("test", "lint", "typecheck") if name in scripts]
    checks = {name: f"{runner} {name}" for name in names if "no test specified" not in scripts[name]}
    return Proposal(setup=(install,), checks=checks)


def read_scripts(root: str) -> dict[str, str] | None:
    """Returns the scripts of `package.json` by name, or None if there is no such file that can be read."""
    try:
        manifest = json.loads(read_text(root, "package.json"))
    except ValueError:
        return None
    scripts = manifest.get("scripts") if isinstance(manifest, dict) else None
    return {name: str(script) for name, script in scripts.items()} if isinstance(scripts, dict) else {}


def find_walker(root: str) -> str | None:
    manifest = read_text(root, "package.json")
    named = (tool for tool in _WALKERS if re.search(rf'[" /]{tool}[" ]', manifest))
    # With an `.eslintrc`, ESLint skips folders whose names start with a dot. With this newer config, it does not.
    return next(named, "eslint" if glob.glob("eslint.config.*", root_dir=root) else None)
