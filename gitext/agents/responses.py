"""Answers the events of every host with one policy.

Tool calls are frequent and must be quick, so each other event imports what it needs.
"""

from __future__ import annotations

import os
from collections.abc import Sequence

from gitext import files
from gitext.agents import attendance, tool_gate
from gitext.agents.events import MAX_CONTEXT, Event, Response, ToolCall
from gitext.agents.places import Places
from gitext.agents.sessions import LAST_SENT_FILE, AgentSession, find_role
from gitext.agents.tool_rules import Role
from gitext.errors import Refusal
from gitext.project.project import Project

MAX_LESSONS = 5
_LONGEST_LESSON = 1700


def respond(project: Project, event: Event) -> Response:
    """Answers one event. `project` is the repository whose hook this is, wherever the agent has gone since."""
    session = AgentSession(project, event.host, event.session)
    if event.succeeded and event.call and event.call.line:
        from gitext.agents import command_triggers

        command_triggers.fire(project, session, event.call.line, event.call.folder)
    if event.kind == "after-command":
        return Response(context=_find_news(project, event, session))
    if event.kind in ("before-tool", "after-tool"):
        return _respond_to_tool(project, event, session, event.call) if event.call else Response()
    if event.kind == "permission":
        from gitext.agents import stops

        stops.wait_for_permission(project, event, session)
        return Response()
    if event.kind in ("interrupt", "end"):
        if not event.subagent:
            attendance.attend(project, event, session, "closed" if event.kind == "end" else "ended")
        return Response()
    if event.kind == "remove-worktree":
        from gitext.agents import host_worktrees

        host_worktrees.remove(project, event.worktree)
        return Response()
    here = _open_from_folder(project, event.folder)
    if here is None:
        project.listener.warn(f"{event.folder} is outside this repository.")
        return Response()
    if event.kind == "add-worktree":
        from gitext.agents import host_worktrees

        return Response(worktree=host_worktrees.add(here, event.worktree))
    # A subagent may carry its parent's session, whose inbox and obligations are not its own.
    if event.subagent:
        return Response()
    if event.kind == "start":
        from gitext.agents import briefing

        attendance.attend(project, event, session, None)
        return Response(context=briefing.brief_agent(here, event, session))
    from gitext.agents import turns

    if event.kind == "prompt":
        attendance.attend(project, event, session, "working")
        return Response(context=turns.open_turn(here, session))
    if event.kind == "answer":
        turns.note_answer(session, event.answer or "")
        return Response()
    from gitext.agents import stops

    return Response(continuation=stops.judge_stop(here, event, session))


def _open_from_folder(project: Project, folder: str) -> Project | None:
    """Returns the project as seen from the checkout that holds `folder`, or None outside the repository."""
    root = Places(project).top_level(folder)
    if root is None:
        return None
    if not os.path.lexists(os.path.join(root, ".git")):
        # `finish` has removed the worktree in which the agent stood.
        return project.from_home()
    return project if root == project.repo.root else Project(project.repo.at(root), project.listener)


def _respond_to_tool(project: Project, event: Event, session: AgentSession, call: ToolCall) -> Response:
    if event.kind == "before-tool" and (refusal := tool_gate.judge_reads(project, call.reads)):
        return Response(refusal=refusal)
    if call.reads and not call.paths:
        # Reads are the most frequent calls, so they wait for nothing else.
        return Response()
    verdict = _judge_call(project, call, None)
    # Finding the role takes the config, which a call that changes nothing need not wait for.
    changes = verdict.checkouts or verdict.changed_worktrees or verdict.disturbed_worktrees
    role = find_role(project, event) if changes else None
    if role:
        verdict = _judge_call(project, call, role)
    if refusal := verdict.refusal or _hold_worktrees(project, event, session, verdict, role):
        return Response(refusal=refusal) if event.kind == "before-tool" else Response()
    if verdict.checkouts:
        session.touch(verdict.checkouts)
    if not event.takes_context:
        return Response()

    news = "\n\n".join(filter(None, [*_take_hints(session, verdict.hints), _find_news(project, event, session)]))
    if verdict.changed_worktrees:
        from gitext.agents import shared_lines

        rivals = shared_lines.warn_once(project, session, verdict.written, call.replacements, MAX_CONTEXT - len(news))
        news = "\n\n".join(filter(None, [rivals, news]))
    most = max(min(MAX_LESSONS, (MAX_CONTEXT - len(news)) // _LONGEST_LESSON), 0)
    lessons = _describe_lessons(project, verdict.edited, f"{session.key}/{event.subagent}", most)
    return Response(context="\n\n".join(filter(None, [lessons, news])))


def _hold_worktrees(
    project: Project, event: Event, session: AgentSession, verdict: tool_gate.ToolVerdict, role: Role | None
) -> Refusal | None:
    """Notes that the session is working, and in which worktrees, unless one of them is another session's."""
    writer = attendance.attend(project, event, session, "working")
    # A reviewer commits in its implementer's worktree.
    if not writer or role == "reviewer":
        return None
    roots = verdict.changed_worktrees
    if refusal := attendance.judge_holds(project, event, writer, [*roots, *verdict.disturbed_worktrees]):
        return refusal
    attendance.take_holds(project, event, session, writer, roots)
    if roots and writer.worktree not in roots:
        attendance.attend(project, event, session, "working", roots[-1])
    return None


def _take_hints(session: AgentSession, kinds: Sequence[str]) -> list[str]:
    if not kinds:
        return []
    from gitext.agents import hints

    return [hints.TEXTS[kind] for kind in kinds if session.note_once(f"hint-{kind}")]


def _find_news(project: Project, event: Event, session: AgentSession) -> str:
    """Returns what a prompt would bring, where none can, and else the messages that were sent during the turn."""
    opens_turn = bool(event.turn) and event.turn != session.recall("turn")
    last_sent = files.read_line(project.state(LAST_SENT_FILE))
    if not opens_turn and (event.subagent or not last_sent or last_sent == session.recall("last-sent")):
        return ""
    from gitext.agents import turns

    here = _open_from_folder(project, event.folder) or project
    session.note("last-sent", last_sent)
    if not opens_turn:
        return turns.claim_new_mail(here, session)
    session.note("turn", event.turn)
    return turns.open_turn(here, session)


def _judge_call(project: Project, call: ToolCall, role: Role | None) -> tool_gate.ToolVerdict:
    if call.line is None:
        return tool_gate.judge_edit(project, call.paths, call.folder, role=role)
    return tool_gate.judge_command(project, call.line, call.folder, role=role)


def _describe_lessons(project: Project, paths: Sequence[str], reader: str, most: int) -> str:
    if not paths:
        return ""
    from gitext.plans.lessons import matches

    return "\n".join(
        f"The lesson {lesson.slug} concerns this edit: {lesson.title}\n  Mistake: {lesson.mistake}\n  Fix: {lesson.fix}"
        for lesson in matches.not_yet_shown(project, paths, reader, most)
    )
