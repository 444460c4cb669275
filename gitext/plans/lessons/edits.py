"""Adds, counts and removes lessons, by appending events to their files."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from gitext.errors import Refusal
from gitext.git import fast_import, refs
from gitext.plans.lessons import events, index, model, store
from gitext.plans.lessons.events import Event, LessonState
from gitext.plans.lessons.model import REF, Lesson, LessonText
from gitext.project.project import Project
from gitext.project.records.secret_screen import refuse_secrets
from gitext.text import utc_time


def add(
    project: Project, slug: str, text: LessonText, *, evidence: tuple[str, ...] = (), replace: bool = False
) -> Lesson:
    """Stores a lesson. Adding the same one again changes nothing."""
    text = LessonText(
        paths=tuple(map(model.tidy_path, text.paths)),
        **{name: _flatten_prose(getattr(text, name)) for name in model.CAPS},
    )
    faults = [*model.slug_faults(slug), *model.style_faults(text), *model.path_faults(text.paths)]
    _refuse_faults(faults + model.evidence_faults(evidence))

    def decide(_slug: str, state: LessonState) -> list[Event]:
        old = state.lesson
        whole = text.replace(intro=old.text.intro, more=old.text.more) if old else text
        if old and old.text != whole and not replace:
            raise Refusal(
                "LESSON_EXISTS",
                f"There is already a lesson {slug}: {old.text.title}",
                remediation=f"Add --replace to change its text, or count it: git repo lessons hit {slug} --evidence E",
            )
        return events.events_to_reach(state, Lesson(slug=slug, text=whole, evidence=evidence), utc_time())

    update(project, [slug], decide, f"Write {slug}")
    return store.find(project, slug)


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


def hit(project: Project, slug: str, evidence: str) -> bool:
    """Counts another occasion of a lesson. Says whether the evidence is new, and so was counted."""
    _refuse_faults(model.evidence_faults((evidence,)))
    store.find(project, slug)

    def decide(_slug: str, state: LessonState) -> list[Event]:
        lesson = state.lesson or store.find(project, slug)
        return events.events_to_reach(
            state, lesson.replace(evidence=(evidence.strip(),), hits=0, last_hit=""), utc_time()
        )

    return update(project, [slug], decide, f"Count a hit of {slug}")


def remove(project: Project, slug: str) -> None:
    store.find(project, slug)

    def decide(_slug: str, state: LessonState) -> list[Event]:
        return [Event(kind=events.REMOVAL, generation=state.generation, time=utc_time())] if state.lesson else []

    update(project, [slug], decide, f"Remove {slug}")


def update(
    project: Project, slugs: Sequence[str], decide: Callable[[str, LessonState], list[Event]], summary: str
) -> bool:
    """Adds the events that `decide` gives for each lesson, in one commit. Says whether there were any."""
    repo = project.repo

    def attempt() -> bool | None:
        tip = repo.resolve(REF)
        changes: dict[str, bytes | None] = {}
        for slug in slugs:
            content = store.read_events(project, f"{tip}:{store.path_of(slug)}") if tip else b""
            old = events.state_of(slug, content)
            if added := decide(slug, old):
                refuse_new_secrets(project, slug, old, added)
                lines = b"".join(events.to_line(event.replace(actor=project.actor)) for event in added)
                changes[store.path_of(slug)] = (content.rstrip() + b"\n").lstrip() + lines
        if not changes:
            return False
        draft = fast_import.Draft(parents=(tip,) if tip else (), changes=changes, message=summary)
        (commit,) = fast_import.write_commits(repo, [draft], project.actor)
        if not refs.try_swap(repo, [refs.RefUpdate(ref=REF, old=tip, new=commit)], "gitext: change lessons"):
            # A sync moved it.
            return None
        # Compiled now, so that the next commit need not.
        index.rows(project)
        return True

    with project.lock("lessons"):
        return refs.retry_lost_races(attempt)


def refuse_new_secrets(project: Project, slug: str, old: LessonState, added: Sequence[Event]) -> None:
    """Refuses events that bring a secret. A lesson that came here with one can still be counted and edited."""
    parts = [part for event in added for part in (*_text_parts(event), event.evidence)]
    stored = [*_text_parts(old.lesson.text), *old.lesson.evidence] if old.lesson else []
    refuse_secrets(project, {f"The lesson {slug}": _join_paragraphs(parts)}, [_join_paragraphs(stored)])


def _text_parts(text: Event | LessonText) -> tuple[str, ...]:
    return (text.title, text.intro, text.mistake, text.fix, text.more, *text.paths)


def _join_paragraphs(parts: Sequence[str]) -> str:
    """Puts a blank line between the parts, so that a mark in one allows no secret in the next."""
    return "\n\n".join(parts)


def put_many(project: Project, lessons: Sequence[Lesson], summary: str = "Store lessons") -> bool:
    """Stores sound lessons in one commit. One that is there takes the new text, and loses no hit."""
    wanted = {lesson.slug: lesson for lesson in lessons}
    return update(
        project, list(wanted), lambda slug, old: events.events_to_reach(old, wanted[slug], utc_time()), summary
    )
