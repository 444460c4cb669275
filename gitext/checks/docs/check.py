"""Brings the index up to date, or finds that it is not, and judges every page."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from typing import Literal
from urllib.parse import unquote

from gitext.checks.docs import index, samples
from gitext.checks.docs.generated_links import GeneratedLinks, is_template
from gitext.checks.docs.site import Site, Unreadable
from gitext.errors import Refusal
from gitext.project.globs import Globs
from gitext.project.project import Project
from gitext.text import counted
from gitext.value import Value, as_data

_SHOWN = 200


class Problem(Value):
    path: str
    line: int
    kind: Literal["index", "page", "link", "sample"]
    message: str


class Checked(Value):
    pages: int
    written: str | None
    """The index page, if this run changed it."""


def check_docs(project: Project, *, write: bool) -> Checked:
    """Checks every page, and raises Refusal on any problem. With `write`, an outdated index is rewritten."""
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
    is_indexed = config.index and index.is_wanted(site, index_path, pages)
    if is_indexed and (text := index.build_if_outdated(site, index_path, pages)) is not None:
        if write:
            site.write(index_path, text)
            written = index_path
            pages.add(index_path)
        else:
            problems.append(Problem(path=index_path, line=1, kind="index", message="The index is out of date."))
    for path in sorted(pages):
        problems += sorted(_find_problems(site, path), key=lambda problem: problem.line)
    if problems:
        raise _build_refusal(problems, written)
    return Checked(pages=len(pages), written=written)


def _find_problems(site: Site, path: str) -> Iterator[Problem]:
    try:
        page = site.page(path)
    except Unreadable as cause:
        yield Problem(path=path, line=1, kind="page", message=str(cause))
        return
    generator = site.generator(path)
    generated = GeneratedLinks(site, generator, path) if generator else None
    for link in page.links:
        if problem := generated.link_problem(link.target) if generated else site.link_problem(path, link.target):
            message = f"The link to {unquote(link.target)} is broken: {problem}."
            yield Problem(path=path, line=link.line, kind="link", message=message)
    if page.undefined and (not generated or generated.knows_labels()):
        for link in page.undefined:
            message = f"The link label [{link.target}] has no definition."
            yield Problem(path=path, line=link.line, kind="link", message=message)
    for sample in page.samples:
        if (fault := samples.find_fault(sample)) and not (generated and is_template(sample.code)):
            message = f"The {sample.language} block does not parse: {fault.problem}."
            yield Problem(path=path, line=sample.line + fault.line - 1, kind="sample", message=message)


def _build_refusal(problems: list[Problem], written: str | None) -> Refusal:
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
