"""A file-backed ledger through which coding agents hand work to each other.

The public API is `Ledger` and `EnsembleError`; see `docs/reference/python-api.md`.
"""

from __future__ import annotations

from ensemble.core.errors import EnsembleError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.ledger import Ledger

__version__ = "0.4.0"
__all__ = ["EnsembleError", "Ledger", "__version__"]


def __getattr__(name: str) -> object:
    # A hook with no ledger to serve must exit without loading SQLite.
    if name == "Ledger":
        from ensemble.ledger import Ledger

        return Ledger
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
