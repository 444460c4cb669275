"""`git repo env` keeps environment values in the repository."""

from gitext.cli.lazy_group import LazyGroup

_SUBCOMMANDS = {
    "check": "env.check:check",
    "export": "env.values:export",
    "get": "env.values:get",
    "import": "env.values:import_values",
    "init": "env.keys:init",
    "key": "env:key",
    "ls": "env.values:ls",
    "rm": "env.values:rm",
    "run": "env.run:run",
    "set": "env.values:set_value",
}
_KEY_SUBCOMMANDS = {
    "add": "env.keys:add_key",
    "ci": "env.ci_key:add_ci_key",
    "import": "env.keys:import_key",
    "ls": "env.keys:list_keys",
    "remove": "env.keys:remove_key",
    "reseal": "env.keys:reseal",
}

env = LazyGroup(
    "env", lazy_commands=_SUBCOMMANDS, help="Keep environment values in the repository, with secrets sealed."
)
key = LazyGroup("key", lazy_commands=_KEY_SUBCOMMANDS, help="Manage who can open sealed values.")
