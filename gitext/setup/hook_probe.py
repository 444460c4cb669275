"""Has git run gitext's hooks, and no one else's, to see that each reaches Python."""

from __future__ import annotations

import os
import tempfile

from gitext import files
from gitext.git import hooks
from gitext.project.project import Project
from gitext.setup.stamp import SERVER_EVENT, Installation


def probe_hook(project: Project, installed: Installation, event: str) -> str | None:
    """Has git run the hook, and returns why it did not fire exactly once, or None if it did."""
    repo = project.repo
    names = [key.removesuffix(".event") for key in repo.settings if key.startswith("hook.") and key.endswith(".event")]
    silenced = {f"{name}.enabled": "false" for name in names if not name.startswith("hook.gitext-")}
    if installed.method == "config":
        silenced["core.hooksPath"] = os.devnull
    elif event == SERVER_EVENT:
        # A server may name its usual folder by a relative path, which would count from the empty work tree.
        silenced["core.hooksPath"] = os.path.join(repo.common_dir, "hooks")

    with tempfile.TemporaryDirectory(prefix="gitext-probe-") as empty:
        # pre-commit and prek go on to their own hooks after ours, but in an empty work tree they find none.
        view = repo.view(repo.git_dir, empty)
        arguments = [os.devnull] * {"pre-commit": 0, "pre-push": 2}.get(event, 1)
        ran = hooks.run_hook(view, event, arguments, settings=silenced, env={"GITEXT_PROBE": empty})
        times = (files.read_bytes(os.path.join(empty, event)) or b"").count(b"\n")

    if times == 1:
        return None
    if times > 1:
        return f"it runs {times} times"
    if not repo.is_enabled(f"hook.gitext-{event}.enabled", default=True):
        return f"git's config sets hook.gitext-{event}.enabled to false"
    return next((line for line in ran.stderr.splitlines() if line.strip()), "git ran something else")
