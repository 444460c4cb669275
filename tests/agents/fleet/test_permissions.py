import tomllib

import pytest

from gitext.agents.fleet import permissions
from gitext.errors import GitextError


@pytest.fixture(autouse=True)
def no_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("CODEX_HOME", "COPILOT_HOME", "COPILOT_ALLOW_ALL", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize(
    ("host", "name", "idle", "granting"),
    [
        ("codex", ".codex/config.toml", 'sandbox_mode = "workspace-write"', 'sandbox_mode = "danger-full-access"'),
        ("codex", "a [b]/.codex/config.toml", "", 'default_permissions = "mine"'),
        ("codex", ".codex/rules/a.rules", 'prefix_rule(pattern=["ls"])', 'prefix_rule(pattern=["git"])'),
        ("copilot", ".copilot/permissions-config.json", "{}", '{"locations": {"/a": {"tool_approvals": []}}}'),
        ("gemini", ".gemini/settings.json", '{"hooks": {}}', '{"tools": {"allowed": ["write_file"]}}'),
        ("gemini", ".gemini/policies/gitext.toml", "", permissions.GEMINI_POLICY),
    ],
)
def test_a_host_is_refused_until_a_setting_might_let_it_commit(tmp_path, host, name, idle, granting):
    path, checkout = tmp_path / name, str(tmp_path / "a [b]")
    path.parent.mkdir(parents=True)
    path.write_text(idle)

    with pytest.raises(GitextError, match="No plan was taken") as refused:
        permissions.refuse_unpermitted(host, checkout)
    path.write_text(granting)
    permissions.refuse_unpermitted(host, checkout)

    assert tomllib.loads(refused.value.fields["setting"])


def test_the_hint_keeps_to_the_plans_that_were_named(tmp_path):
    with pytest.raises(GitextError) as refused:
        permissions.refuse_unpermitted("copilot", str(tmp_path), ["3", "--local"])

    assert "git repo work 3 --local -- sh -c 'copilot " in refused.value.remediation
