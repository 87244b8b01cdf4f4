"""The guard's view of a ledger whose `config.yaml` cannot be read."""

from __future__ import annotations

from ensemble.core.records import Report
from ensemble.core.settings import DEFAULTS
from ensemble.store.project import Project


class UnconfiguredProject(Project):
    """It warns of a held path, and writes nothing.

    A denial would be a trap: until the file is corrected, the holder cannot release the path.
    """

    @property
    def config(self) -> Report:
        return {**DEFAULTS, "guard": "warn", "auto_claim": False, "mirror": False}
