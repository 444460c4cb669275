"""The types of field that several models share, each with the rule that pydantic checks.

This module loads pydantic, so a model imports it under `TYPE_CHECKING` alone. `validation` supplies the names in
`__all__` when it reads the model's annotations.
"""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from gitext import text
from gitext.value import Value

__all__ = [
    "AbleToRestage",
    "BranchPrefix",
    "Command",
    "CommandPattern",
    "CommitScope",
    "CommitType",
    "DeniedGlob",
    "Folder",
    "Glob",
    "Name",
    "ObjectId",
    "OrItsCommand",
    "RefName",
    "RefPattern",
    "Reference",
    "RepositoryName",
    "RepositoryPath",
    "Timestamp",
    "VariablePattern",
    "WithItsMatch",
]


def _check_glob(pattern: str) -> str:
    path = text.with_slashes(pattern.strip()).removeprefix("./")
    if path.startswith(("/", "~")) or ".." in path.removeprefix("!").split("/"):
        raise ValueError("must be relative to the repository's root and stay inside it")
    if not path or "\0" in path:
        raise ValueError("must name a path")
    if any(character < " " for character in path):
        raise ValueError("holds a control character, as a backslash in double quotes makes; separate folders with /")
    if path.startswith(text.OPENING_QUOTES):
        raise ValueError("is in curly quotes; use straight ones")
    return path


def _check_denied_glob(pattern: str) -> str:
    mark, path = ("!" if pattern.startswith("!") else ""), pattern.removeprefix("!")
    if path.startswith("~/"):
        return f"{mark}~/{_check_glob(path[2:])}"
    if path.startswith(("/", "~")):
        raise ValueError("must be relative to the repository's root, or start with ~/")
    return mark + _check_glob(path)


def _check_folder(folder: str) -> str:
    plain = folder.replace("{repo}", "name")
    if folder != folder.strip() or not plain.isprintable() or any(character in "\\*?[{}$" for character in plain):
        raise ValueError("must be a path such as ../{repo}.worktrees, with no wildcard, backslash or other variable")
    if plain.rstrip("/").rpartition("/")[2] in ("", ".", "..", "~"):
        raise ValueError("must name a folder for worktrees alone, such as ../{repo}.worktrees")
    return folder.rstrip("/")


def _check_ref_name(name: str) -> str:
    forbidden = any(character in " ~^:?*[\\" or not character.isprintable() for character in name)
    if not name or forbidden or ".." in name or "@{" in name or name.startswith(("-", "/", "refs/")):
        raise ValueError("must be a branch name such as main")
    return name


def _check_branch_prefix(prefix: str) -> str:
    parts = _check_ref_name(f"{prefix}name").split("/")
    if any(not part or part.startswith(".") or part.endswith(".lock") for part in parts):
        raise ValueError("must be the start of a branch's name, such as wt/")
    return prefix


def _check_ref_pattern(pattern: str) -> str:
    name = pattern.strip().removeprefix("!")
    if not name or name.startswith(("/", "refs/")) or " " in name or not name.isprintable():
        raise ValueError("must be a short name or a pattern such as release/*, without refs/heads/ or refs/tags/")
    return pattern.strip()


def _check_repository_name(name: str) -> str:
    if not (name.isascii() and name[:1].isalnum() and all(letter.isalnum() or letter in "._-" for letter in name)):
        raise ValueError("must be a repository's name, of letters, digits, ., _ and -")
    return name


def _check_repository_path(path: str) -> str:
    if not path or path != path.strip() or not path.isprintable() or ":" in path.partition("/")[0]:
        raise ValueError("must be the path of a clone on this machine, such as ../api, and not a URL")
    return path


def _check_reference(reference: str) -> str:
    name, has_ref, ref = reference.partition(":")
    try:
        _check_repository_name(name)
        if has_ref:
            _check_ref_name(ref.removeprefix("refs/"))
    except ValueError:
        raise ValueError("must be a name from [repos], alone or with a branch, tag or commit, as in api:v2") from None
    return reference


def _check_command(command: str) -> str:
    if not command.strip() or "\0" in command:
        raise ValueError("must hold a shell command")
    return command


def _check_command_pattern(pattern: str) -> str:
    if not pattern.strip() or "\0" in pattern:
        raise ValueError("must be a pattern for a command, such as npm publish*")
    if pattern.lstrip().startswith(text.OPENING_QUOTES):
        raise ValueError("is in curly quotes; use straight ones")
    return pattern


def _check_trigger(trigger: Value) -> Value:
    fields = vars(trigger)
    if fields["on"] == "command" and not fields["match"]:
        raise ValueError('on = "command" needs a pattern, such as match = "npm publish*"')
    if fields["on"] != "command" and fields["match"]:
        raise ValueError('match needs on = "command"')
    return trigger


def _check_variable_pattern(pattern: str) -> str:
    if not pattern.isascii() or not pattern.replace("*", "x").replace("_", "x").isalnum():
        raise ValueError("must be the name of one variable, such as DATABASE_URL, or a pattern such as AWS_*")
    if pattern.count("*") > 2:
        raise ValueError("must have at most two *")
    return pattern


def _check_commit_type(word: str) -> str:
    if not word.replace("-", "").replace("_", "").isalnum():
        raise ValueError("must be one word such as feat, without a colon or spaces")
    return word


def _check_commit_scope(scope: str) -> str:
    if not scope or scope != scope.strip() or any(character in "(),\n" for character in scope):
        raise ValueError("must be one scope such as parser, without brackets, commas or spaces around it")
    return scope


def _check_restage(check: Any) -> Any:
    """Takes a `CheckConfig`, whose module imports this one."""
    if check.restage and not check.fix:
        raise ValueError("restage needs a fix command")
    if check.restage and "commit" not in check.stages:
        raise ValueError('restage needs "commit" in stages')
    return check


AbleToRestage = AfterValidator(_check_restage)
CommitType = Annotated[str, AfterValidator(_check_commit_type)]
CommitScope = Annotated[str, AfterValidator(_check_commit_scope)]
Glob = Annotated[str, Field(max_length=1000), AfterValidator(_check_glob)]
DeniedGlob = Annotated[str, Field(max_length=1000), AfterValidator(_check_denied_glob)]
Folder = Annotated[str, Field(max_length=1000), AfterValidator(_check_folder)]
RefName = Annotated[str, AfterValidator(_check_ref_name)]
BranchPrefix = Annotated[str, Field(max_length=100), AfterValidator(_check_branch_prefix)]
RefPattern = Annotated[str, Field(max_length=1000), AfterValidator(_check_ref_pattern)]
Reference = Annotated[str, Field(max_length=300), AfterValidator(_check_reference)]
RepositoryName = Annotated[str, Field(max_length=100), AfterValidator(_check_repository_name)]
RepositoryPath = Annotated[str, Field(max_length=1000), AfterValidator(_check_repository_path)]
Command = Annotated[str, AfterValidator(_check_command)]
CommandPattern = Annotated[str, Field(max_length=1000), AfterValidator(_check_command_pattern)]
WithItsMatch = AfterValidator(_check_trigger)
VariablePattern = Annotated[str, AfterValidator(_check_variable_pattern)]
OrItsCommand = BeforeValidator(lambda given: {"run": given} if isinstance(given, str) else given)
Name = Annotated[str, Field(pattern=r"^\w[\w.:-]*$", max_length=100)]
ObjectId = Annotated[str, Field(pattern=r"^[0-9a-f]{40}([0-9a-f]{24})?$")]
Timestamp = Annotated[str, Field(pattern=r"^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}\.[0-9]{6}Z$")]
