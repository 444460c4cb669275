"""The commands about the project's own files. Theirs go in a spare worktree, and must not stay behind."""

from __future__ import annotations

from contrib.benchmarks.scale.cases.case import MAP, PLAIN, Case

SEAL = "git-repo env init && echo value | git-repo env set KEY --scope local"
KEY = "git-repo env key add other $(cat ../key.pub)"
MAKE_KEY = "{ test -f ../key || ssh-keygen -q -t ed25519 -N '' -C other -f ../key; }"
PAGE = "mkdir -p docs && printf '# Page\\n\\nText.\\n' > docs/page.md"
PACKAGE = "mkdir -p ../tools && printf 'name: tools\\ncommands:\\n  hello: echo hello\\n' > ../tools/package.yaml"
DESCRIBED = "printf -- '---\\nname: review\\ndescription: Reviews a change.\\n---\\nRead it.\\n'"
SKILL = f"mkdir -p .repo/skills/review && {DESCRIBED} > .repo/skills/review/SKILL.md"
SUBAGENT = f"mkdir -p .repo/subagents && {DESCRIBED} > .repo/subagents/review.md"
RULE = "mkdir -p .repo/rules && printf -- '---\\npaths: [src/**]\\n---\\nTest it.\\n' > .repo/rules/source.md"
SERVER = """echo '{"mcpServers": {"docs": {"command": "true"}}}' > .mcp.json"""
LISTED = PLAIN + "$G ls-files -co"


def _in_spare(name: str, command: str, before: str = ":", git: str = Case.git) -> Case:
    return Case(name, PLAIN + command, git, before=PLAIN + before, after=PLAIN + "$G clean -qfd")


CASES = [
    Case("map", "git-repo map", MAP),
    _in_spare("docs", "git-repo docs", PAGE, LISTED),
    _in_spare("docs --check", "git-repo docs --check", f"{PAGE} && git-repo docs", LISTED),
    _in_spare("agents sync", "git-repo agents sync"),
    _in_spare("agents sync --check", "git-repo agents sync --check", "git-repo agents sync"),
    _in_spare(
        "agents sync --check, with project files",
        "git-repo agents sync --check",
        f"{SKILL} && {RULE} && {SUBAGENT} && {SERVER} && git-repo agents sync",
    ),
    _in_spare("install", "git-repo install ../tools", PACKAGE),
    _in_spare("env init", "git-repo env init"),
    _in_spare("env set", "echo $N | git-repo env set OTHER --scope local", SEAL),
    _in_spare("env import", "echo OTHER=$N | git-repo env import --scope local", SEAL),
    _in_spare("env rm", "git-repo env rm KEY --scope local", SEAL),
    _in_spare("env get", "git-repo env get KEY", SEAL),
    _in_spare("env ls", "git-repo env ls", SEAL),
    _in_spare("env export", "git-repo env export", SEAL),
    _in_spare("env run", "git-repo env run -- true", SEAL),
    _in_spare("env check", "git-repo env check", SEAL),
    _in_spare("env key add", KEY, f"{MAKE_KEY} && {SEAL}"),
    _in_spare("env key remove", "git-repo env key remove other", f"{MAKE_KEY} && {SEAL} && {KEY}"),
    _in_spare("env key import", "git-repo env key import < ../key", f"{MAKE_KEY} && {SEAL} && {KEY}"),
    _in_spare("env key ls", "git-repo env key ls", SEAL),
    _in_spare("env key reseal", "git-repo env key reseal", SEAL),
]
