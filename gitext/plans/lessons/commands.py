"""Adds, counts, removes and looks up lessons."""

from __future__ import annotations

from gitext.errors import Refusal
from gitext.plans.lessons import events, model, store
from gitext.plans.lessons.events import Event, State
from gitext.plans.lessons.model import Lesson, Text
from gitext.project.project import Project
from gitext.text import shell_word, utc_time


def add(project: Project, slug: str, text: Text, *, evidence: tuple[str, ...] = (), replace: bool = False) -> Lesson:
    """Stores a lesson. Adding the same one again changes nothing."""
    text = Text(
        paths=tuple(map(model.tidy_path, text.paths)),
        **{name: _flatten_prose(getattr(text, name)) for name in model.CAPS},
    )
    faults = [*model.slug_faults(slug), *model.style_faults(text), *model.path_faults(text.paths)]
    _refuse_faults(faults + model.evidence_faults(evidence))

    def decide(_slug: str, state: State) -> list[Event]:
        old = state.lesson
        whole = text.replace(intro=old.text.intro, more=old.text.more) if old else text
        if old and old.text != whole and not replace:
            raise Refusal(
                "LESSON_EXISTS",
                f"There is already a lesson {slug}: {old.text.title}",
                remediation=f"Add --replace to change its text, or count it: git repo lessons hit {slug} --evidence E",
            )
        return events.towards(state, Lesson(slug=slug, text=whole, evidence=evidence), utc_time())

    store.update(project, [slug], decide, f"Write {slug}")
    return find(project, slug)


def _flatten_prose(text: str) -> str:
    """Returns the text as one line that cannot open a heading or a code fence in the lesson's Markdown."""
    line = " ".join(text.encode(errors="replace").decode().split())
    return f"\\{line}" if line.startswith(("# ", "## ", "```", "~~~")) else line


def _refuse_faults(faults: list[str]) -> None:
    if faults:
        raise Refusal(
            "LESSON_INVALID",
            "That was not saved, and nothing changed.",
            details=faults,
            fields={"faults": faults},
            remediation="Correct it, then run the same command again.",
        )


def find(project: Project, slug: str) -> Lesson:
    lesson = store.state(project, slug).lesson
    if lesson is None:
        raise Refusal(
            "LESSON_UNKNOWN",
            f"There is no lesson {slug} in this clone.",
            remediation=f"git repo sync && git repo lessons search -- {shell_word(slug)}",
            fields={"slug": slug},
        )
    return lesson


def hit(project: Project, slug: str, evidence: str) -> bool:
    """Counts another occasion of a lesson. Says whether the evidence is new, and so was counted."""
    _refuse_faults(model.evidence_faults((evidence,)))
    find(project, slug)

    def decide(_slug: str, state: State) -> list[Event]:
        lesson = state.lesson or find(project, slug)
        return events.towards(state, lesson.replace(evidence=(evidence.strip(),), hits=0, last_hit=""), utc_time())

    return store.update(project, [slug], decide, f"Count a hit of {slug}")


def remove(project: Project, slug: str) -> None:
    find(project, slug)

    def decide(_slug: str, state: State) -> list[Event]:
        return [Event(kind=events.REMOVAL, generation=state.generation, time=utc_time())] if state.lesson else []

    store.update(project, [slug], decide, f"Remove {slug}")


def search(project: Project, words: list[str]) -> list[Lesson]:
    """Returns the lessons that hold every word, in any case."""

    def holds_all(lesson: Lesson) -> bool:
        text = lesson.text
        parts = (lesson.slug, text.title, text.intro, text.mistake, text.fix, text.more, *text.paths, *lesson.evidence)
        whole = "\n".join(parts).casefold()
        return all(word.casefold() in whole for word in words)

    return list(filter(holds_all, store.everything(project)))
