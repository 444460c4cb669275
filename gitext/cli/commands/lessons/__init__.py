"""`git repo lessons` keeps the mistakes that would happen again."""

from gitext.cli.lazy_group import LazyGroup

_SUBCOMMANDS = {
    "add": "lessons.edit:add",
    "check": "lessons.check:check",
    "export": "lessons.edit:export",
    "hit": "lessons.edit:hit",
    "import": "lessons.importing:import_lessons",
    "list": "lessons.find:list_lessons",
    "match": "lessons.find:match",
    "rm": "lessons.edit:remove",
    "search": "lessons.edit:search",
    "show": "lessons.edit:show",
}

lessons = LazyGroup(
    "lessons",
    lazy_commands=_SUBCOMMANDS,
    help="Keep mistakes that would happen again, for whoever next touches the same files.",
)
