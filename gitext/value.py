"""Frozen, typed values that cost nothing to import.

`dataclasses` and `typing` would double the time that a hook adds to `git commit`, so modules on a hook's path use
this class, and import names that only annotations need under a plain `TYPE_CHECKING = False`.
"""

from __future__ import annotations

__all__ = ["Value", "as_data", "once"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from functools import cached_property as once
    from typing import Any, ClassVar, Self, dataclass_transform
else:

    class once:
        """As `functools.cached_property`."""

        def __init__(self, compute):
            self._compute = compute

        def __get__(self, instance, _owner):
            result = instance.__dict__[self._compute.__name__] = self._compute(instance)
            return result

    def dataclass_transform(**_options):
        return lambda cls: cls


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Value:
    """Fields are declared as in a dataclass and passed by keyword."""

    FIELDS: ClassVar[dict[str, type[Value]]] = {}
    """Each field's name, and the class that declared it."""

    def __init_subclass__(cls) -> None:
        declared = [name for name, kind in cls.__annotations__.items() if not str(kind).startswith("ClassVar")]
        cls.FIELDS = cls.FIELDS | dict.fromkeys(declared, cls)

    def __init__(self, **fields: object) -> None:
        if fields.keys() != self.FIELDS.keys():
            defaults = {name: getattr(type(self), name) for name in self.FIELDS if name not in fields}
            fields |= defaults
            if len(fields) != len(self.FIELDS):
                raise TypeError(f"{type(self).__name__} has no field {sorted(fields.keys() - self.FIELDS)}")
        self.__dict__.update(fields)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__} is frozen")

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(tuple(getattr(self, name) for name in self.FIELDS))

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={getattr(self, name)!r}" for name in self.FIELDS)
        return f"{type(self).__name__}({fields})"

    def replace(self, **changes: object) -> Self:
        return type(self)(**(vars(self) | changes))


def as_data(value: object) -> Any:
    """The value as plain lists and dictionaries, ready for JSON."""
    if isinstance(value, Value):
        return {name: as_data(getattr(value, name)) for name in value.FIELDS}
    if isinstance(value, dict):
        return {key: as_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_data(item) for item in value]
    return value
