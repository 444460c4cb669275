"""Lists what each agent host must register so that gitext hears of its events."""

from __future__ import annotations

import os

from gitext import files
from gitext.value import Value

_PLUGINS = os.path.join(os.path.dirname(os.path.dirname(__file__)), "hosts", "plugins")


class Hook(Value):
    event: str
    """The host's own name for it, which is also the shim's second argument."""
    matcher: str | None = None
    timeout: int = 10
    """In seconds. The host's file wants `timeout * Host.ticks_per_second`."""
    reports_commands: bool = False
    """Whether it fires the triggers on commands. The shim then gets a third argument."""


class Host(Value):
    """A host runs either commands that its project file lists, or a plug-in in its own process."""

    name: str
    hooks: tuple[Hook, ...] = ()
    after_command: Hook | None = None
    """What is registered as well, or in place of the same event, where a trigger waits for a command."""
    ticks_per_second: int = 1
    plugin: str | None = None
    """The path of the plug-in's source."""

    def list_hooks(self, *, reports_commands: bool) -> tuple[Hook, ...]:
        if not (reports_commands and self.after_command):
            return self.hooks
        hooks = {hook.event: hook for hook in self.hooks}
        usual = hooks.get(self.after_command.event, self.after_command)
        # It may wait for a trigger that prints.
        hooks[usual.event] = usual.replace(timeout=30, reports_commands=True)
        return tuple(hooks.values())

    def read_plugin(self, *, reports_commands: bool) -> str:
        assert self.plugin
        source = (files.read_bytes(self.plugin) or b"").decode()
        return source.replace("REPORTS_COMMANDS = false", "REPORTS_COMMANDS = true") if reports_commands else source


_ALL = (
    Host(
        name="claude-code",
        after_command=Hook(event="PostToolUse", matcher="Bash"),
        hooks=(
            Hook(event="SessionStart", timeout=30),
            Hook(event="UserPromptSubmit"),
            Hook(event="PreToolUse", matcher="Bash|Monitor|Write|Edit|MultiEdit|NotebookEdit|Read|Grep"),
            # Unlike PermissionRequest, this fires only once a prompt has gone unanswered for some seconds.
            Hook(event="Notification", matcher="permission_prompt|elicitation_dialog"),
            Hook(event="Stop", timeout=30),
            Hook(event="SessionEnd"),
            # These two replace the host's own: if the first prints no path, the host makes no worktree.
            Hook(event="WorktreeCreate", timeout=600),
            Hook(event="WorktreeRemove", timeout=120),
        ),
    ),
    Host(
        name="codex",
        after_command=Hook(event="PostToolUse", matcher="Bash"),
        hooks=(
            Hook(event="SessionStart", timeout=30),
            Hook(event="UserPromptSubmit"),
            Hook(event="PreToolUse", matcher="Bash|apply_patch"),
            Hook(event="PermissionRequest"),
            Hook(event="Stop", timeout=30),
            # Codex warns of a longer time for these two.
            Hook(event="Interrupt", timeout=3),
            Hook(event="SessionEnd", timeout=3),
        ),
    ),
    Host(
        name="gemini",
        after_command=Hook(event="AfterTool"),
        ticks_per_second=1000,
        hooks=(
            Hook(event="SessionStart", timeout=30),
            Hook(event="BeforeAgent"),
            Hook(
                event="BeforeTool",
                matcher="^(run_shell_command|write_file|replace|read_file|read_many_files|grep_search)$",
            ),
            Hook(event="AfterTool", matcher="^(run_shell_command|write_file|replace)$"),
            Hook(event="Notification"),
            Hook(event="AfterAgent", timeout=30),
            Hook(event="SessionEnd"),
        ),
    ),
    Host(
        name="cursor",
        after_command=Hook(event="postToolUse"),
        hooks=(
            Hook(event="sessionStart", timeout=30),
            Hook(event="preToolUse", matcher="^(Shell|Write|Delete|Read|Grep)$"),
            Hook(event="postToolUse", matcher="^(Shell|Write|Delete)$"),
            Hook(event="afterAgentResponse"),
            Hook(event="stop", timeout=30),
        ),
    ),
    Host(
        name="copilot",
        after_command=Hook(event="PostToolUse", matcher="Bash"),
        hooks=(
            Hook(event="SessionStart", timeout=30),
            Hook(event="UserPromptSubmit"),
            Hook(event="PreToolUse", matcher="Bash|Write|Edit|Read|Grep"),
            Hook(event="Stop", timeout=30),
        ),
    ),
    Host(name="opencode", plugin=os.path.join(_PLUGINS, "opencode.js")),
    Host(name="pi", plugin=os.path.join(_PLUGINS, "pi.js")),
)

HOSTS = {host.name: host for host in _ALL}
