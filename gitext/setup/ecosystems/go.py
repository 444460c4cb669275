"""Proposes the checks of a Go module or workspace."""

from __future__ import annotations

import glob
import posixpath
import re
import shlex

from gitext.setup.ecosystems.ci_commands import read_ci
from gitext.setup.ecosystems.project_files import has_file, is_ignored, read_text
from gitext.setup.ecosystems.proposal import Proposal


def propose(root: str) -> Proposal:
    # `./...` stops at the edge of a module, so each module of a workspace is named.
    modules = _list_modules(root)
    packages = " ".join(shlex.quote(posixpath.join(folder, "...")) for folder in modules)
    if not packages:
        return Proposal()
    ci = read_ci(root)
    # Where CI never runs the long tests, they may need what only a maintainer has.
    ci_runs = re.findall(r"\bgo test\b.*", ci)
    short = "-short " if ci_runs and all(" -short" in run for run in ci_runs) else ""
    checks = {"test": f"go test {short}{packages}"}
    if re.search(r"\bgo vet\b", ci):
        checks["lint"] = f"go vet {packages}"
    return Proposal(checks=checks, notes=_explain_other_modules(root, modules))


def _explain_other_modules(root: str, modules: list[str]) -> tuple[str, ...]:
    manifests = (name for pattern in ("*/go.mod", "*/*/go.mod") for name in glob.glob(pattern, root_dir=root))
    folders = sorted(f"./{posixpath.dirname(name)}" for name in manifests)
    # Go itself passes over these folders.
    others = [name for name in folders if name not in modules and not re.search(r"/(_|testdata\b|vendor\b)", name)]
    if not others:
        return ()
    return (
        f"`go test` does not reach the modules in {', '.join(others)}. "
        f"For each that has tests, add a check with a `run` such as: cd {shlex.quote(others[0])} && go test ./...",
    )


def _list_modules(root: str) -> list[str]:
    """Returns the folders of the modules that `go.work` uses, or else that of the root's module."""
    workspace = re.sub(r"//.*", "", read_text(root, "go.work"))
    uses = re.findall(r"^\s*use\b\s*(\([^)]*\)|.*)", workspace, re.MULTILINE)
    words = re.findall(r'"([^"]+)"|([^\s()]+)', " ".join(uses))
    folders = [posixpath.normpath(quoted or bare) for quoted, bare in words]
    inside = [folder if folder == "." else f"./{folder}" for folder in folders if not folder.startswith(("..", "/"))]
    if inside and not is_ignored(root, "go.work"):
        return inside
    return ["."] if has_file(root, "go.mod") else []
