"""What the tests of installing share: hooks that log their calls, and a look at whether gitext's are in force."""

LOGGER = '#!/bin/sh\necho "${0##*/} $*" >>"$HOME/log"\ncat >>"$HOME/log"\n'


def write_hook(path, script=LOGGER):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(script)
    path.chmod(0o755)


def take_log(home):
    lines = (home / "log").read_text().splitlines()
    (home / "log").unlink()
    return lines


def assert_in_force(checkout, **options):
    """A bad message is refused, once, and so is deleting main."""
    refused = checkout.run("git", "commit", "--allow-empty", "-m", "Bad message", check=False, **options)
    assert refused.status != 0
    assert (refused.stderr + refused.stdout).count("error: The commit message") == 1, refused.stderr
    assert checkout.run("git", "update-ref", "-d", "refs/heads/main", check=False, **options).status != 0
