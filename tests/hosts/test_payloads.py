"""Each host's documented payloads, sent through the installed shim."""

import json
import os

import pytest

from gitext.agents.turns import ends_with_question
from gitext.checks import inbox
from gitext.hosts.payload import MAX_BYTES, make_patch_call
from tests.hosts.stories import LESSON, Site
from tests.scratch import Checkout


def shell(line):
    return {"tool_name": "Bash", "tool_input": {"command": line}}


def write(path):
    return {"tool_name": "Write", "tool_input": {"file_path": str(path), "content": "hi"}}


def context_of(reply, event):
    text = reply["hookSpecificOutput"]["additionalContext"]
    assert reply == {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}
    return text


def denial_of(reply):
    reason = reply["hookSpecificOutput"]["permissionDecisionReason"]
    denial = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason}
    assert reply == {"hookSpecificOutput": denial}
    return reason


def test_a_claude_code_session_from_start_to_stop(site, tmp_path):
    def send(event, **payload):
        return site.send("claude-code", event, **payload)

    assert "README.md" in context_of(send("SessionStart", source="startup"), "SessionStart")
    assert send("PreToolUse", **shell("ls -la")) is None
    assert "worktree add" in denial_of(send("PreToolUse", **shell("git reset --hard")))
    assert denial_of(send("PreToolUse", cwd=str(tmp_path), **write(site.repo.path / "new.txt")))
    assert send("Stop", last_assistant_message="Done.") is None

    edit = write(site.work.path / "src/price.py")
    assert LESSON in context_of(send("PreToolUse", **edit), "PreToolUse")
    assert send("PreToolUse", **edit) is None
    assert send("PreToolUse", agent_id="child", **edit) is not None
    site.work.commit({"src/price.py": "hi\n"})

    stop = send("Stop", stop_hook_active=False, last_assistant_message="Done.", background_tasks=[])
    assert stop == {"decision": "block", "reason": stop["reason"]}
    assert "worktree finish" in stop["reason"]
    for excuse in (
        {"stop_hook_active": True},
        {"last_assistant_message": "Shall I land it?"},
        {"agent_id": "child"},
        {"background_tasks": [{"id": "build"}]},
        {"session_id": "another"},
    ):
        assert send("Stop", **excuse) is None, excuse
    assert site.log == ""


def test_claude_code_is_still_guarded_after_it_has_left_the_repository(site, tmp_path):
    payload = json.dumps({"cwd": str(tmp_path), **write(site.repo.path / "new.txt")})
    began = {"CLAUDE_PROJECT_DIR": str(site.repo.path)}

    outcome = Checkout(tmp_path).run("sh", site.shim, "claude-code", "PreToolUse", stdin=payload, env=began)

    assert denial_of(json.loads(outcome.stdout))


def test_commits_that_no_tool_call_showed_count_in_the_worktree_where_the_agent_stands(site):
    site.send("codex", "SessionStart", cwd=str(site.work.path))
    site.work.commit({"generated.txt": "hi"})

    assert site.send("codex", "Stop", cwd=str(site.work.path))["decision"] == "block"


def test_an_agent_whose_worktree_has_landed_under_it_still_gets_its_messages(site, project):
    site.repo.git("restore", "README.md")
    site.work.commit({"a.txt": "hi"}).finish()
    inbox.post(project, inbox.Message(owner="claude-code", summary="The deploy failed."))

    assert site.send("claude-code", "UserPromptSubmit", cwd=str(site.work.path))
    assert site.send("claude-code", "Stop", cwd=str(site.work.path)) is None
    assert inbox.waiting(project, None) == []


def test_a_message_comes_with_each_turn_until_one_completes(site, project):
    inbox.post(project, inbox.Message(owner="codex", summary="The deploy failed."))

    assert site.send("codex", "UserPromptSubmit", agent_id="child") is None
    for _turn in ("aborted", "completed"):
        assert "The deploy failed." in context_of(site.send("codex", "UserPromptSubmit"), "UserPromptSubmit")
    site.send("codex", "Stop", last_assistant_message="Shall I look into it?")

    assert site.send("codex", "UserPromptSubmit") is None
    assert inbox.waiting(project, None) == []


def test_gemini_gets_its_own_denial_and_its_lessons_after_the_call(site):
    def call(event, tool, **given):
        return site.send("gemini", event, tool_name=tool, tool_input=given)

    denial = call("BeforeTool", "run_shell_command", command="git reset --hard")
    assert denial == {"decision": "deny", "reason": denial["reason"]}
    allowed = call("BeforeTool", "run_shell_command", command="git reset --hard", dir_path=".worktrees/work")
    assert "decision" not in (allowed or {})
    assert call("BeforeTool", "replace", file_path=".worktrees/work/src/a.py") is None
    assert LESSON in context_of(call("AfterTool", "replace", file_path=".worktrees/work/src/a.py"), "AfterTool")


