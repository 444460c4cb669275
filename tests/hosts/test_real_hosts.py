"""The released hosts, with no account: an empty environment, a scratch HOME and a scripted model."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gitext.checks import inbox
from tests.hosts.stories import LESSON, Site

CODEX_CONFIG = """\
model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
features.apps = false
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
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text(CODEX_CONFIG.format(project=project))
    model = ["-c", 'model_providers.mock.base_url="@MODEL@/v1"']
    command = [tool("codex"), "exec", *model, "-s", "danger-full-access", "--dangerously-bypass-hook-trust", "go"]
    return command, {"MOCK_KEY": "none"}


def gemini(_tool, home, _project):
    program = shutil.which("gemini") or pytest.skip("gemini is not installed")
    (home / ".gemini").mkdir()
    (home / ".gemini/settings.json").write_text(json.dumps(GEMINI_SETTINGS))
    variables = {"GEMINI_API_KEY": "none", "GOOGLE_GEMINI_BASE_URL": "@MODEL@", "GEMINI_CLI_TRUST_WORKSPACE": "true"}
    return [program, "-m", "gemini-2.5-pro", "--approval-mode", "yolo", "-p", "go"], variables


def opencode(_tool, _home, _project):
    program = shutil.which("opencode") or pytest.skip("opencode is not installed")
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


def only_loopback():
    """What puts a command in a network namespace of its own, where the system allows one."""
    prefix = ["unshare", "-rn", "sh", "-c", 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"', "sh"]
    works = shutil.which("unshare") and subprocess.run([*prefix, "true"], capture_output=True).returncode == 0
    return prefix if works else []


@pytest.mark.parametrize("host", [codex, gemini, opencode, opencode2])
def test_a_real_host_is_denied_taught_and_continued_once(host, tool, home, plain, project):
    command, variables = host(tool, home, plain.path)
    name = host.__name__.removesuffix("2")
    site = Site(plain.adopt(f'[agents]\nhosts = ["{name}"]\n'))

    def run(*steps):
        env = {"HOME": str(home), "PATH": os.environ["PATH"], **variables}
        job = json.dumps({"host": host.__name__, "command": command, "env": env, "steps": steps})
        ran = plain.run(*only_loopback(), sys.executable, Path(__file__).with_name("scripted.py"), stdin=job)
        result = json.loads(ran.stdout)
        assert result["status"] == 0, result["output"]
        return result["requests"]

    # The control: without the hooks, the same call destroys the work and nothing continues the agent.
    assert len(run({"shell": "git checkout -- README.md"})) == 2
    assert plain.read("README.md") == "A project.\n"

    plain.write({"README.md": "Someone's unsaved work.\n"}).gitext("agents", "sync")
    inbox.post(project, inbox.Message(owner=name, summary="The deploy failed."))
    requests = run(
        {"shell": "git checkout -- README.md"},
        {"write": "denied.txt"},
        {"write": ".worktrees/work/src/price.py"},
        {"shell": "cd .worktrees/work && git add src && git commit -qm 'feat: add prices'"},
    )

    assert plain.read("README.md") == "Someone's unsaved work.\n"
    assert not (plain.path / "denied.txt").exists()
    assert site.work.read("src/price.py", "HEAD") == "hi\n"
    assert "Map of the repository" in requests[0]
    assert "The deploy failed." in requests[0]
    assert "denied.txt was left alone" in requests[2]
    assert [it.count(LESSON + "\\n  Mistake") for it in requests[:5]] == [0, 0, 0, 1, 1]
    assert site.log == ""
    # V1's `opencode run` exits before a continuation can reach the model.
    if host is not opencode:
        assert len(requests) == 6
        assert inbox.waiting(project, None) == []
        assert requests[5].count("worktree finish") == requests[4].count("worktree finish") + 1
