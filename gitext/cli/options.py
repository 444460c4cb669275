"""Commands all over the program share these options."""

import click

all_repos_option = click.option("--all-repos", is_flag=True, help="Cover the repositories under [repos] too.")
dry_run_option = click.option("--dry-run", is_flag=True, help="Say what would happen, and change nothing.")
