"""What the guard has found out about one call."""

from __future__ import annotations

from ensemble.core.limits import CONFLICTS_SHOWN_MAX
from ensemble.core.text import make_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

# Set for a `git commit`, it takes other agents' files too. That is put to the user.
COMMIT_ALL_VARIABLE = "PI_ENSEMBLE_COMMIT_ALL"


class Findings:
    """Each check adds to these, so that what one has found stands if a later one fails.

    refusals: the call is denied, whatever the `guard` setting.
    objections: it is denied, or with `guard: warn` only told.
    reasons: it goes to the user. Each completes the words "this ...".
    remarks: it goes ahead, and is told.
    """

    def __init__(self) -> None:
        self.refusals: list[str] = []
        self.objections: list[str] = []
        self.reasons: list[str] = []
        self.remarks: list[str] = []


def join_paths(paths: Iterable[str]) -> str:
    listed = list(dict.fromkeys(paths))
    more = len(listed) - CONFLICTS_SHOWN_MAX
    return make_line(", ".join(listed[:CONFLICTS_SHOWN_MAX]) + f" and {more} more" * (more > 0))
