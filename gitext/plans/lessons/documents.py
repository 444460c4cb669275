"""Reads and writes lessons as Markdown files, in the form that workerstack keeps under .repo/lessons."""

from __future__ import annotations

import os
import re

from gitext import files, markdown
from gitext.errors import Refusal
from gitext.markdown import DocumentInvalid, Fault, Source
from gitext.plans.lessons import model, store
from gitext.plans.lessons.model import Lesson, LessonText
from gitext.project.project import Project
from gitext.text import shell_word, some

_KEYS = ("name", "paths", "hits", "last-hit", "evidence")


def to_markdown(lesson: Lesson) -> str:
    text = lesson.text
    values = (lesson.slug, list(text.paths), lesson.hits, lesson.last_hit, list(lesson.evidence))
    parts = (f"# {text.title}", text.intro, f"## Mistake\n{text.mistake}", f"## Fix\n{text.fix}", text.more)
    body = "\n\n".join(part.rstrip() for part in parts if part)
    return f"{markdown.frontmatter(dict(zip(_KEYS, values, strict=True)))}\n{body}\n"


def parse(content: bytes, file_name: str) -> Lesson:
    """Reads a lesson's file, keeping all the prose, whatever its length and headings. Raises DocumentInvalid."""
    source = markdown.read(content)
    markdown.refuse_colour_codes(source)
    keys = {re.sub(r"(?<=[a-z])(?=[A-Z])|[_ ]", "-", key).lower(): key for key in source.front}
    front = {name: source.front[key] for name, key in keys.items() if source.front[key] is not None}
    slug = re.sub(r"[ .]+", "-", str(front.get("name") or re.sub(r"(?i)\.md$", "", file_name)).strip().lower())
    paths = tuple(model.tidy_path(path) for path in _read_strings(front.get("paths"), split=True))
    evidence = tuple(entry.strip() for entry in _read_strings(front.get("evidence"), split=False))
    hits, last_hit = str(front.get("hits", "1")), str(front.get("last-hit", ""))
    is_count = re.fullmatch(r"[0-9]{1,6}", hits)
    problems = {
        "name": model.slug_faults(slug),
        "paths": _list_faults(front.get("paths")) or model.path_faults(paths),
        "evidence": _list_faults(front.get("evidence")) or model.evidence_faults(evidence),
        "hits": [] if is_count else ["hits must be a whole number below a million."],
        "last-hit": [] if re.match(r"$|\d{4}-\d\d-\d\d", last_hit) else ["last-hit must be a date such as 2026-11-01."],
    }
    faults = [
        Fault(line=source.key_lines.get(keys.get(name, "")), problem=problem)
        for name, found in problems.items()
        for problem in found
    ]
    if len(keys) < len(source.front):
        faults.append(Fault(line=min(source.key_lines.values()), problem="A key is there twice, in two spellings."))
    if not any(source.lines):
        faults.append(Fault(line=None, problem="It has no text."))
    if faults or source.faults:
        raise DocumentInvalid([*source.faults, *faults])
    text = _read_text(source, slug, paths)
    others = markdown.as_bullets({keys[name]: value for name, value in front.items() if name not in _KEYS})
    text = text.replace(intro="\n\n".join(filter(None, (text.intro, others))))
    return Lesson(slug=slug, text=text, hits=int(hits), evidence=evidence, last_hit=last_hit[:10])


def _list_faults(value: object) -> list[str]:
    is_sound = isinstance(value, str | None) or (
        isinstance(value, list) and all(isinstance(item, str) for item in value)
    )
    return [] if is_sound else ['This must be a list of texts, such as ["one", "two"].']


def _read_strings(value: object, *, split: bool) -> list[str]:
    if isinstance(value, str):
        return markdown.comma_separated(value) if split else [value]
    return [str(item) for item in value] if isinstance(value, list) else []


def _read_text(source: Source, slug: str, paths: tuple[str, ...]) -> LessonText:
    lines = source.lines
    headings = [heading for heading in markdown.outline(lines).headings if heading.level <= 2]
    title = headings.pop(0) if headings and headings[0].level == 1 else None
    starts = [*(heading.start for heading in headings), len(lines)]
    intro = [*lines[: title.start], *lines[title.end : starts[0]]] if title else lines[: starts[0]]
    named: dict[str, str] = {}
    more = []
    for heading, end in zip(headings, starts[1:], strict=True):
        name = heading.text.strip(" :*").lower()
        if name in ("mistake", "fix") and name not in named:
            named[name] = "\n".join(lines[heading.end : end]).strip("\n")
        else:
            more.append("\n".join(lines[heading.start : end]).strip("\n"))
    return LessonText(
        title=" ".join(title.text.split()) if title and title.text else slug,
        paths=paths,
        mistake=named.get("mistake", ""),
        fix=named.get("fix", ""),
        intro="\n".join(intro).strip("\n"),
        more="\n\n".join(more),
    )


def export(project: Project, folder: str, *, force: bool, dry_run: bool) -> list[str]:
    """Writes every lesson to the folder, and returns the files that change. Other files there are left alone."""
    changed, at_risk = {}, []
    for lesson in store.read_all(project):
        path = os.path.join(folder, f"{lesson.slug}.md")
        old, new = files.read_bytes(path), to_markdown(lesson).encode(errors="replace")
        if old != new:
            changed[path] = new
            if old and not force and not _is_stored(old, lesson):
                at_risk.append(path)
    if at_risk:
        raise Refusal(
            "EXPORT_WOULD_OVERWRITE",
            f"Nothing was written, as {some(at_risk)} would lose text that is not in the stored lessons.",
            remediation=f"Add --force, or first run: git repo lessons import --replace {shell_word(folder)}",
            fields={"files": at_risk},
        )
    if not dry_run:
        files.remove_drafts(*map(os.path.abspath, changed))
        for path, content in changed.items():
            files.rewrite(os.path.abspath(path), content)
    return list(changed)


def _is_stored(content: bytes, lesson: Lesson) -> bool:
    """Says whether the stored lesson has all that this file holds."""
    try:
        old = parse(content, lesson.slug)
    except DocumentInvalid:
        return False
    return old.text == lesson.text and old.hits <= lesson.hits and set(old.evidence) <= set(lesson.evidence)
