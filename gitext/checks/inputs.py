"""Works out what a check reads, and a digest of what it does."""

from __future__ import annotations

import hashlib

from gitext.git.diffs import GITLINK
from gitext.git.trees import SYMLINK, Listing, list_tree, tree_id
from gitext.project.config.model import BASELINE_PATH, CheckConfig, Config
from gitext.project.globs import Globs
from gitext.project.project import Project
from gitext.project.sealed.names import ENV_PATH

_MANIFESTS = frozenset(
    {
        *("pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "uv.toml", "pixi.toml", ".python-version"),
        *("environment.yml", "environment.yaml", "package.json", "npm-shrinkwrap.json", "pnpm-workspace.yaml"),
        *(".npmrc", ".nvmrc", ".yarnrc.yml", "deno.json", "Cargo.toml", "rust-toolchain.toml", "go.mod", "go.sum"),
        *("go.work", "Gemfile", "composer.json", "mix.exs", "pom.xml", "Package.swift", "Package.resolved"),
        *(".yarnrc", ".pnpmfile.cjs", "bunfig.toml", "poetry.toml", "rust-toolchain", ".node-version"),
        *("pubspec.yaml", ".tool-versions", "mise.toml", ".gitmodules"),
    }
)
_MANIFEST_ENDINGS = (
    *(".lock", ".lockb", ".lockfile", "-lock.json", ".lock.json", "-lock.yaml", "-lock.yml"),
    *(".gemspec", ".gradle", ".gradle.kts", ".csproj", ".prisma"),
    # patch-package, pnpm, Yarn and Bun apply these to what they install.
    ".patch",
)
_RECIPES = {"make": ("Makefile", "makefile", "GNUmakefile"), "just": ("justfile", "Justfile")}
_SHELL_PUNCTUATION = str.maketrans(dict.fromkeys(";&|()<>'\"=`", " "))


def digest(*facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()


def definition(name: str, config: Config) -> str:
    """A digest of all the config that can change the check's result."""
    check, worktree = config.checks[name], config.worktree
    return digest(
        name,
        check.run,
        check.paths,
        float(check.timeout),
        *filter(None, [check.format, check.env, config.pass_env, check.pass_env, worktree.setup_paths]),
        worktree.setup,
        worktree.copy,
        worktree.keep,
    )


def words(command: str) -> list[str]:
    """Whatever in a shell command could be the name of a program or a file."""
    return command.translate(_SHELL_PUNCTUATION).split()


def read_by_setup(setup: str | None) -> frozenset[str]:
    """The files that the setup command names."""
    named = [word.removeprefix("./") for word in words(setup or "")]
    return frozenset([*named, *(recipe for word in named for recipe in _RECIPES.get(word, ()))])


def is_manifest(path: str) -> bool:
    name = path.rpartition("/")[2]
    if name.endswith((".txt", ".in")):
        return "requirements" in path or name.startswith("constraints")
    return name in _MANIFESTS or name.endswith(_MANIFEST_ENDINGS) or name.startswith("pylock.")


def select(project: Project, files: Listing, check: CheckConfig, config: Config) -> Listing:
    """The files that a check's result depends on."""
    if not check.paths:
        return files

    globs = Globs(check.paths, project.cache)
    chosen = {
        path: entry
        for path, entry in files.items()
        if globs.matches(path) or (entry.startswith((GITLINK, SYMLINK)) and globs.may_match_below(path))
    }
    if not chosen:
        # A mistyped pattern must not make one pass last for ever.
        project.listener.warn(f"No file matches paths = {list(check.paths)}, so that check reads the whole tree.")
        return files
    named = read_by_setup(config.worktree.setup) | read_by_setup(check.run)
    if check.format:
        named |= {BASELINE_PATH}
    chosen |= {path: files[path] for path in named if path in files}
    if check.env and ENV_PATH in files:
        chosen[ENV_PATH] = files[ENV_PATH]
    if config.worktree.setup:
        declared = Globs(config.worktree.setup_paths or (), project.cache)
        chosen |= {path: entry for path, entry in files.items() if is_manifest(path) or declared.matches(path)}
    return chosen


def trees(project: Project, tree: str, names: list[str], config: Config) -> dict[str, str]:
    """The id of each check's inputs within a stored tree."""

    def compute() -> dict[str, str]:
        files = list_tree(project.repo, tree)
        return {name: tree_id(project.repo, select(project, files, config.checks[name], config)) for name in narrow}

    narrow = [name for name in names if config.checks[name].paths]
    key = digest(tree, [definition(name, config) for name in narrow]).encode()
    return dict.fromkeys(names, tree) | (project.cache.remember("inputs", key, compute) if narrow else {})
