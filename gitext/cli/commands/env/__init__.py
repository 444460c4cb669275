"""`git repo env` keeps environment values in the repository."""

from gitext.cli.lazy_group import LazyGroup

_SUBCOMMANDS = {
    "check": "env.check:check",
    "export": "env.values:export",
    "get": "env.values:get",
    "import": "env.values:import_values",
    "init": "env.keys:init",
    "key": "env.keys:key",
    "ls": "env.values:ls",
    "rm": "env.values:rm",
    "run": "env.run:run",
    "set": "env.values:set_value",
}

env = LazyGroup(
    "env", lazy_commands=_SUBCOMMANDS, help="Keep environment values in the repository, with secrets sealed."
)
