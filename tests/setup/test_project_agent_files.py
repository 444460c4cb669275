"""The skills, rules, subagents and MCP servers that a project writes once."""

import json
import os
import shutil
import tomllib

import pytest

from gitext.errors import Refusal
from gitext.setup.agent_files import sync
from tests.setup.test_agents import EVERY_HOST, contents

SKILL = "---\nname: {}\ndescription: Ships it.\n---\nRun scripts/ship.\n"
REVIEWER = "---\nname: reviewer\ndescription: Reviews: all of it\n{}\n---\nYou review.\n"
SERVERS = {
    "db": {"command": "db-server", "args": ["--port", "5"], "env": {"DB_TOKEN": "${DB_TOKEN}", "MODE": "ro"}},
    "docs": {"type": "http", "url": "https://example.com/mcp", "headers": {"Authorization": "Bearer ${DOCS}"}},
}
SOURCES = {
    ".repo/skills/ship/SKILL.md": SKILL.format("ship"),
    ".repo/skills/ship/scripts/ship": "#!/bin/sh\necho shipped\n",
    ".repo/rules/web/api.md": '\ufeff---\r\npaths: ["src/**/*.{ts,tsx}"]\r\n---\r\nValidate input.\r\n',
    ".repo/rules/tone.md": "Write plainly.\n",
    ".repo/subagents/reviewer.md": REVIEWER.format("tools: Read, Grep, Bash(git diff:*), mcp__db__query"),
    ".repo/subagents/helper.md": "---\ndescription: Helps\nmodel: opus\ngemini: {max_turns: 5}\n---\nYou help.\n",
    ".mcp.json": json.dumps({"mcpServers": SERVERS}),
}


@pytest.fixture
def run(plain, project):
    """Syncs every host in this process, and returns the warnings."""
    plain.write({".repo/config.toml": EVERY_HOST})

    def sync_with(files):
        warnings = []
        project.listener.warn = warnings.append
        plain.write(files)
        sync.sync_agent_files(project)
        return "\n".join(warnings)

    return sync_with


def servers(**entries):
    return {".mcp.json": json.dumps({"mcpServers": entries})}


def test_each_host_gets_its_own_format_and_hears_what_it_lacks(plain, run):
    warnings = run(SOURCES)

    assert plain.read(".claude/skills/ship/SKILL.md") == plain.read(".agents/skills/ship/SKILL.md")
    assert 'paths: ["src/**/*.ts", "src/**/*.tsx"]\n---\n\nValidate' in plain.read(".claude/rules/web/api.md")
    assert "globs: src/**/*.ts,src/**/*.tsx\n" in plain.read(".cursor/rules/web/api.mdc")
    assert 'applyTo: "src/**/*.ts,src/**/*.tsx"' in plain.read(".github/instructions/web/api.instructions.md")
    assert "read `.repo/rules/web/api.md`.\n\nWrite plainly." in plain.read("AGENTS.md")
    assert "Bash(git diff:*)" in plain.read(".claude/agents/reviewer.md")
    assert 'tools: ["read_file", "grep_search", "mcp_db_query"]' in plain.read(".gemini/agents/reviewer.md")
    assert 'tools: ["read", "grep", "db/query"]' in plain.read(".github/agents/reviewer.agent.md")
    assert '"bash": "deny"' in plain.read(".opencode/agents/reviewer.md")
    assert "readonly: true" in plain.read(".cursor/agents/reviewer.md")
    assert "max_turns: 5\n---" in plain.read(".gemini/agents/helper.md")
    assert os.listdir(plain.path / ".codex/agents") == ["helper.toml"]
    assert tomllib.loads(plain.read(".codex/agents/helper.toml"))["developer_instructions"] == "You help."
    assert tomllib.loads(plain.read(".codex/config.toml"))["mcp_servers"] == {
        "db": {"command": "db-server", "args": ["--port", "5"], "env": {"MODE": "ro"}, "env_vars": ["DB_TOKEN"]},
        "docs": {"url": "https://example.com/mcp", "bearer_token_env_var": "DOCS"},
    }
    assert "Bearer {env:DOCS}" in plain.read("opencode.json")
    assert "Bearer ${env:DOCS}" in plain.read(".cursor/mcp.json")
    assert "Bearer ${DOCS}" in plain.read(".pi/mcp.json")
    for said in ("codex cannot limit", "go without: Bash(git diff:*)", "pi has no subagents", "get them: model"):
        assert said in warnings


