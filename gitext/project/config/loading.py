"""Turns the config file's bytes into a Config, validating only what has not been seen before."""

from __future__ import annotations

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
    """The config cannot be used. `faults` has a sentence for each thing that is wrong with it."""

    def __init__(self, origin: str, faults: list[str]) -> None:
        super().__init__(
            "CONFIG_INVALID",
            f"{origin} is not valid.",
            details=faults,
            fields={"faults": faults},
            remediation=f"Correct {CONFIG_PATH}, then run the same command again.",
        )


def is_config(path: str) -> bool:
    """Says whether a change to this path can change what the gates ask for."""
    return path == CONFIG_PATH or f"{path}/".startswith(f"{PACKAGES_PATH}/")


def load(content: bytes | None, origin: str, cache: Cache) -> Config:
    """Returns the config that the bytes hold, or the defaults for None. An error names `origin` as their source."""
    if content is None:
        return Config()
    if len(content) > MAX_BYTES:
        raise ConfigError(origin, ["It is larger than the limit of 1 MB."])
    outcome = cache.remember("config", content, lambda: _validate(content))
    if isinstance(outcome, list):
        raise ConfigError(origin, outcome)
    return outcome


def _validate(content: bytes) -> Config | list[str]:
    """Returns the config or the sentences on what is wrong with it, so that either outcome can be cached."""
    import tomllib

    from gitext.project import validation

    try:
        return validation.validate(Config, tomllib.loads(content.decode("utf-8-sig")))
    except UnicodeDecodeError:
        return ["It is not UTF-8 text. Save it again as UTF-8."]
    except RecursionError:
        return ["Its lists or tables are nested too deeply."]
    except tomllib.TOMLDecodeError as error:
        return [f"It is not TOML: {error}.{text.explain_toml_stop(content, str(error))}"]
    except validation.Invalid as error:
        return [str(fault) for fault in error.faults]
