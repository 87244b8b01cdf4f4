"""After a tool call: noting what the guard will want to know before a later one."""

from __future__ import annotations

import os

from ensemble.core.frozen import replace
from ensemble.guard.memo import SIGHTS_MAX, GuardMemo, name_sight
from ensemble.guard.reach import list_targets, read_command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.sessions.exchange import Exchange


def note_call(exchange: Exchange) -> None:
    """Remember the files that the session has now seen, and the stashes that it has made."""
    event = exchange.event
    own = () if event.is_failed else (*event.read_paths, *event.whole_paths)
    paths = [os.path.join(event.cwd, path) for path in own]
    if event.command:
        effects = read_command(event)
        written = [] if event.is_failed else effects.list_overwrites()
        paths += [path for path, _ in list_targets(effects.reads + written)]
        if effects.stashes and exchange.session.recall(GuardMemo).is_stashing:
            from ensemble.guard.stashes import note_made

            note_made(exchange, effects.stashes)
    names = [name_sight(path) for path in paths[-SIGHTS_MAX:] if os.path.isfile(path)]
    if not names:
        return
    seen = dict.fromkeys(names, exchange.project.stamp_now())

    def add(memo: GuardMemo) -> GuardMemo:
        older = [pair for pair in memo.sights.items() if pair[0] not in seen]
        return replace(memo, sights=dict([*older, *seen.items()][-SIGHTS_MAX:]))

    exchange.revise(GuardMemo, add)
