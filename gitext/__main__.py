"""Starts the command line, as `git-repo`, `git-ext` or `python -m gitext`."""

import gc

# By default Python looks for cycles after every 700 new objects, which is dozens of times while modules load.
gc.set_threshold(200_000)

from gitext.cli.main import main  # noqa: E402 - the threshold is for these imports too

if __name__ == "__main__":
    main()
