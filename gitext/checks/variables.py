"""Decides which of a caller's environment variables reach checks and setup."""

from __future__ import annotations

import fnmatch
import os
from collections.abc import Mapping, Sequence

from gitext.git import process
from gitext.project.config.model import Config
from gitext.project.sealed.model import GIVEN_VARIABLE, KEY_VARIABLE

# These choose the program behind a name such as `python` or `cargo`, although the same shim is found on PATH.
SELECTORS = (
    *("VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_VERSION", "UV_PYTHON", "RBENV_VERSION", "NODENV_VERSION", "JAVA_HOME"),
    *("RUSTUP_TOOLCHAIN", "GOROOT", "GOTOOLCHAIN", "CC", "CXX", "DEVELOPER_DIR", "MISE_ENV"),
    *("ASDF_*_VERSION", "MISE_*_VERSION"),
)
FIXED = {
    "Programs": (
        *("PATH", "SHELL", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "LIBRARY_PATH", "CPATH", "PKG_CONFIG_*", "NIX_*"),
        *("DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG", "SDKROOT", *SELECTORS),
    ),
    "Homes": (
        *("HOME", "USER", "LOGNAME", "TMPDIR", "XDG_*_HOME", "XDG_*_DIRS", "XDG_RUNTIME_DIR", "GIT_CONFIG_GLOBAL"),
        *("GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "PYENV_ROOT", "UV_CACHE_DIR", "UV_PYTHON_INSTALL_DIR"),
        *("UV_LINK_MODE", "POETRY_HOME", "POETRY_CACHE_DIR", "PRE_COMMIT_HOME", "CONDA_EXE", "MAMBA_ROOT_PREFIX"),
        *("NVM_DIR", "VOLTA_HOME", "PNPM_HOME", "BUN_INSTALL", "DENO_DIR", "PLAYWRIGHT_BROWSERS_PATH", "CARGO_HOME"),
        *("RUSTUP_HOME", "GOPATH", "GOCACHE", "GOMODCACHE", "GEM_HOME", "GEM_PATH", "RBENV_ROOT", "GRADLE_USER_HOME"),
        *("MAVEN_HOME", "ANDROID_HOME", "DOTNET_ROOT", "ASDF_DIR", "ASDF_DATA_DIR", "MISE_*_DIR"),
    ),
    "Locales": ("LANG", "LANGUAGE", "LC_*", "LOCALE_ARCHIVE", "TZ", "TERM"),
    "Proxies": (
        *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy"),
    ),
    "Certificates": (
        *("SSL_CERT_*", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CA*", "UV_NATIVE_TLS"),
        *("SSH_AUTH_SOCK", "GIT_SSH", "GIT_SSH_COMMAND"),
    ),
    "Package indexes": (
        *("PIP_*", "UV_INDEX*", "UV_DEFAULT_INDEX", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS", "UV_OFFLINE"),
        *("UV_HTTP_TIMEOUT", "UV_KEYRING_PROVIDER", "POETRY_HTTP_BASIC_*", "NPM_CONFIG_REGISTRY"),
        *("npm_config_registry", "NPM_CONFIG_USERCONFIG", "YARN_NPM_REGISTRY_SERVER", "COREPACK_*", "GOPROXY"),
        *("GOPRIVATE", "GONOPROXY", "GOSUMDB", "GONOSUMDB", "CARGO_REGISTRIES_*", "CARGO_HTTP_*", "CARGO_NET_*"),
        "NETRC",
    ),
}
"""What every check gets, by purpose."""

NEVER_PASSED = (
    *process.LOCAL_VARIABLES,
    *("GIT_EXEC_PATH", "GIT_REFLOG_ACTION", "GITEXT_OVERRIDE", "OLDPWD", KEY_VARIABLE, GIVEN_VARIABLE),
    # Each run has its own, so those of a caller's worktree must neither reach a check nor split its passes.
    *("GITEXT_PORT", "GITEXT_WORKTREE"),
    # It can merge, and post the statuses that judge the commit.
    "GITEA_TOKEN",
    # Bytecode kept elsewhere would outlive the cleaning.
    "PYTHONPYCACHEPREFIX",
)
_SET_BY_COMMIT = ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE", "GIT_EDITOR")
_FIXED_PATTERNS = tuple(pattern for patterns in FIXED.values() for pattern in patterns)
_CREDENTIAL_ENDINGS = ("_TOKEN", "_PASSWORD", "_KEY")

PARENT_VARIABLE = "GITEXT_CHECKING"
"""Set for a check's processes, to the git directory of the repository in which it holds a slot."""

# Whatever a trigger or a check starts fires nothing: the one would recurse, the other may be inside a landing.
_SILENCING_VARIABLES = ("GITEXT_TRIGGER", PARENT_VARIABLE)


def pass_env(config: Config, check: str | None = None) -> tuple[str, ...]:
    """Returns the `pass_env` patterns that apply to a check, or with no name to setup."""
    return (*config.pass_env, *(config.checks[check].pass_env if check else ()))


def passable(variables: Mapping[str, str]) -> dict[str, str]:
    """Returns the variables without those that git and gitext set for themselves."""
    dropped = {*NEVER_PASSED, *(_SET_BY_COMMIT if "GIT_INDEX_FILE" in variables else ())}
    kept = {name: value for name, value in variables.items() if name not in dropped}
    if "PATH" in kept:
        # Git puts its own folder first for hooks and extensions, and it may hold another `git-repo`.
        kept["PATH"] = ":".join(entry for entry in kept["PATH"].split(":") if entry != variables.get("GIT_EXEC_PATH"))
    return kept


def allowed(variables: Mapping[str, str], patterns: Sequence[str]) -> dict[str, str]:
    """Returns the variables of the fixed set, and those that the `pass_env` patterns name."""
    return named(passable(variables), (*_FIXED_PATTERNS, *patterns))


def named(variables: Mapping[str, str], patterns: Sequence[str]) -> dict[str, str]:
    """Returns the variables whose names match a pattern. The config allows no wildcard but `*`."""
    exact = set(patterns)
    # Each pattern that fnmatch sees costs a compilation, and most are ruled out by how they begin.
    beginnings = {pattern: pattern.partition("*")[0] for pattern in patterns if "*" in pattern}
    return {
        name: value
        for name, value in sorted(variables.items())
        if name in exact
        or any(name.startswith(start) and fnmatch.fnmatchcase(name, pattern) for pattern, start in beginnings.items())
    }


def credentials(variables: Mapping[str, str]) -> dict[str, str]:
    """Returns the fixed variables that hold a login, such as an index's token or a proxy's URL with a password."""
    fixed = allowed(variables, ())
    return {
        name: value
        for name, value in fixed.items()
        if name.endswith(_CREDENTIAL_ENDINGS) or ("://" in value and "@" in value)
    }


def are_triggers_silenced() -> bool:
    """Says whether a trigger or a check started this process."""
    return any(map(os.environ.get, _SILENCING_VARIABLES))
