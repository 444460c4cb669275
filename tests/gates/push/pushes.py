"""Steps that the stories about pushing share."""


def refused(checkout, *arguments, **options):
    """What a push printed, having failed."""
    outcome = checkout.run("git", "push", *arguments, check=False, **options)
    assert outcome.status != 0, outcome.stderr
    return outcome.stderr


def unjudged_commit(checkout, message, files=None):
    """A commit that no hook saw."""
    if files:
        checkout.write(files).git("add", "--", *files)
    checkout.unguarded("commit", "-q", "--allow-empty", "-m", message)
    return checkout.tip()
