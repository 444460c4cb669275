"""Says when two email addresses are one person's."""

from __future__ import annotations


def identity(actor: str) -> str:
    """Returns the form in which addresses are compared.

    Git keeps an address as it was typed, and one person's clones may spell it differently.
    """
    return actor.strip().casefold()


def same_actor(first: str, second: str) -> bool:
    return identity(first) == identity(second)
