"""Taking, checking and releasing paths and resources."""

from __future__ import annotations

from ensemble.core.claims import map_claims
from ensemble.core.errors import EnsembleError
from ensemble.core.names import check_name
from ensemble.store.project import LedgerBase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.areas import Area
    from ensemble.core.draft import Draft
    from ensemble.core.records import Event, Report
    from ensemble.store.snapshot import Snapshot


class ClaimMethods(LedgerBase):
    def claim(
        self,
        *paths: str,
        agent: str | None = None,
        resources: Sequence[str] = (),
        reason: str | None = None,
        handoff: str | None = None,
        shared: bool = False,
        here: bool = False,
        ttl_seconds: float | None = None,
        wait_seconds: float = 0,
        force: bool = False,
    ) -> list[Event]:
        """Take every path, pattern and resource, or none. Return one event for each.

        A refusal has the code `claimed` (`timeout` after a wait) and the conflicts as its value.
        The claims end with `handoff`, after `ttl_seconds`, or when released.
        """
        from ensemble.core import granting

        name, areas = self.identify(agent).name, self._require_areas(paths, resources, here)

        def decide(draft: Draft) -> list[Event]:
            return granting.claim(
                draft,
                name,
                areas,
                claim_words=spell_arguments(paths, resources, here=here, shared=shared),
                reason=reason,
                handoff=handoff,
                shared=shared,
                ttl_seconds=ttl_seconds,
                force=force,
            )

        try:
            return self.store.write(decide)
        except EnsembleError as error:
            if error.code != "claimed" or wait_seconds <= 0:
                raise
        from ensemble.ledger.waiting import wait_for_claim

        return wait_for_claim(self.store, name, areas, shared, wait_seconds, decide)

    def release(
        self,
        *paths: str,
        agent: str | None = None,
        resources: Sequence[str] = (),
        force: bool = False,
    ) -> list[Event]:
        """Release the claims on exactly these paths and resources. `force` takes another's."""
        from ensemble.core import releasing

        name, areas = self.identify(agent).name, self._require_areas(paths, resources)
        return self.store.write(lambda draft: releasing.release(draft, name, areas, force=force))

    def release_all(self, *, agent: str | None = None) -> list[Event]:
        """Release everything that the agent holds."""
        from ensemble.core import releasing

        name = self.identify(agent).name
        return self.store.write(lambda draft: releasing.release_all(draft, name))

    def renew(
        self,
        *paths: str,
        agent: str | None = None,
        resources: Sequence[str] = (),
        ttl_seconds: float | None = None,
    ) -> list[Event]:
        """Restart these leases, or all of the agent's, for `ttl_seconds` or their own length."""
        from ensemble.core import granting

        name, areas = self.identify(agent).name, self.resolve_areas(paths, resources)
        return self.store.write(lambda draft: granting.renew(draft, name, areas, ttl_seconds))

    def check(
        self, *paths: str, agent: str | None = None, resources: Sequence[str] = ()
    ) -> list[Report]:
        """List other agents' claims on these paths, in the checkout where they lie."""
        from ensemble.core.conflicts import list_conflicts

        name, areas = self.identify(agent).name, self._require_areas(paths, resources, here=True)
        return self.store.preview(lambda draft: list_conflicts(draft, name, areas))

    def claims(self, path: str | None = None, *, agent: str | None = None) -> dict[str, Report]:
        """Map absolute paths to live claims: all, or those of `agent`, or those touching `path`."""
        area, now = None if path is None else self.workspace.resolve(path), self.stamp_now()
        holder = None if agent is None else check_name(agent)

        def query(snapshot: Snapshot) -> dict[str, Report]:
            found = snapshot.list_clashing(area, now) if area else snapshot.list_claims(now)
            chosen = (claim for claim in found if holder is None or claim.is_held_by(holder))
            return map_claims(chosen, self.workspace)

        return self.store.read(query)

    def _require_areas(
        self, paths: Sequence[str], resources: Sequence[str], here: bool = False
    ) -> list[Area]:
        if not paths and not resources:
            raise EnsembleError(
                "bad_path",
                "A path is required.",
                hint="Name a file, a folder, a quoted pattern, or --resource NAME.",
            )
        return self.resolve_areas(paths, resources, here=here)


def spell_arguments(
    paths: Sequence[str], resources: Sequence[str], *, here: bool = False, shared: bool = False
) -> list[str]:
    """Give the arguments with which `ensemble claim` would ask for the same thing."""
    words = [f"./{path}" if str(path).startswith("-") else str(path) for path in paths]
    words += [word for name in resources for word in ("--resource", name)]
    return words + ["--here"] * here + ["--shared"] * shared
