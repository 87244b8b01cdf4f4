"""A finding of `doctor`, whichever feature makes it."""

from __future__ import annotations

from collections.abc import Sequence

from ensemble.core.reports import Check

_DETAILS_MAX = 20


def make_check(name: str, status: str, message: str, details: Sequence[object] = ()) -> Check:
    check: Check = {"name": name, "status": status, "message": message}
    if details:
        check["details"] = list(details[:_DETAILS_MAX])
    return check
