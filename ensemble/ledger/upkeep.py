"""Creating a ledger and looking after it."""

from __future__ import annotations

import os

from ensemble.core.errors import EnsembleError
from ensemble.core.times import DAY_SECONDS, parse_time
from ensemble.ledger.reports import report_status
from ensemble.sessions.identity import identify
from ensemble.store.project import LedgerBase, choose_start
from ensemble.store.transaction import Store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import TypeVar

    from ensemble.core.draft import Draft
    from ensemble.core.records import Check, Diagnosis, Event, Report, StaleAgent
    from ensemble.store.snapshot import Snapshot

    Self = TypeVar("Self", bound="UpkeepMethods")


class UpkeepMethods(LedgerBase):
    @classmethod
    def init(
        cls: type[Self],
        root: str | os.PathLike[str] | None = None,
        *,
        agent: str | None = None,
        environ: Mapping[str, str] | None = None,
        on_remark: Callable[[str], None] | None = None,
        clock: Callable[[], float] | None = None,
        make_token: Callable[[], str] | None = None,
    ) -> Self:
        """Create the ledger in `root`, or complete the one that is there, and open it."""
        from ensemble.store.scaffold import choose_root, lay_out

        environ = os.environ if environ is None else environ
        name = identify(agent, environ).name
        folder = choose_root(choose_start(root, environ), on_remark)
        lay_out(folder, name)
        ledger = cls(
            folder, environ=environ, on_remark=on_remark, clock=clock, make_token=make_token
        )

        def decide(draft: Draft) -> None:
            known = draft.state.find_agent(name)
            if not (known and known.listed and known.acted_at):
                draft.add("init", {"actor": draft.spell(name), "root": ledger.root})

        ledger.store.write(decide)
        return ledger

    def connect(
        self, url: str | None = None, *, name: str | None = None, adopt: bool = False
    ) -> Report:
        """Share this ledger through the PostgreSQL database at `url`, as the project `name`.

        Where the two histories differ, `adopt` archives the local one and takes the shared one.
        A replica may leave out both, to join its own project afresh.
        """
        from ensemble.store.postgres.joining import connect

        return connect(Store(self.workspace, **self._store_options), url, name, adopt)

    def disconnect(self) -> Report:
        """Stop sharing, and keep the history as a local ledger. The database is not changed."""
        from ensemble.store.postgres.joining import disconnect

        return disconnect(self.unchecked_store)

    def stale(self, days: float = 30) -> list[StaleAgent]:
        """List the agents that have done nothing for `days`. Receiving mail is not activity."""
        now = self.store.clock()

        def query(snapshot: Snapshot) -> list[StaleAgent]:
            rows: list[StaleAgent] = []
            for agent in report_status(snapshot, self.stamp_now())["agents"]:
                name = agent["agent"]
                active_at = snapshot.find_last_seen(name) or str(agent["state"]["since"])
                moment = parse_time(active_at)
                if moment is None or moment < now - days * DAY_SECONDS:
                    held = snapshot.list_claims(self.stamp_now(), agent=name)
                    rows.append(
                        {
                            "agent": name,
                            "lastActiveAt": None if moment is None else active_at,
                            "idleDays": None
                            if moment is None
                            else int(now - moment) // DAY_SECONDS,
                            "pending": agent["pending"],
                            "claims": [self.workspace.locate(claim.area) for claim in held],
                        }
                    )
            return sorted(rows, key=lambda row: row["lastActiveAt"] or "")

        return self.store.read(query)

    def retire(self, *names: str, agent: str | None = None, reason: str = "") -> list[Event]:
        """Archive these agents' folders and release their claims. Mail starts a name afresh."""
        from ensemble.core import retirement

        by = self.identify(agent).name
        return self.store.write(lambda draft: retirement.retire(draft, names, by, reason))

    def doctor(self, *, fix: bool = False, more_checks: Sequence[Check] = ()) -> Diagnosis:
        """Check the journal, index, views and config. `fix` first repairs from the journal."""
        from ensemble.ledger import doctor

        if fix:
            doctor.repair(self.unchecked_store, self.identify().name)
        try:
            config: EnsembleError | dict[str, object] = self.config
        except EnsembleError as error:
            config = error
        return doctor.diagnose(self.unchecked_store, config, more_checks)