def test_a_fresh_clone_sees_drift_and_removes_only_what_was_generated(plain, tmp_path):
    theirs = {
        ".codex/config.toml": '# Ours\r\nmodel = "m"\r\n\r\n[mcp_servers.db]\r\ncommand = "mine" # Keep\r\n',
        ".cursor/mcp.json": '{\n\t"mcpServers": {"mine": {"command": "x"}, "db": {"command": "y"}}\n}',
        ".claude/agents/reviewer.md": "Mine.\n",
        ".claude/skills/ship/SKILL.md": "Mine.\n",
    }
    plain.write(SOURCES | theirs | {".repo/config.toml": EVERY_HOST})
    (plain.path / ".repo/skills/ship/scripts/ship").chmod(0o755)
    (plain.path / ".repo/skills/ship/go").symlink_to("scripts/ship")
    plain.gitext("agents", "sync")
    plain.git("add", "-A")
    plain.git("commit", "-m", "chore: set up agents")
    clone = plain.clone(tmp_path / "clone")
    clone.gitext("agents", "sync", "--check")
    assert clone.run(clone.path / ".agents/skills/ship/go").stdout == "shipped\n"

    clone.git("rm", "-r", *SOURCES, ".repo/skills")
    assert ".agents/skills/ship" in clone.gitext("agents", "sync", "--check", check=False).stderr
    clone.gitext("agents", "sync")

    left = contents(clone)
    assert {name: left[name].decode() for name in theirs} == theirs
    assert not {".agents/skills/ship", ".cursor/rules", ".codex/agents", "opencode.json", ".pi/mcp.json"} & left.keys()
    assert os.listdir(clone.path / ".repo") == ["config.toml"]
    assert "mcpServers" not in clone.read(".gemini/settings.json")
    assert "Write plainly" not in clone.read("AGENTS.md")


def test_an_edited_copy_is_kept_and_counts_as_drift(plain, project, run):
    run(SOURCES)
    edits = {
        ".claude/agents/helper.md": plain.read(".claude/agents/helper.md").replace("You help", "You assist"),
        "opencode.json": plain.read("opencode.json").replace('"ro"', '"rw"'),
    }
    assert "the server db in opencode.json" in run(edits)
    with pytest.raises(Refusal) as refused:
        sync.require_current(project)
    assert refused.value.fields["edited"] == (".claude/agents/helper.md", "the server db in opencode.json")

    sync.remove_agent_files(project, dry_run=False)

    assert "You assist" in plain.read(".claude/agents/helper.md")
    assert list(json.loads(plain.read("opencode.json"))["mcp"]) == ["db"]
    assert plain.read(".repo/skills/ship/SKILL.md") == SKILL.format("ship")


def test_a_project_skill_replaces_a_stock_one_until_it_goes(plain, run):
    run({})
    stock = plain.read(".agents/skills/gitext-finish/SKILL.md")
    shutil.rmtree(plain.path / ".claude/skills")
    (plain.path / ".claude/skills").symlink_to("../.agents/skills")

    run({".repo/skills/gitext-finish/SKILL.md": stock})
    run({})
    run({".repo/skills/gitext-finish/SKILL.md": plain.read(".repo/skills/gitext-finish/SKILL.md") + "Ours.\n"})
    assert plain.read(".claude/skills/gitext-finish/SKILL.md") == stock + "Ours.\n"

    (plain.path / ".repo/skills/gitext-finish/SKILL.md").unlink()
    run({})
    assert plain.read(".claude/skills/gitext-finish/SKILL.md") == stock
    assert os.listdir(plain.path / ".repo/skills/gitext-finish") == []


def test_no_secret_is_copied_but_references_are(plain, run):
    secret = "hunter2"
    address = "https://example.com/mcp"
    hexadecimal = "0f3a" * 8
    leaky = [
        {"command": "x", "env": {"DB_PASS": secret, "OTHER_KEY": f"${{KEY:-{secret}}}"}},
        {
            "command": "x",
            "env": {"DSN": f"postgres://me:{secret}@db/x", "H": f'{{"Authorization": "Bearer {secret}"}}'},
        },
        {"command": "x", "args": ["--api-key", secret]},
        {"command": "x", "args": [f"--token={secret}"]},
        {"command": "x", "args": ["-e", f"PGPASSWORD={secret}"]},
        {"command": "x", "args": ["--header", f"X-Auth: {secret}"]},
        {"command": "x", "args": [f"postgres://me:{secret}@db/x"]},
        {"url": address, "headers": {"Authorization": f"Basic {secret}"}},
        {"url": f"{address}?user=${{ME}}&key={secret}"},
        {"url": f"https://{secret}@example.com"},
        {"url": f"{address}/{hexadecimal}"},
        {"url": address, "oauth": {"clientSecret": secret}},
    ]
    also_leaky = [
        {"command": "x", "args": ["-e", f"DB_PASSWORD_READER={secret}"]},
        {"command": "x", "args": ["--pwd", secret]},
        {"command": "x", "args": ["--user", f"me:{secret}"]},
        {"command": "x", "args": [f"me:{secret}@tcp(db:3306)/x"]},
    ]
    harmless = [
        {"command": "docker", "args": ["-e", "API_TOKEN", f"image@sha256:{hexadecimal * 2}", "--token", "${T}", "run"]},
        {"command": "npx", "args": ["-y", "@modelcontextprotocol/server-sequential-thinking", "pg://me:${PW}@db/x"]},
        {"command": "docker", "args": ["--user", "1000:1000", "--token-file", "token", "--max-tokens", "500"]},
        {"url": f"{address}?token=${{T}}&mode=ro", "headers": {"X-Api-Key": "${K}", "X-Team": "web"}},
    ]
    entries = {f"s{number}": entry for number, entry in enumerate(leaky + harmless + also_leaky)}

    warnings = run(servers(**entries))

    for path in plain.path.rglob("*"):
        assert path.name == ".mcp.json" or not path.is_file() or secret.encode() not in path.read_bytes(), path
    assert secret not in warnings
    copied = json.loads(plain.read(".gemini/settings.json"))["mcpServers"]
    assert copied.keys() == {"s0", "s1", "s11", "s12", "s13", "s14", "s15"}
    assert copied["s0"]["env"] == {"DB_PASS": "${DB_PASS}", "OTHER_KEY": "${OTHER_KEY}"}


