"""What the mirror remembers about a lead's session."""

from __future__ import annotations

from ensemble.sessions.session import Memo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping


class TeamMemo(Memo):
    teammates: tuple[str, ...] = ()
    # The id of the team's run, while one is under way.
    run: str = ""
    # The subjects of the tasks that the lead marked for the mirror, by their ids.
    tasks: Mapping[str, str] = {}