def test_a_cursor_session_through_its_own_hooks_and_through_claude_codes(site, project):
    def send(event, host="cursor", **payload):
        common = {"conversation_id": "c", "generation_id": "g", "cursor_version": "2.4"}
        return site.send(host, event, workspace_roots=[str(site.repo.path)], **common, **payload)

    reset = {"tool_name": "Shell", "tool_input": {"command": "git reset --hard", "working_directory": ""}}
    edit = write(site.work.path / "src/price.py")
    inbox.post(project, inbox.Message(owner="cursor", summary="The deploy failed."))

    assert list(send("sessionStart")) == ["additional_context"]
    denial = send("preToolUse", **reset)
    assert denial == {"permission": "deny"} | dict.fromkeys(["user_message", "agent_message"], denial["user_message"])
    assert send("preToolUse", **edit) is None
    told = send("postToolUse", **edit)["additional_context"]
    assert LESSON in told and "The deploy failed." in told
    assert send("postToolUse", **edit) is None
    site.work.commit({"src/price.py": "hi\n"})

    assert send("stop", status="aborted", loop_count=0) is None
    assert len(inbox.waiting(project, None)) == 1
    send("afterAgentResponse", text="Shall I land it?")
    assert send("stop", status="completed", loop_count=0) is None
    send("afterAgentResponse", text="Done.")
    assert list(send("stop", status="completed", loop_count=0)) == ["followup_message"]
    assert send("stop", status="completed", loop_count=1) is None

    assert denial_of(send("PreToolUse", "claude-code", **reset))
    assert send("Stop", "claude-code", status="completed", loop_count=0)["decision"] == "block"
    assert send("Stop", "claude-code", status="completed", loop_count=1) is None
    site.repo.configure('[agents]\nhosts = ["cursor"]\n').gitext("agents", "sync")
    assert send("Stop", "claude-code", status="completed", loop_count=0) is None
    assert site.log == ""


def test_cursor_is_judged_in_the_relative_folder_that_it_names_twice(site):
    def reset_in(folder):
        given = {"command": "git reset --hard", "cwd": folder}
        return site.send("cursor", "preToolUse", cwd=folder, tool_name="Shell", tool_input=given)

    assert reset_in("")["permission"] == "deny"
    assert reset_in(".worktrees/work") is None
    assert reset_in(".worktrees/work/../..")["permission"] == "deny"
    site.repo.write({"docs/a.md": "hi"})
    given = {"command": "touch ../.worktrees/work/a.txt", "cwd": "docs"}
    assert site.send("cursor", "preToolUse", cwd="docs", tool_name="Shell", tool_input=given) is None


def test_claude_codes_hooks_guard_a_project_in_cursor_although_another_root_has_cursors_own(site, tmp_path):
    other = tmp_path / "other"
    (other / ".cursor").mkdir(parents=True)
    (other / ".cursor/hooks.json").write_text('"gitext/shims/agent"')
    workspace = {"cursor_version": "2.4", "workspace_roots": [str(other), str(site.repo.path)]}

    assert denial_of(site.send("claude-code", "PreToolUse", **workspace, **write(site.repo.path / "new.txt")))


def test_cursor_gets_its_inbox_each_turn_and_lessons_wait_until_they_fit_beside_it(site, project):
    def send(event, **payload):
        return site.send("cursor", event, conversation_id="c", generation_id="c", **payload)

    long = ["--mistake", "Floats lost cents. " * 14, "--fix", "Use Decimal for sums. " * 16]
    site.repo.gitext("lessons", "add", "sums", "--title", "Sum with care", "--paths", "src/**", *long)
    edit = write(site.work.path / "src/price.py")
    for number in range(inbox.MOST_CLAIMED):
        inbox.post(project, inbox.Message(owner="cursor", summary=f"{number}" * 400, output="x" * 2000, log="l" * 400))

    told = send("postToolUse", **edit)["additional_context"]
    assert len(told) <= 10_000 and "3" * 400 in told
    assert "Sum with care" in send("postToolUse", **edit)["additional_context"]

    send("stop", status="completed", loop_count=1)
    inbox.post(project, inbox.Message(owner="cursor", summary="The deploy failed."))
    assert "The deploy failed." in send("postToolUse", **edit)["additional_context"]


