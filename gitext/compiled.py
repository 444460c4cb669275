"""Loads the compiled part of a library alone, where that is all that is needed and the rest is slow to import."""

from __future__ import annotations

import sys
from importlib.machinery import PathFinder
from typing import Any


def part(package: str, name: str) -> Any:
    """It is registered under its usual name, as some may be set up only once and the whole package may follow."""
    full_name = f"{package}.{name}"
    if full_name not in sys.modules:
        whole = PathFinder.find_spec(package)
        spec = PathFinder.find_spec(full_name, whole.submodule_search_locations) if whole else None
        if spec is None or spec.loader is None:
            raise ModuleNotFoundError(f"{package} is not installed")
        module: Any = spec.loader.create_module(spec)
        module.__spec__ = spec
        spec.loader.exec_module(module)
        sys.modules[full_name] = module
    return sys.modules[full_name]
