"""Turns the config file's bytes into a Config, validating only what has not been seen before."""

from __future__ import annotations

import re

from gitext import text
from gitext.errors import EnvironmentFailure
from gitext.project.cache import Cache
from gitext.project.config.model import Config

CONFIG_PATH = ".repo/config.toml"
PACKAGES_PATH = ".repo/packages"
WORKSPACE_PATH = ".agent/workspace.yaml"
MAX_BYTES = 1 << 20
REPAIR_CONFIG = "Repair it on a branch, which can land: git repo worktree add repair-config"


class ConfigError(EnvironmentFailure):
    def __init__(self, origin: str, faults: list[str]) -> None:
        super().__init__(
            "CONFIG_INVALID",
            f"{origin} is not valid.",
            details=faults,
            fields={"faults": faults},
            remediation=f"Correct {CONFIG_PATH}, then run the same command again.",
        )


def is_config(path: str) -> bool:
    """Whether a change to this path can change what the gates ask for."""
    return path == CONFIG_PATH or f"{path}/".startswith(f"{PACKAGES_PATH}/")


def defaults() -> Config:
    """The model is fourteen modules, which a run that reads no config need not import."""
    return Config()


def load(content: bytes | None, origin: str, cache: Cache) -> Config:
    """`origin` says in an error where the content came from. No content means the defaults."""
    if content is None:
        return defaults()
    if len(content) > MAX_BYTES:
        raise ConfigError(origin, ["It is larger than the limit of 1 MB."])
    outcome = cache.remember("config", content, lambda: _validate(content))
    if isinstance(outcome, list):
        raise ConfigError(origin, outcome)
    return outcome


def _validate(content: bytes) -> Config | list[str]:
    import tomllib

    from gitext.project import validation

    try:
        return validation.validate(Config, tomllib.loads(content.decode("utf-8-sig")))
    except UnicodeDecodeError:
        return ["It is not UTF-8 text. Save it again as UTF-8."]
    except RecursionError:
        return ["Its lists or tables are nested too deeply."]
    except tomllib.TOMLDecodeError as error:
        return [f"It is not TOML: {error}.{_unseen_cause(content, str(error))}"]
    except validation.Invalid as error:
        return [str(fault) for fault in error.faults]


def _unseen_cause(content: bytes, complaint: str) -> str:
    """Before Python 3.14 only the message says where the parser stopped."""

    place = re.search(r"line (\d+), column (\d+)\)$", complaint)
    if place is None:
        return ""
    line = content.decode("utf-8-sig").replace("\r\n", "\n").split("\n")[int(place[1]) - 1]
    name = text.first_in(line[int(place[2]) - 1 :][:1])
    return f" That character is {name}." if name else ""