def test_claude_codes_worktrees_are_gitexts_and_their_removal_loses_nothing(plain):
    site = Site(plain.adopt('[worktree]\nsetup = "echo setting up"\n'))
    path = site.repo.path / ".worktrees/fix-login"

    def create(name):
        return site.raw("claude-code", "WorktreeCreate", json.dumps({"name": name, "cwd": str(site.repo.path)}))

    def remove(path):
        payload = json.dumps({"worktree_path": str(path)})
        return plain.run("sh", site.shim, "claude-code", "WorktreeRemove", stdin=payload, check=False)

    assert create("fix/login").stdout == create("fix/login").stdout == f"{path}\n"
    refused = create("..")
    assert refused.stdout == "" and "cannot name a worktree" in refused.stderr

    work = Checkout(path)
    landed = work.commit({"login.txt": "fixed"}).finish().result
    assert (landed["removed"], work.tip()) == (False, plain.tip())
    assert "agent host" in landed["kept_because"]
    work.commit({"login.txt": "merged by hand"})
    plain.unguarded("merge", "-q", "--ff-only", "wt/fix-login")
    assert "agent host" in plain.json("worktree", "prune").result["kept"]["fix-login"]

    work.write({"draft.txt": "unsaved"})
    refused = remove(path)
    assert refused.status == 1 and "uncommitted changes in draft.txt" in refused.stderr
    assert remove(plain.write({"elsewhere/work/a": ""}).path / "elsewhere/work").status == 1
    assert work.read("draft.txt") == "unsaved" and site.work.path.exists()

    work.commit({"draft.txt": "saved"})
    assert [remove(path).status, remove(path).status] == [0, 0]
    assert not path.exists()
    assert plain.read("draft.txt", "wt/fix-login") == "saved"


def test_a_reviewer_does_not_write_and_its_implementer_does_not_commit(site):
    edit, commit = write(site.work.path / "a.txt"), shell("git -C .worktrees/work commit -m 'feat: a'")
    assert site.send("claude-code", "PreToolUse", **edit) is None

    site.repo.configure("[agents]\nreview = true\n")

    assert "reviewer" in denial_of(site.send("claude-code", "PreToolUse", **edit))
    assert site.send("claude-code", "PreToolUse", **commit) is None
    assert site.send("claude-code", "PreToolUse", agent_id="child", **edit) is None
    assert "implementer" in denial_of(site.send("claude-code", "PreToolUse", agent_id="child", **commit))
    paths = {"paths": [".worktrees/work/a.txt"]}
    assert site.send("other", "before-tool", **paths) is None
    assert "reviewer" in site.send("other", "before-tool", env={"GITEXT_ROLE": "Reviewer"}, **paths)["deny"]


def test_bad_input_is_allowed_and_logged_without_its_content(site, tmp_path):
    cases = [
        ("codex", "PreToolUse", "", "not JSON"),
        ("gemini", "BeforeTool", '{"user_email": "private', "not JSON"),
        ("cursor", "preToolUse", '["private"]', "not a JSON object"),
        ("codex", "PreToolUse", "[" * 100_000, "not JSON"),
        ("codex", "PreToolUse", json.dumps(shell(["private"])), "no text in command"),
        ("codex", "PreToolUse", " " * (MAX_BYTES + 100_000), "limit of 16 MB"),
        ("codex", "PreCompact", "{}", "not know this event"),
        ("emacs", "Stop", "{}", "not know this host"),
        ("codex", "SessionStart", json.dumps({"cwd": str(tmp_path)}), "outside this repository"),
        ("claude-code", "PreToolUse", json.dumps(write("a\0b")), "null"),
    ]
    for host, event, payload, cause in cases:
        before = site.log
        outcome = site.raw(host, event, payload)
        assert (outcome.stdout, outcome.stderr) == ("", "")
        assert cause in site.log.removeprefix(before)
    assert "private" not in site.log


def test_a_start_forgets_sessions_that_ended_long_ago(site):
    site.send("codex", "PreToolUse", session_id="../../old", **shell("touch .worktrees/work/src/a.py"))
    state = site.repo.path / ".git/gitext"
    remembered = [*state.glob("agent-sessions/*"), *state.glob("lessons-shown/*")]
    for path in remembered:
        os.utime(path, (0, 0))

    site.send("codex", "SessionStart")

    assert [path.exists() for path in remembered] == [False, False]


def test_a_patch_names_every_file_that_it_writes_and_none_that_it_only_quotes():
    patch = (
        "*** Begin Patch\r\n  *** Add File: new file\r\n+*** Add File: quoted\n*** Update File: old\n"
        "*** Move to: moved\n@@\n *** Delete File: context\n*** Delete File: gone\n*** End Patch"
    )
    assert make_patch_call(patch, "/").paths == ("new file", "old", "moved", "gone")


@pytest.mark.parametrize(
    ("message", "asks"),
    [
        ("Done.\n\n**Shall I land it?**", True),
        ("Should I land it? Tell me when.", True),
        ("Which one?\n\n1. Land it\n\n2. Wait", True),
        ("合并吗？", True),
        ("Why did it fail? A typo.\n\nIt is fixed.", False),
        ("See https://example.com/?page=2 and `a ? b : c`.", False),
        ("Done:\n```\n?? new.txt\n\nok?\n```", False),
        ("", False),
    ],
)
def test_a_question_is_told_from_a_report(message, asks):
    assert ends_with_question(message) == asks
