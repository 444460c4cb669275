"""The released hosts load what `agents sync` makes of a project's skills, rules, subagents and MCP servers."""

import hashlib
import json
import os
import sys
from pathlib import Path

import pytest

from tests.hosts.released import Released, claude, codex, copilot, gemini, opencode

AUDITOR = """\
---
name: auditor
description: "Audits: the ledger"
tools: Read, Grep, Glob
codex: {tools: "*"}
---
You count every coin.
"""
TASK = {"description": "Audit", "prompt": "Audit it."}
DELEGATIONS = {
    codex: {"search": "spawn_agent"},
    gemini: {"tool": "invoke_agent", "input": {"agent_name": "auditor", "prompt": "Audit it."}},
    opencode: {"tool": "task", "input": TASK | {"subagent_type": "auditor"}},
    copilot: {"tool": "task", "input": TASK | {"agent_type": "auditor", "name": "audit", "mode": "sync"}},
    claude: {"tool": "Agent", "input": TASK | {"subagent_type": "auditor", "run_in_background": False}},
}
READING_TOOLS = {
    gemini: {"read_file", "grep_search", "glob", "complete_task"},
    opencode: {"read", "grep", "glob"},
    copilot: {"view", "grep", "glob"},
    claude: {"Read", "Grep", "Glob"},
}
LONG = pytest.mark.skipif(not os.environ.get("GITEXT_TEST_LONG"), reason="set GITEXT_TEST_LONG")


def approve_subagent(home, project):
    """Stores what Gemini CLI does when a person answers its question about a new subagent."""
    digest = hashlib.sha256(project.read(".gemini/agents/auditor.md").encode()).hexdigest()
    (home / ".gemini/acknowledgments").mkdir()
    (home / ".gemini/acknowledgments/agents.json").write_text(json.dumps({str(project.path): {"auditor": digest}}))


def list_tools(request):
    tools = json.loads(request)["tools"]
    return {tool.get("function", tool)["name"] for tool in tools[0].get("functionDeclarations", tools)}


@pytest.mark.parametrize(
    "host", [codex, *(pytest.param(host, marks=LONG) for host in (gemini, opencode, copilot, claude))]
)
def test_a_real_host_loads_the_projects_files(host, tool, home, plain):
    released = Released(host, tool, home, plain)
    released.variables |= {"LEDGER_TOKEN": "from-the-shell", "GITHUB_COPILOT_PROMPT_MODE_WORKSPACE_MCP": "true"}
    server = {
        "command": sys.executable,
        "args": [str(Path(__file__).with_name("mcp_server.py")), str(home / "served")],
        "env": {"LEDGER_TOKEN": "${LEDGER_TOKEN}"},
    }
    plain.write(
        {
            ".repo/config.toml": f'[agents]\nhosts = ["{"claude-code" if host is claude else host.__name__}"]\n',
            ".repo/skills/ship/SKILL.md": "---\nname: ship\ndescription: Ships the parcel.\n---\nShip it.\n",
            ".repo/rules/tone.md": "Write like a sailor.\n",
            ".repo/rules/api.md": "---\npaths: src/api/**\n---\nValidate input.\n",
            ".repo/subagents/auditor.md": AUDITOR,
            ".mcp.json": json.dumps({"mcpServers": {"ledger": server}}),
        }
    ).gitext("agents", "sync")

    if host is gemini:
        approve_subagent(home, plain)

    requests = released.run(DELEGATIONS[host])

    assert ("- ship: (file:" if host is codex else "Ships the parcel.") in requests[0]
    assert "Write like a sailor." in requests[0]
    assert "Validate input." not in requests[0]
    assert host is claude or "src/api/**" in requests[0]
    assert (home / "served").read_text() == "from-the-shell"
    # Codex lists its subagents only once the model has searched for the tool that starts them.
    assert "Audits: the ledger" in requests[1 if host is codex else 0]
    if host is not codex:
        assert "You count every coin." in requests[1]
        assert list_tools(requests[1]) == READING_TOOLS[host]
