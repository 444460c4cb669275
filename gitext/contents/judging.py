"""The one place where `finish`, the push gate, the server and `verify` judge what commits contain."""

from __future__ import annotations

from gitext.contents.secrets import judge_secrets

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from gitext.config.model import Config
    from gitext.git.history import Commit
    from gitext.project import Project


def judge_contents(project: Project, commits: Sequence[Commit], config: Config) -> None:
    """`commits` come parents first. A Refusal lists its offenders in `fields["findings"]`, each with a `commit`."""
    judge_secrets(project, commits, config.secrets)
