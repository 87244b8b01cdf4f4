"""Finishing the call of a helper that was cut off after it had answered with mail."""

from __future__ import annotations

from collections.abc import Mapping

from ensemble.core.formats.jsontext import parse_json
from ensemble.core.names import is_name
from ensemble.runtimes.serve import HookCall
from ensemble.sessions.failures import note_failure
from ensemble.sessions.signals import HookEvent
from ensemble.store.mail.delivery import note_shown
from ensemble.store.project import Project


class FinishingCall(HookCall):
    """It reads the event only to find the ledger. `shown` is the JSON of `Answer.shown`."""

    def __init__(self, name: str, environ: Mapping[str, str], shown: str) -> None:
        super().__init__(name, None, environ, lambda out, err: None)
        self._shown = shown

    def _respond(self, project: Project, event: HookEvent) -> None:
        shown = parse_json(self._shown)
        note_shown(project.folder, {name: ids for name, ids in shown.items() if is_name(name)})

    def _own_up(self, ledger: str, error: BaseException) -> None:
        """The call was answered."""
        note_failure(ledger, self._name, error)
