"""Reads a `package.json`, and tells what its scripts do."""

from __future__ import annotations

import fnmatch
import glob
import json
import posixpath
import re
from collections.abc import Iterator

from gitext.project.globs import Globs
from gitext.setup.ecosystems.project_files import read_text
from gitext.value import Value

_COMMAND_END = re.compile(r"&&|\|\||[;\n]")
_STARTS_SCRIPTS = re.compile(r"\b(?:npm|pnpm|yarn|bun|nr|node --run|run-[sp]|npm-run-all2?|turbo|lerna)\b(.*)")
_WATCHES = re.compile(
    r"--watch(All)?(?![\w=-]| false)|\bnodemon\b|\bvitest (watch|dev)\b|\bcypress open\b"
    r"|\b(tsc|mocha|ava|rollup|vitest)\b[^&|;\n]* -w(?!\S)|\bng test\b(?!.*--(no-watch|watch[= ]false))"
)
_REWRITES = re.compile(
    r"--(fix|write|apply|apply-unsafe|updateSnapshot|update-snapshots)(?![\w=-])"
    r"|\bprettier\b[^&|;\n]* -w(?!\S)|\b(jest|vitest)\b[^&|;\n]* (-u|--update)(?!\S)|\bdprint fmt\b"
)


class NodePackage(Value):
    """What a `package.json` says. `entry_points` start at the repository's root, and `members` are patterns."""

    scripts: dict[str, str]
    manager: str
    entry_points: tuple[str, ...]
    members: tuple[str, ...]

    def find_started(self, commands: str) -> set[str]:
        """Returns the scripts that the commands start, also through other scripts and as `pre` or `post` scripts."""
        started: set[str] = set()
        waiting = [commands]
        while waiting:
            for name in self._name_scripts(waiting.pop()):
                fresh = {f"pre{name}", name, f"post{name}"}.intersection(self.scripts) - started
                started |= fresh
                waiting += [self.scripts[script] for script in fresh]
        return started

    def _name_scripts(self, commands: str) -> Iterator[str]:
        for command in _COMMAND_END.split(commands):
            if call := _STARTS_SCRIPTS.search(command):
                # `run-s` and its kin take patterns, such as `test:*`.
                for word in re.findall(r"(?<![\w@/.*-])\w[\w:*.-]*", call[1]):
                    yield from fnmatch.filter(self.scripts, word)
                # pnpm takes a regular expression between slashes, which in practice is a prefix: `"/^test:.*/"`.
                for prefix in re.findall(r"""["' ]/\^([\w:-]+)(?:\.[*+])?/(?:["' ]|$)""", call[1]):
                    yield from (name for name in self.scripts if name.startswith(prefix))

    def find_started_by(self, script: str) -> set[str]:
        """Returns the script, if there is one, and all that it starts."""
        return self.find_started(f"npm run {script}")

    def expand(self, script: str) -> str:
        """Returns the commands of the script and of all that it starts."""
        return "\n".join(self.scripts[name] for name in sorted(self.find_started_by(script)))

    def find_flaw(self, script: str) -> str | None:
        """Says why the script cannot serve in a check, or returns None if it can."""
        commands = self.expand(script)
        if _WATCHES.search(commands):
            return "never ends"
        return "rewrites files" if _REWRITES.search(commands) else None

    def has(self, script: str) -> bool:
        # `npm init` writes a test script that only fails.
        return script in self.scripts and "no test specified" not in self.scripts[script]


def read_package(root: str, folder: str = "") -> NodePackage | None:
    """Returns the package in that folder of the repository, or None if it has no manifest that can be read."""
    try:
        manifest = json.loads(read_text(root, posixpath.join(folder, "package.json")))
    except ValueError:
        return None
    fields = manifest if isinstance(manifest, dict) else {}
    scripts, members = fields.get("scripts"), fields.get("workspaces")
    entry_points = _list_strings([fields.get(key) for key in ("main", "module", "exports", "bin", "types")])
    return NodePackage(
        scripts={name: str(script) for name, script in scripts.items()} if isinstance(scripts, dict) else {},
        manager=str(fields.get("packageManager", "")),
        entry_points=tuple(posixpath.normpath(posixpath.join(folder, path)) for path in entry_points),
        members=tuple(_list_strings(members.get("packages") if isinstance(members, dict) else members)),
    )


def read_members(root: str, package: NodePackage) -> list[NodePackage]:
    """Returns the other packages of the workspace whose top is `package`."""
    patterns = [re.sub(r"^(!?)\./", r"\1", member) for member in _read_pnpm_members(root) or package.members]
    unwanted = Globs([pattern[1:] for pattern in patterns if pattern.startswith("!")])
    # `**` would walk through every `node_modules`, and members lie no deeper than this.
    depths = ("*", "*/*", "*/*/*")
    searches = {pattern.replace("**", depth) for pattern in patterns for depth in depths}
    folders = {posixpath.normpath(folder) for search in searches for folder in glob.glob(search, root_dir=root)}
    wanted = (name for name in sorted(folders - {"."}) if "node_modules" not in name and not unwanted.matches(name))
    return [member for folder in wanted if (member := read_package(root, folder))]


def _read_pnpm_members(root: str) -> list[str]:
    text = read_text(root, "pnpm-workspace.yaml")
    if not text:
        return []
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        settings = YAML(typ="base", pure=True).load(text)
    except YAMLError:
        return []
    return _list_strings(settings.get("packages")) if isinstance(settings, dict) else []


def _list_strings(value: object) -> list[str]:
    """Returns every string among the values of some JSON, at any depth."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for item in value for text in _list_strings(item)]
    return [value] if isinstance(value, str) and value else []
