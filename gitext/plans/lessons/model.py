"""What a lesson holds, and the rules for it. Those that keep a reader safe hold for fetched lessons too."""

from __future__ import annotations

import re

from gitext import text
from gitext.project import globs
from gitext.value import Value

REF = "refs/repo/lessons"
CAPS = {"title": 72, "mistake": 280, "fix": 360}
MAX_PATHS = 100
MAX_GLOB = 300
MAX_ALTERNATIVES = 100
MAX_EVIDENCE = 500
MAX_HITS = 1_000_000


class LessonText(Value):
    """What a lesson's author writes."""

    title: str
    paths: tuple[str, ...]
    mistake: str
    fix: str
    intro: str = ""
    """An imported file's prose between the title and the first heading."""
    more: str = ""
    """An imported file's other sections."""


class Lesson(Value):
    slug: str
    text: LessonText
    hits: int = 1
    evidence: tuple[str, ...] = ()
    last_hit: str = ""


class LessonMatch(Value):
    """As much of a lesson as a hint needs. Its texts are bounded, on one line each, and safe to print."""

    slug: str
    title: str
    mistake: str
    fix: str
    hits: int
    paths: tuple[str, ...] = ()


def slug_faults(slug: str) -> list[str]:
    if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,99}", slug):
        return []
    return [f'The name "{slug[:100]}" must be up to 100 small letters, digits and hyphens, such as stale-cache.']


def tidy_path(pattern: str) -> str:
    return pattern.strip().replace("\\", "/").removeprefix("./")


def path_faults(paths: tuple[str, ...]) -> list[str]:
    if len(paths) > MAX_PATHS:
        return [f"It has {len(paths)} paths; keep to {MAX_PATHS}."]
    return [f'The path "{path[:MAX_GLOB]}" {problem}.' for path in paths if (problem := _path_problem(path))]


def _path_problem(pattern: str) -> str | None:
    path = pattern.removeprefix("!")
    if not path or len(path) > MAX_GLOB or not path.isprintable():
        return f"must be 1 to {MAX_GLOB} printable characters"
    if path.startswith(text.OPENING_QUOTES):
        return "is in curly quotes; use straight ones"
    if "[:" in path or path.count("{") > 10:
        return "cannot have a class such as [:alpha:], or more than ten pairs of braces"
    try:
        alternatives = globs.parse(path, MAX_ALTERNATIVES)
    except globs.TooManyAlternatives:
        return f"stands for more than {MAX_ALTERNATIVES} patterns"
    leaves = path.startswith(("/", "~")) or any(".." in segments for segments in alternatives)
    return "must be relative to the repository's root and stay inside it" if leaves else None


def style_faults(text: LessonText) -> list[str]:
    """Returns the faults against the rules that a lesson written here must meet, and an imported one need not."""
    faults = [] if text.paths else ["It needs at least one path."]
    for name, cap in CAPS.items():
        length = len(getattr(text, name))
        if not length:
            faults.append(f"The {name} is empty.")
        elif length > cap:
            faults.append(f"The {name} has {length} characters; shorten it to {cap}.")
    return faults


def evidence_key(evidence: str) -> str:
    """Returns the form in which evidence is compared, so that one occasion counts once."""
    return " ".join(evidence.casefold().split())


def evidence_faults(evidence: tuple[str, ...]) -> list[str]:
    if all(0 < len(entry.strip()) <= MAX_EVIDENCE for entry in evidence):
        return []
    return [f"Evidence is 1 to {MAX_EVIDENCE} characters that name the occasion, such as a plan or a commit."]
