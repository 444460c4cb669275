"""The one policy behind every host's hooks. Tool calls are frequent, so each other event imports its own needs."""

from __future__ import annotations

import os
from collections.abc import Sequence

from gitext.agents import briefing, events, tool_gate
from gitext.agents.briefing import role_of
from gitext.agents.events import Event, Response, ToolCall
from gitext.agents.places import Places
from gitext.agents.sessions import Session
from gitext.project.project import Project

MAX_LESSONS = 5
# Cursor drops the whole of a longer text, and with it the messages that the turn's end would then remove.
_MAX_CONTEXT = 10_000
_LONGEST_LESSON = 1700


def respond(project: Project, event: Event) -> Response:
    """`project` is the repository whose hook this is, wherever the agent has gone since."""
    session = Session(project, event.host, event.session)
    if event.kind in (events.BEFORE_TOOL, events.AFTER_TOOL):
        return _to_tool(project, event, session, event.call) if event.call else Response()
    if event.kind == events.REMOVE_WORKTREE:
        from gitext.agents import isolation

        isolation.remove(project, event.worktree)
        return Response()
    here = _seen_from(project, event.folder)
    if here is None:
        project.listener.warn(f"{event.folder} is outside this repository.")
        return Response()
    if event.kind == events.ADD_WORKTREE:
        from gitext.agents import isolation

        return Response(worktree=isolation.add(here, event.worktree))
    # A subagent may carry its parent's session, whose inbox and obligations are not its own.
    if event.subagent:
        return Response()
    if event.kind == events.START:
        return Response(context=briefing.at_start(here, event, session))
    from gitext.agents import turns

    if event.kind == events.PROMPT:
        return Response(context=turns.mail(here, session))
    if event.kind == events.ANSWER:
        turns.note_answer(session, event.answer or "")
        return Response()
    return Response(continuation=turns.at_stop(here, event, session))


def _seen_from(project: Project, folder: str) -> Project | None:
    root = Places(project).top_level(folder)
    if root is None:
        return None
    if not os.path.lexists(os.path.join(root, ".git")):
        # `finish` has removed the worktree in which the agent stood.
        return project.from_home()
    return project if root == project.repo.root else Project(project.repo.at(root), project.listener)


def _to_tool(project: Project, event: Event, session: Session, call: ToolCall) -> Response:
    verdict = _judged(project, call, None)
    # Finding the role takes the config, which a call that changes nothing need not wait for.
    if verdict.checkouts and (role := role_of(project, event)):
        verdict = _judged(project, call, role)
    if verdict.refusal:
        return Response(refusal=verdict.refusal) if event.kind == events.BEFORE_TOOL else Response()
    if verdict.checkouts:
        session.touch(verdict.checkouts)
    if not event.takes_context:
        return Response()
    mail = ""
    if event.turn and event.turn != session.recall("turn"):
        from gitext.agents import turns

        session.note("turn", event.turn)
        mail = turns.mail(_seen_from(project, event.folder) or project, session)
    most = min(MAX_LESSONS, (_MAX_CONTEXT - len(mail)) // _LONGEST_LESSON)
    lessons = _lessons(project, verdict.edited, f"{session.key}/{event.subagent}", most)
    return Response(context="\n\n".join(filter(None, [lessons, mail])))


def _judged(project: Project, call: ToolCall, role: str | None) -> tool_gate.Verdict:
    if call.line is None:
        return tool_gate.judge_edit(project, call.paths, call.folder, role=role)
    return tool_gate.judge_command(project, call.line, call.folder, role=role)


def _lessons(project: Project, paths: Sequence[str], reader: str, most: int) -> str:
    if not paths:
        return ""
    from gitext.plans.lessons import matches

    return "\n".join(
        f"The lesson {lesson.slug} concerns this edit: {lesson.title}\n  Mistake: {lesson.mistake}\n  Fix: {lesson.fix}"
        for lesson in matches.not_yet_shown(project, paths, reader, most)
    )
