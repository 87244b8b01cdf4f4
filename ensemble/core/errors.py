"""The expected failures."""

from __future__ import annotations


class EnsembleError(Exception):
    """A refusal or a failure that the user can act on. The ledger is unchanged.

    `code` is stable and meant for programs, `value` is the offending input, and `hint` says
    what to run next.
    """

    def __init__(self, code: str, message: str, *, hint: str = "", value: object = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.hint = hint
        self.value = value

    def __str__(self) -> str:
        return f"{self.message}\n{self.hint}" if self.hint else self.message
