"""Writes the list of a folder's pages into its index page.

Brings the index up to date, or finds that it is not, and judges every page.
"""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from urllib.parse import quote, unquote

from gitext.checks.docs import samples
from gitext.checks.docs.site import Site, Unreadable
from gitext.errors import Refusal
from gitext.project import generated_regions
from gitext.project.globs import Globs
from gitext.project.project import Project
from gitext.text import counted
from gitext.value import Value, as_data

_REGION = "docs"


def updated(text: str, index: str, titles: Mapping[str, str]) -> str:
    """`text` is what the index page holds now, and `titles` has each page's title by its path."""
    if not titles:
        return generated_regions.remove(text, _REGION)
    folder = posixpath.dirname(index) or "."
    by_name = {posixpath.relpath(path, folder): title for path, title in titles.items()}
    lines, section = [], ""
    for name in sorted(by_name, key=posixpath.split):
        if posixpath.dirname(name) != section:
            section = posixpath.dirname(name)
            lines += ["", f"## {_escaped(section)}", ""]
        title = by_name[name] or posixpath.basename(name)
        lines.append(f"- [{_escaped(title)}]({quote(name, errors='surrogateescape')})")
    return generated_regions.put(text or "# Documentation\n", _REGION, "\n".join(lines))


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&~]", r"\\\g<0>", " ".join(text.split()))


_SHOWN = 200


class Problem(Value):
    path: str
    line: int
    kind: str
    message: str


class Checked(Value):
    pages: int
    written: str | None
    """The index page, if this run changed it."""


def check_docs(project: Project, *, write: bool) -> Checked:
    root = project.checkout_root()
    config = project.checkout_config().docs
    site = Site(project.repo, root, project.cache)
    pages = site.pages(Globs([config.folder, *config.paths], project.cache))
    if not pages:
        raise Refusal(
            "DOCS_NOT_FOUND",
            f"No Markdown page is in {config.folder} or matches docs.paths, so nothing was checked.",
            remediation="Set folder or paths under [docs] in .repo/config.toml.",
        )

    problems, written = [], None
    index_path = posixpath.normpath(f"{config.folder}/{config.index}")
    if config.index and (text := _new_index(site, index_path, pages)) is not None:
        if write:
            site.write(index_path, text)
            written = index_path
            pages.add(index_path)
        else:
            problems.append(Problem(path=index_path, line=1, kind="index", message="The index is out of date."))
    for path in sorted(pages):
        problems += sorted(_problems(site, path), key=lambda problem: problem.line)
    if problems:
        raise _refusal(problems, written)
    return Checked(pages=len(pages), written=written)


def _new_index(site: Site, path: str, pages: set[str]) -> str | None:
    folder = posixpath.join(posixpath.dirname(path), "")
    titles = {page: _title(site, page) for page in pages if page.startswith(folder) and page != path}
    try:
        if site.resolved(path) != path or os.path.isdir(site.place(path)):
            raise Unreadable("It is a folder, a symbolic link or behind one.")
        current = site.text(path)
    except Unreadable as cause:
        if not titles:
            return None
        raise Refusal(
            "DOCS_INDEX_UNUSABLE",
            f"{path} cannot hold the index. {cause}",
            remediation='Name another page as index under [docs] in .repo/config.toml, or "" for none.',
        ) from None
    if re.search(r"^<{7} .*\n<!-- gitext:docs", current, re.MULTILINE):
        raise Refusal(
            "DOCS_INDEX_CONFLICTED",
            f"The index in {path} holds a merge conflict.",
            remediation="Keep either side of it, then run: git repo docs",
        )
    text = updated(current, path, titles)
    return None if text == current else text


def _title(site: Site, path: str) -> str:
    try:
        return site.page(path).title
    except Unreadable:
        return ""


def _problems(site: Site, path: str) -> Iterator[Problem]:
    try:
        page = site.page(path)
    except Unreadable as cause:
        yield Problem(path=path, line=1, kind="page", message=str(cause))
        return
    for link in page.links:
        if problem := site.link_problem(path, link.target):
            message = f"The link to {unquote(link.target)} is broken: {problem}."
            yield Problem(path=path, line=link.line, kind="link", message=message)
    for link in page.undefined:
        message = f"The link label [{link.target}] has no definition."
        yield Problem(path=path, line=link.line, kind="link", message=message)
    for sample in page.samples:
        if fault := samples.fault_in(sample):
            message = f"The {sample.language} block does not parse: {fault.problem}."
            yield Problem(path=path, line=sample.line + fault.line - 1, kind="sample", message=message)


def _refusal(problems: list[Problem], written: str | None) -> Refusal:
    kinds = {problem.kind for problem in problems}
    details = [f"{problem.path}:{problem.line}: {problem.message}" for problem in problems[:_SHOWN]]
    if len(problems) > _SHOWN:
        details.append(f"--json lists the other {len(problems) - _SHOWN}.")
    if "sample" in kinds:
        details.append("If a block is incomplete on purpose, write the word fragment after its language.")
    if written:
        details.append(f"The index in {written} was updated.")
    return Refusal(
        "DOCS_BROKEN",
        f"The docs have {counted(len(problems), 'problem')}.",
        details=details,
        fields={"problems": as_data(problems), "written": written},
        remediation="git repo docs" if kinds == {"index"} else "Correct them, then run: git repo docs",
    )
