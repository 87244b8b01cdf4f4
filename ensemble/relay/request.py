"""What a relay is asked to do, and which requests make sense."""

from __future__ import annotations

import re
from typing import NamedTuple

from ensemble.core.errors import EnsembleError
from ensemble.core.text import check_text
from ensemble.planning.rules.screening import find_unfit
from ensemble.relay import claude, codex
from ensemble.relay.profile import Profile

PROFILES: dict[str, Profile] = {"claude": claude, "codex": codex}
FIX_CHARS_MAX = 4096
MODEL_CHARS_MAX = 256

# One word that a runtime cannot take for a flag.
_MODEL = re.compile(rf"(?!-)[!-~]{{1,{MODEL_CHARS_MAX}}}")


class Request(NamedTuple):
    message_id: str
    runtime: str
    timeout_seconds: float
    fix: str | None = None
    budget_usd: float | None = None
    audit: bool = False
    record: bool = False
    model: str | None = None
    effort: str | None = None

    @property
    def is_recorded(self) -> bool:
        return self.record or not self.audit


def check_request(request: Request) -> None:
    def refuse(message: str, hint: str) -> EnsembleError:
        return EnsembleError("bad_relay", message, hint=hint)

    if request.runtime not in PROFILES:
        raise refuse(f"The relay cannot run {request.runtime}.", "Use --to claude or --to codex.")
    profile = PROFILES[request.runtime]
    if request.budget_usd is not None and request.budget_usd <= 0:
        raise refuse("A budget must be more than zero.", "Try: --max-budget-usd 2")
    if request.budget_usd and not profile.HAS_BUDGET:
        raise refuse(f"{request.runtime} cannot enforce a budget.", "Bound it with --timeout.")
    if request.timeout_seconds <= 0:
        raise refuse("A timeout must be more than zero.", "Try: --timeout 10m")
    if request.model is not None and not _MODEL.fullmatch(request.model):
        raise refuse("That is not a model's name.", f"Use one that {request.runtime} takes.")
    if request.effort is not None and request.effort not in profile.EFFORTS:
        efforts = ", ".join(profile.EFFORTS)
        raise refuse(f"{request.runtime} has no such effort.", f"Use one of: {efforts}.")
    if request.fix is not None:
        text = check_text(request.fix, "fix", FIX_CHARS_MAX)
        if unfit := find_unfit(text) if text.strip() else "nothing":
            raise refuse(f"The fix holds {unfit}.", "Say only what to change: --fix '...'")
