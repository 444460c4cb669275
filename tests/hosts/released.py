"""Starts the released hosts with no account: an empty environment, a scratch HOME and a scripted model."""

import functools
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CODEX_CONFIG = """\
model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false
allow_login_shell = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
features.apps = false
# The scratch folders are in there, where a real project and a real home are not.
sandbox_workspace_write.exclude_slash_tmp = true
[projects."{project}"]
trust_level = "trusted"
[model_providers.mock]
name = "mock"
wire_api = "responses"
env_key = "MOCK_KEY"
request_max_retries = 0
stream_max_retries = 0
"""
GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}


def codex(tool, home, project):
    (home / ".codex").mkdir(exist_ok=True)
    (home / ".codex/config.toml").write_text(CODEX_CONFIG.format(project=project))
    model = ["-c", 'model_providers.mock.base_url="@MODEL@/v1"']
    command = [tool("codex"), "exec", *model, "-s", "workspace-write", "--dangerously-bypass-hook-trust", "go"]
    (home / "tmp").mkdir(exist_ok=True)
    return command, {"MOCK_KEY": "none", "TMPDIR": str(home / "tmp")}


def gemini(tool, home, _project):
    program = tool("gemini")
    (home / ".gemini").mkdir()
    (home / ".gemini/settings.json").write_text(json.dumps(GEMINI_SETTINGS))
    variables = {"GEMINI_API_KEY": "none", "GOOGLE_GEMINI_BASE_URL": "@MODEL@", "GEMINI_CLI_TRUST_WORKSPACE": "true"}
    return [program, "-m", "gemini-2.5-pro", "--approval-mode=yolo", "-p", "go"], variables


def opencode(tool, _home, _project):
    program = tool("opencode")
    if os.path.realpath(program) == os.path.realpath(shutil.which("opencode2") or ""):
        pytest.skip("opencode is V2")
    return [program, "run", "go"], opencode_variables()


def opencode2(_tool, _home, _project):
    program = shutil.which("opencode2") or pytest.skip("opencode2 is not installed")
    # Without --standalone it leaves a background service running.
    return [program, "run", "--standalone", "--auto", "go"], opencode_variables()


def opencode_variables():
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": "@MODEL@/v1", "apiKey": "none"},
        "models": {"m": {"tool_call": True}},
    }
    config = {"autoupdate": False, "share": "disabled", "model": "mock/m", "enabled_providers": ["mock"]}
    off = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
    variables = {f"OPENCODE_DISABLE_{name}": "1" for name in off} | {"npm_config_offline": "true"}
    variables["OPENCODE_CONFIG_CONTENT"] = json.dumps(config | {"provider": {"mock": provider}})
    return variables


def copilot(_tool, _home, _project):
    program = shutil.which("copilot") or pytest.skip("copilot is not installed")
    variables = {"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false", "COPILOT_MODEL": "m"}
    variables |= {"COPILOT_PROVIDER_BASE_URL": "@MODEL@/v1", "GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS": "true"}
    return [program, "--allow-all-tools", "-p", "go"], variables


def claude(_tool, _home, _project):
    program = shutil.which("claude") or pytest.skip("claude is not installed")
    off = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER")
    variables = dict.fromkeys(off, "1") | {"ANTHROPIC_BASE_URL": "@MODEL@", "ANTHROPIC_API_KEY": "none"}
    return [program, "-p", "go", "--allowedTools=Bash,Write,EnterWorktree,ExitWorktree"], variables


@functools.cache
def only_loopback():
    """What puts a command in a network namespace of its own, where the system allows one."""
    prefix = ["unshare", "-rn", "sh", "-c", 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"', "sh"]
    works = shutil.which("unshare") and subprocess.run([*prefix, "true"], capture_output=True).returncode == 0
    return prefix if works else []


class Released:
    """One host, which is one of the functions above, set up for a project."""

    def __init__(self, host, tool, home, project):
        self.name, self.home, self.project = host.__name__, home, project
        # A sandbox may hide the scratch HOME, with git's config in it.
        project.git("config", "user.name", "Tester")
        project.git("config", "user.email", "tester@example.com")
        self.command, self.variables = host(tool, home, project.path)

    def run(self, *steps, options=(), start=None):
        """Has the model take these steps, and returns the requests that it got."""
        env = {"HOME": str(self.home), "PATH": os.environ["PATH"], **self.variables}
        command = [*self.command, *map(str, options)]
        job = json.dumps({"host": self.name, "command": command, "env": env, "steps": steps})
        scripted = Path(__file__).with_name("scripted.py")
        result = json.loads((start or self.project).run(*only_loopback(), sys.executable, scripted, stdin=job).stdout)
        assert result["status"] == 0, result["output"]
        return result["requests"]
