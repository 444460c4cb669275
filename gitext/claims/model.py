"""What a claim is, and who holds a plan."""

from __future__ import annotations

from gitext.policy.actors import same_actor
from gitext.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from gitext.constraints import Annotated, Field, Literal


class Claim(Value):
    """One line of the ledger. Lines with one nonce are states of the same claim."""

    version: Literal[1] = 1
    plan: str
    nonce: Annotated[str, Field(pattern="^[0-9a-f]{16}$")]
    owner: Annotated[str, Field(max_length=200)]
    actor: str
    taken: Annotated[float, Field(ge=0, le=10**11)]
    expires: Annotated[float, Field(ge=0, le=10**11)]
    refereed: bool
    """Whether the remote accepted it before it counted."""
    released: bool = False

    def belongs_to(self, owner: str, actor: str) -> bool:
        """Two people may each call a worker `agent-1`. A person who names no worker goes by their address."""
        is_in_person = same_actor(self.owner, actor) and same_actor(owner, actor)
        return same_actor(self.actor, actor) and (self.owner == owner or is_in_person)


def unreleased(lines: Iterable[Claim]) -> tuple[Claim, ...]:
    """The last state of each claim without a tombstone, strongest first, whatever the order of the lines."""
    ordered = sorted(lines, key=lambda line: (line.released, line.expires, line.refereed, line.owner))
    latest = {line.nonce: line for line in ordered}
    standing = (claim for claim in latest.values() if not claim.released)
    return tuple(sorted(standing, key=lambda claim: (not claim.refereed, claim.taken, claim.nonce)))


def holder(claims: Iterable[Claim], now: float) -> Claim | None:
    return next((claim for claim in claims if claim.expires > now), None)