def test_a_sync_that_was_killed_before_its_record_still_owns_its_servers(plain, run):
    run(servers(**SERVERS))
    (plain.path / ".repo/synced-servers.json").unlink()
    run({".git/gitext-hosts-begun": "opencode"})

    run(servers())

    assert not (plain.path / "opencode.json").exists()


def test_an_ignored_mcp_file_is_one_persons_own(plain, run):
    assert "yours alone" in run(servers(**SERVERS) | {".gitignore": ".mcp.json\n"})
    assert not (plain.path / "opencode.json").exists()


def test_no_ignored_or_denied_file_is_copied_even_through_a_link(plain, run):
    text = "---\nname: own\ndescription: hunter2\n---\nhunter2\n"
    private = {"notes/own.md": text, "vault/own/SKILL.md": text, ".repo/rules/own.local.md": text}
    private["notes/mcp.json"] = servers(own={"command": "hunter2"})[".mcp.json"]
    plain.commit({".gitignore": "notes/\n*.local.md\n", ".repo/config.toml": EVERY_HOST + '\ndeny = ["vault/**"]\n'})
    plain.write(private)
    links = {
        ".repo/rules/a.md": "notes/own.md",
        ".repo/subagents/a.md": "vault/own/SKILL.md",
        ".repo/skills/own": "vault/own",
        ".mcp.json": "notes/mcp.json",
    }
    for name, target in links.items():
        (plain.path / name).parent.mkdir(exist_ok=True)
        (plain.path / name).symlink_to(plain.path / target)

    warnings = run({})

    holders = {name for name, content in contents(plain).items() if b"hunter2" in (content or b"")}
    assert holders <= {*private, *links}
    assert not os.path.lexists(plain.path / ".claude/skills/own")
    assert all(name in warnings for name in (*links, "own.local.md"))


def test_a_rule_that_kept_its_cursor_ending_is_named(run):
    assert "passed over: .repo/rules/api.mdc" in run({".repo/rules/api.mdc": "Validate input.\n"})


def test_a_limit_is_only_lifted_on_request(plain, run):
    path = ".repo/subagents/reviewer.md"
    run({path: REVIEWER.format("disallowedTools: Write, Bash(rm *)")})
    assert 'tools: ["read", "grep", "glob", "web_fetch", "web_search"]' in plain.read(
        ".github/agents/reviewer.agent.md"
    )

    run({path: REVIEWER.format('permissionMode: plan\ncodex: {tools: "*"}')})
    assert tomllib.loads(plain.read(".codex/agents/reviewer.toml")).keys() == {
        "name",
        "description",
        "developer_instructions",
    }
    assert 'tools: ["read", "grep", "glob"]' in plain.read(".github/agents/reviewer.agent.md")
    assert "readonly: true" in plain.read(".cursor/agents/reviewer.md")


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        (".repo/skills/a/SKILL.md", "Text.\n", "description: TEXT"),
        (".repo/rules/a.md", "---\npaths: **/*.ts\n---\nText.\n", "line 2"),
        (".repo/rules/a.md", "---\npath: src\n---\nText.\n", "not `path`"),
        (".repo/subagents/a.md", REVIEWER.format("allowed-tools: Read"), "in place of `allowed-tools`"),
        (".repo/subagents/a.md", REVIEWER.format("tools:"), "must be a list"),
        (".repo/subagents/a.md", "---\nname: ../a\ndescription: A\n---\nText.\n", "lower-case"),
        (".repo/subagents/a.md", REVIEWER.format("codex: {a: {b: [~]}}"), "left empty"),
        (".mcp.json", '{"mcpServers": {},}', "line 1"),
        (".mcp.json", '{"mcpServers": {"a": {"command": "x", "args": "y"}}}', "args has the wrong type"),
        (".codex/config.toml", "mcp_servers = {}\n", "can be added to"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(plain, run, path, text, cause):
    before = contents(plain.write(SOURCES | {path: text}))
    with pytest.raises(Refusal) as refused:
        run({})
    assert path in refused.value.message
    assert cause in refused.value.message
    assert contents(plain) == before


def test_a_linked_source_cannot_publish_a_private_file(plain, run):
    plain.write(SOURCES | {".env": "PRIVATE=1\n"})
    (plain.path / ".repo/rules/a.md").symlink_to("../../.env")
    with pytest.raises(Refusal, match="symbolic link"):
        run({})
