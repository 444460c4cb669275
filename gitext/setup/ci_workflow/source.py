"""Works out where a CI job gets the gitext that runs here. It is in no package index, so a name will not do."""

from __future__ import annotations

import json
import re
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import gitext
from gitext import files
from gitext.errors import EnvironmentFailure, GitextError, UsageError
from gitext.git import diffs, history, remotes
from gitext.git.repository import Repository

_EXAMPLE = "git repo init --ci --source git+https://HOST/OWNER/gitext.git@COMMIT"
# No form has room for a password, or for what a shell, YAML or a forge would expand.
_PIP_SOURCE = re.compile(
    r"((git\+)?(https?|file)://[\w.:-]*|git\+ssh://[\w.-]+@[\w.:-]+|\.)/[\w.~%+/@=#&-]+",
    re.ASCII,
)


def accept_given(source: str, root: str) -> str:
    """Returns what the user gave with --source, if it can go into a workflow."""
    if not _PIP_SOURCE.fullmatch(source):
        raise UsageError(
            "USAGE",
            "--source takes a git URL, a wheel's URL or a path that starts with ./, and no user or password.",
            remediation=_EXAMPLE,
        )
    if source.startswith("./") and (".." in source.split("/") or not Path(root, source).exists()):
        raise UsageError("USAGE", f"There is no {source} below the repository's root.", remediation=_EXAMPLE)
    return source


def find_installed() -> str:
    """Returns an argument for `pip install` that gives this very gitext."""
    try:
        recorded = metadata.distribution("gitext").read_text("direct_url.json")
    except metadata.PackageNotFoundError:
        recorded = None
    return from_origin(json.loads(recorded or "{}"), Path(gitext.__file__).parent)


def from_origin(origin: Any, package: Path) -> str:
    """Turns an installer's record of where `package` came from (PEP 610) into a source that other machines reach."""
    url = origin.get("url", "")
    if "dir_info" in origin:
        source = _from_clone(Path(unquote(urlsplit(url).path)), package)
    elif origin.get("vcs_info", {}).get("vcs") == "git":
        source = f"git+{_make_anonymous(url)}@{origin['vcs_info']['commit_id']}"
    elif "archive_info" in origin:
        digest = origin["archive_info"].get("hashes", {}).get("sha256")
        source = _make_anonymous(url) + (f"#sha256={digest}" if digest else "")
    else:
        raise _build_unknown_error("its installer kept no record of where it came from")
    if not _PIP_SOURCE.fullmatch(source) or "subdirectory" in origin:
        raise _build_unknown_error("its address cannot be written into a workflow")
    return source


def _from_clone(folder: Path, package: Path) -> str:
    try:
        clone = Repository.discover(str(folder))
    except (GitextError, OSError):
        raise _build_unknown_error(f"it came from {folder}, which is no git clone") from None
    commit = clone.resolve("HEAD")
    if commit is None or not clone.find(f"{commit}:gitext/__init__.py"):
        raise _build_unknown_error(f"it came from {folder}, which is no clone of gitext")
    is_edited = any(path.startswith(("gitext/", "hooks/")) for path in diffs.uncommitted(clone))
    if is_edited or _differs(package, folder / "gitext"):
        raise _build_unknown_error(f"it differs from the last commit of {folder}, where it came from")
    names = sorted(clone.run("remote").lines, key=lambda name: name != "origin")
    holder = next((name for name in names if history.tips_containing(clone, name, commit)), None)
    if holder is None:
        raise _build_unknown_error(f"it came from {folder}, whose commit {commit[:12]} is on no remote")
    return f"git+{_make_anonymous(remotes.urls_of(clone, holder)[0])}@{commit}"


def _differs(package: Path, original: Path) -> bool:
    """Says whether the clone has moved on since the install, which records no commit."""
    return any(
        path.read_bytes() != files.read_bytes(str(original / path.relative_to(package)))
        for path in package.rglob("*.py")
    )


def _make_anonymous(url: str) -> str:
    """Returns the address without its login. A job has no SSH key, so it gets the same path over HTTPS."""
    parts = remotes.parse_url(url)
    if not parts.host:
        raise _build_unknown_error(f"it came from {url}, which only this machine has")
    if parts.scheme in ("http", "https"):
        return f"{parts.scheme}://{urlsplit(url).netloc.rpartition('@')[2]}{parts.path}"
    return f"https://{parts.host}/{parts.path.lstrip('/')}"


def _build_unknown_error(cause: str) -> EnvironmentFailure:
    return EnvironmentFailure(
        "CI_SOURCE_UNKNOWN", f"A CI job could not install this gitext: {cause}.", remediation=_EXAMPLE
    )
