"""A lesson's stored form: lines that are only ever added, and mean the same in any order. All of this is pure."""

from __future__ import annotations

import json

from gitext.plans.lessons import model
from gitext.plans.lessons.model import Lesson, LessonText
from gitext.value import Value, as_data

TEXT, HIT, REMOVAL = "text", "hit", "removal"


class Event(Value):
    """One line of a lesson's file. Its kind is TEXT, HIT or REMOVAL; a newer gitext may write others."""

    version: int = 1
    kind: str = ""
    generation: int = 1
    """Goes up when a removed lesson is added again. A removal ends its generation, late hits and edits included."""
    time: str = ""
    actor: str = ""
    evidence: str = ""
    revision: int = 0
    unnamed_hits: int = 0
    """Hits that have no evidence: the first occasion, or those that an imported file only counted."""
    title: str = ""
    paths: tuple[str, ...] = ()
    mistake: str = ""
    fix: str = ""
    intro: str = ""
    more: str = ""


class LessonState(Value):
    """What a lesson's events add up to."""

    lesson: Lesson | None
    generation: int
    """The one that a new event belongs to."""
    revision: int


def to_line(event: Event) -> bytes:
    fields = {name: value for name, value in as_data(event).items() if value}
    return json.dumps(fields, separators=(",", ":")).encode() + b"\n"


def _parse_line(content: bytes) -> Event | None:
    """Returns the line's event if it is sound. Pydantic is not used, as a commit may be the first to read a lesson."""
    try:
        fields = {name: value for name, value in json.loads(content).items() if name in Event.FIELDS}
    except (ValueError, AttributeError, RecursionError):
        return None
    if isinstance(fields.get("paths"), list):
        fields["paths"] = tuple(fields["paths"])
    if any(type(value) is not type(getattr(Event, name)) for name, value in fields.items()):
        return None
    event = Event(**fields)
    is_sound = (
        event.version == 1
        and event.generation >= 1
        and 0 <= event.unnamed_hits <= model.MAX_HITS
        and all(isinstance(path, str) for path in event.paths)
        and not model.path_faults(event.paths)
    )
    return event if is_sound else None


def state_of(slug: str, content: bytes) -> LessonState:
    """Adds up the events in a lesson's file."""
    events = [event for event in map(_parse_line, content.splitlines()) if event]
    removed = max((event.generation for event in events if event.kind == REMOVAL), default=0)
    generation = max([removed + 1, *(event.generation for event in events if event.kind == TEXT)])
    current = sorted(
        (event for event in events if event.generation == generation), key=lambda event: (event.time, to_line(event))
    )
    texts = [event for event in current if event.kind == TEXT]
    if not texts:
        return LessonState(lesson=None, generation=generation, revision=0)
    latest = max(reversed(texts), key=lambda event: event.revision)
    hits: dict[str, Event] = {}
    for event in current:
        if event.kind == HIT and event.evidence:
            hits.setdefault(model.evidence_key(event.evidence), event)
    lesson = Lesson(
        slug=slug,
        text=LessonText(**{name: getattr(latest, name) for name in LessonText.FIELDS}),
        hits=max(event.unnamed_hits for event in texts) + len(hits),
        evidence=tuple(event.evidence for event in hits.values()),
        last_hit=max(event.time for event in (texts[0], *hits.values()))[:10],
    )
    return LessonState(lesson=lesson, generation=generation, revision=latest.revision)


def events_to_reach(state: LessonState, wanted: Lesson, now: str) -> list[Event]:
    """Returns the events that give a lesson this text and evidence, and at least this many hits."""
    old = state.lesson
    known = {model.evidence_key(entry) for entry in old.evidence} if old else set()
    fresh = {key: entry for entry in wanted.evidence if (key := model.evidence_key(entry)) not in known}
    when = wanted.last_hit or now
    found = [Event(kind=HIT, generation=state.generation, time=when, evidence=entry) for entry in fresh.values()]
    unnamed_hits = max(wanted.hits - len(known) - len(fresh), 0)
    if old is None or old.text != wanted.text or unnamed_hits > old.hits - len(known):
        text = Event(kind=TEXT, generation=state.generation, time=when, **vars(wanted.text))
        found.insert(0, text.replace(revision=state.revision + 1, unnamed_hits=unnamed_hits))
    return found
