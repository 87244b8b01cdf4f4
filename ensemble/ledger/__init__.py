"""The Python API. The command line and every other edge call it."""

from __future__ import annotations

from ensemble.ledger.claims import ClaimMethods
from ensemble.ledger.mail import MailMethods
from ensemble.ledger.reports import ReportMethods
from ensemble.ledger.upkeep import UpkeepMethods


class Ledger(MailMethods, ClaimMethods, ReportMethods, UpkeepMethods):
    """One project's ledger.

    Methods return the same data that `--json` prints, and raise `EnsembleError` when they
    refuse. A write that returns is on disk. `agent` is who acts; left out, it is found as on
    the command line. Any number of threads and processes may use one ledger at once.
    """
