"""Projects with a history of releases."""

from tests.scratch import Checkout


def tagged(repo: Checkout, files, *tags):
    """Commits the files once for each tag, with that tag's version where they have @V@."""
    for tag in tags:
        version = tag.lstrip("abcdefghijklmnopqrstuvwxyz-@/")
        repo.write({path: text.replace("@V@", version) for path, text in files.items()})
        repo.git("add", "--all")
        note(repo, "chore: prepare a version").git("tag", tag)
    return repo


def note(repo: Checkout, message):
    repo.git("commit", "--allow-empty", "--message", message)
    return repo


def refusal(repo: Checkout, *arguments):
    return repo.json("release", *arguments, check=False).error


def settle(repo: Checkout, settings):
    repo.worktree("settle").commit({".repo/config.toml": f"[release]\n{settings}\n"}, "chore: settle it").finish()


def follow_hint(repo: Checkout, error):
    """Lands the setting that a refusal gives."""
    settle(repo, error["remediation"].partition(", add ")[2].removesuffix(" and land that."))
