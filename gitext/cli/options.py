"""Commands all over the program share these options."""

import click

dry_run_option = click.option("--dry-run", is_flag=True, help="Say what would happen, and change nothing.")
