import json
import shlex
from pathlib import Path

import pytest

from gitext.project import validation
from gitext.project.config.model import Config
from tests.plans import texts

CONFIG = "[checks.test]\nrun = 'true'\n"


def loads_pydantic(checkout, *command, stdin=None):
    """Says whether the command, or any hook that it runs, imports pydantic."""
    # The shims start Python with -I, which ignores the variable.
    for shim in Path(checkout.git("rev-parse", "--path-format=absolute", "--git-common-dir"), "gitext/shims").iterdir():
        shim.write_text(shim.read_text().replace(" -S -X utf8 ", " -S -X importtime -X utf8 "))
    report = checkout.run(*command, env={"PYTHONPROFILEIMPORTTIME": "1"}, stdin=stdin).stderr
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "gitext.project.project" in imported, command
    return "pydantic" in imported


def test_a_config_is_validated_once(repo):
    repo.configure(CONFIG)

    assert loads_pydantic(repo, "git-repo", "check")
    assert not loads_pydantic(repo, "git-repo", "check")


def test_commands_and_hooks_read_back_what_this_clone_wrote_without_pydantic(plain, tmp_path):
    repo = plain.adopt(CONFIG)
    repo.publish(tmp_path / "remote")
    plan = texts.save(repo, texts.fast())
    work = repo.worktree("work")
    work.write({"a.txt": "one"}).git("add", "a.txt")
    steps = [
        (work, f"git-repo plan approve {plan}"),
        (work, f"git-repo claim take {plan}"),
        (work, f"git-repo claim renew {plan}"),
        (work, f"git-repo worktree tie --plan {plan}"),
        (work, f"git-repo plan note {plan} begun"),
        (work, f"git-repo plan tick {plan} 1 2"),
        (work, "git commit -m 'feat: add a'"),
        (work, "git-repo check"),
        (work, "git-repo status"),
        (work, "git-repo worktree finish"),
        (repo, "git push"),
        (repo, "git-repo ci record --name build --status success"),
        (repo, "git-repo sync"),
        (repo, "git-repo plan list"),
        (repo, "git-repo status"),
    ]

    loading = [line for checkout, line in steps if loads_pydantic(checkout, *shlex.split(line))]

    assert loading == []


def test_the_pre_tool_hook_reads_a_known_config_without_pydantic(plain):
    repo = plain.adopt(CONFIG)
    call = {"tool_name": "Bash", "tool_input": {"command": "git reset --hard"}}
    payload = json.dumps({"hook_event_name": "PreToolUse", "cwd": str(repo.path), "session_id": "one", **call})

    assert not loads_pydantic(repo, "sh", ".git/gitext/shims/agent", "claude-code", "PreToolUse", stdin=payload)


@pytest.mark.parametrize("data", [{"max_parallel_checks": True}, {"checks": {"test": {"run": "x", "timeout": False}}}])
def test_a_boolean_is_no_number(data):
    with pytest.raises(validation.Invalid, match="should be a number, not true or false"):
        validation.validate(Config, data)
