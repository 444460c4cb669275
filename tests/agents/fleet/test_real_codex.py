"""The released Codex as a worker, in its sandbox, with a scripted model."""

import json
import os
import re
import sys
from pathlib import Path

from tests.hosts import released, scripted

DOCS = Path(__file__).parents[3] / "docs/work.md"
# Codex takes its model's address only from its config or its command line.
SET_MODEL = 'echo "base_url = \\"$1/v1\\"" >> "$HOME/.codex/config.toml" && exec git-repo work --agent codex --json'


def test_codex_takes_two_plans_to_main(plain, tool, home):
    _command, variables = released.codex(tool, home, plain.path)
    documented = re.search(r"### Codex.*?```toml\n(.*?)```", DOCS.read_text(), re.DOTALL)[1]
    refused = plain.json("work", "--agent", "codex", env={"HOME": str(home)}, check=False).error
    assert refused["fields"]["setting"] == documented.strip()
    repo = plain.adopt(f'{documented}\n[checks.written]\nrun = "test -s first.txt"\n')
    # The sandbox has a /dev of its own, which hides a scratch HOME in /dev/shm.
    repo.git("config", "user.name", "Tester")
    repo.git("config", "user.email", "tester@example.com")
    repo.gitext("plan", "add", "Write the first file", "--approve")
    repo.gitext("plan", "add", "Copy it to a second", "--after", "1", "--approve")
    steps = [
        {"write": "first.txt"},
        {"shell": "git add . && git commit -qm 'feat: write the first file'"},
        None,
        {"shell": "cp first.txt second.txt && git add . && git commit -qm 'feat: copy it'"},
    ]
    env = {"HOME": str(home), "PATH": os.environ["PATH"], **variables}
    job = {"host": "codex", "command": ["sh", "-c", SET_MODEL, "sh", "@MODEL@"], "env": env, "steps": steps}

    ran = json.loads(
        repo.run(*released.only_loopback(), sys.executable, scripted.__file__, stdin=json.dumps(job)).stdout
    )

    assert ran["status"] == 0, ran["output"]
    assert repo.subjects("main")[-2:] == ["feat: write the first file", "feat: copy it"]
    assert repo.read("second.txt", "main") == "hi\n"
    assert len(ran["requests"]) == 5
    assert "# Write the first file" in ran["requests"][0] and "# Copy it to a second" in ran["requests"][3]
    assert [plan["status"] for plan in repo.json("plan", "list", "--all").result["plans"]] == ["done", "done"]
