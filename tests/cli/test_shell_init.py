"""`shell-init`, in the real shells."""

import pytest

from tests.scratch import GIT_VERSION

LOAD = {
    "bash": 'eval "$(git-repo shell-init bash)"',
    "zsh": 'eval "$(git-repo shell-init zsh)"',
    "fish": "git-repo shell-init fish | source",
}
COMPLETE = {
    "bash": 'COMP_WORDS=(git ext init --workflow p); COMP_CWORD=4; _git_ext; echo "${COMPREPLY[@]}"',
    "zsh": "compadd() { print ${(P)2} }; words=(ext init --workflow p); CURRENT=4; _git-ext",
    "fish": "complete -C 'git-ext init --workflow p'",
}


@pytest.mark.parametrize("shell", LOAD)
def test_git_repo_reaches_gitext_on_any_git_and_completes(plain, tool, shell):
    commands = ["git -C . -c a.b=c repo --version", "git log -1 --format='%s repo'", COMPLETE[shell]]
    if GIT_VERSION >= (2, 52):
        commands.append("git repo info layout.bare")

    lines = plain.run(tool(shell), "-c", "\n".join([LOAD[shell], *commands])).stdout.splitlines()

    assert lines[0].startswith("gitext ")
    assert lines[1:] == ["chore: start repo", "pull-request", "layout.bare=false"][: len(commands) - 1]
