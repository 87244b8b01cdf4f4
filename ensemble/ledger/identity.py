"""Who is acting."""

from __future__ import annotations

from ensemble.core.names import HUMAN, check_name, is_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

AGENT_VARIABLE = "PI_ENSEMBLE_AGENT"


class Actor:
    """`is_person` marks the person overseeing the work: `human`, or a mere login name."""

    __slots__ = ("is_person", "name")

    def __init__(self, name: str, *, by_login: bool = False) -> None:
        self.name = name
        self.is_person = by_login or name.lower() == HUMAN


def identify(named: str | None, environ: Mapping[str, str], ledger: str | None = None) -> Actor:
    if named is not None:
        return Actor(check_name(named))
    if environ.get(AGENT_VARIABLE):
        return Actor(check_name(environ[AGENT_VARIABLE]))
    login = environ.get("USER", "")
    return Actor(login if is_name(login) else "agent", by_login=True)
