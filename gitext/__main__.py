"""Starts the command line, as `git-repo`, `git-ext` or `python -m gitext`."""

import gc
import os
import sys

# By default Python looks for cycles after every 700 new objects, which is dozens of times while modules load.
gc.set_threshold(200_000)

# A developer's PYTHONPATH may hold another `click`, so it is searched last, unless gitext itself comes from there.
# The variable stays as it is, for the user's commands.
if _given := os.environ.get("PYTHONPATH"):
    _foreign = set(map(os.path.abspath, _given.split(os.pathsep))) - {os.path.dirname(os.path.dirname(__file__))}
    sys.path.sort(key=_foreign.__contains__)

from gitext.cli.main import main  # noqa: E402 - the threshold and the search path are for these imports too

if __name__ == "__main__":
    main()
