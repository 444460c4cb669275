import click

from contrib.benchmarks.scale.cases import CASES, WITHOUT_A_CASE
from contrib.reference import walk_commands


def test_every_command_is_timed_or_says_why_not():
    usages = [usage for usage, command in walk_commands() if not isinstance(command, click.Group)]
    names = {" ".join(word for word in usage.split() if word[0].islower()) for usage in usages}

    untimed = {name for name in names if not any(f"git-repo {name} " in f"{case.command} " for case in CASES)}

    assert untimed == WITHOUT_A_CASE.keys()
