"""Gathering what several looks find into one change for each call."""

from __future__ import annotations

from ensemble.core.changes.steps import CHANGE_PREFIX
from ensemble.core.frozen import replace
from ensemble.work.picture import Batch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Sequence

    from ensemble.work.moves import Journey
    from ensemble.work.picture import FileFinding
    from ensemble.work.rules.authors import OpenCall, Verdict

# More than this cannot be journalled within one hook's time. The rest makes further changes.
FILES_PER_CHANGE_MAX = 5000


def _list_paths(batch: Batch) -> set[str]:
    return {*(finding.path for finding in batch.findings), *batch.settled}


class Backlog:
    """The batches of a tree that are not yet journalled. Each file's findings stay in order."""

    def __init__(
        self, batches: Sequence[Batch], make_token: Callable[[], str], is_partial: bool, head: str
    ) -> None:
        self._head = head
        self.batches = list(batches)
        self._make_token = make_token
        self._is_partial = is_partial

    def _open(self, verdict: Verdict, paths: Collection[str]) -> int:
        """Give the place of the batch to which these paths can be added."""
        keys = [call.key for call in verdict.calls]
        for at in reversed(range(len(self.batches))):
            batch = self.batches[at]
            has_room = len(batch.findings) + len(paths) <= FILES_PER_CHANGE_MAX or not paths
            is_same = list(batch.waits_for) == keys and batch.is_unsure == verdict.is_unsure
            if is_same and has_room and not batch.is_sealed:
                self.batches[at] = replace(
                    batch, is_partial=batch.is_partial or self._is_partial, head=self._head
                )
                return at
            if not _list_paths(batch).isdisjoint(paths):
                break
        agents = sorted({call.names[0] for call in verdict.calls})
        first = verdict.calls[0] if len(agents) == 1 else None
        members = {call.member for call in verdict.calls}
        self.batches.append(
            Batch(
                CHANGE_PREFIX + self._make_token()[-12:],
                keys,
                agents,
                [name for call in verdict.calls for name in call.names],
                first.about if first else "",
                is_edit=all(call.is_edit for call in verdict.calls),
                is_unsure=verdict.is_unsure,
                is_partial=self._is_partial,
                head=self._head,
                member=members.pop() if first and len(members) == 1 else "",
            )
        )
        return len(self.batches) - 1

    def add_findings(self, verdict: Verdict, findings: Sequence[FileFinding]) -> None:
        for start in range(0, len(findings), FILES_PER_CHANGE_MAX):
            part = findings[start : start + FILES_PER_CHANGE_MAX]
            paths = {finding.path for finding in part}
            at = self._open(verdict, paths)
            if not paths.isdisjoint(one.path for one in self.batches[at].findings):
                # A state that a look has seen stays on record, though its call then needs a
                # second change: it may have been the person's work, made while the call ran.
                self.batches[at] = replace(self.batches[at], is_sealed=True)
                at = self._open(verdict, paths)
            self.batches[at] = replace(
                self.batches[at], findings=[*self.batches[at].findings, *part]
            )

    def add_journey(self, verdict: Verdict, journey: Journey, settled: Sequence[str]) -> None:
        at = self._open(verdict, settled)
        batch, move = self.batches[at], journey.move
        if move and batch.move:
            move = {**move, "from": batch.move["from"], "fromBranch": batch.move["fromBranch"]}
        saved = set(settled)
        self.batches[at] = replace(
            batch,
            findings=[
                replace(one, is_clean=True, is_committed=True) if one.path in saved else one
                for one in batch.findings
            ],
            settled=[*batch.settled, *settled],
            commits=[*batch.commits, *journey.commits],
            move=move or batch.move,
        )

    def mark_undoing(self, call: OpenCall) -> None:
        self.batches = [
            replace(batch, undoes=call.undoes, only=call.only)
            if list(batch.waits_for) == [call.key]
            else batch
            for batch in self.batches
        ]

    def seal_ready(self, open_keys: Collection[str]) -> list[Batch]:
        """Give the batches of which a call has ended, with the earlier ones that they build on."""
        paths: set[str] = set()
        for at in reversed(range(len(self.batches))):
            batch = self.batches[at]
            is_over = not batch.waits_for or any(key not in open_keys for key in batch.waits_for)
            if batch.is_sealed or is_over or not paths.isdisjoint(_list_paths(batch)):
                self.batches[at] = replace(batch, is_sealed=True)
                paths |= _list_paths(batch)
        ready: list[Batch] = []
        room = FILES_PER_CHANGE_MAX
        for batch in self.batches:
            if batch.is_sealed and room > 0:
                ready.append(batch)
                room -= len(batch.findings)
        return ready
