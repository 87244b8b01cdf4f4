"""Whose a change's lines are now, and who was handed them."""

from __future__ import annotations

from ensemble.core.claims.areas import Area, areas_clash
from ensemble.core.frozen import Frozen
from ensemble.core.mail.messages import list_workers
from ensemble.core.names import HUMAN, Name
from ensemble.store.changes.lines import list_gifts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping, Sequence

    from ensemble.core.reports import Message
    from ensemble.store.project import Project
    from ensemble.store.snapshot import Snapshot
    from ensemble.work.trees import Tree
    from ensemble.work.weaves import WovenFile


class Title(Frozen):
    # With several, they are candidates. The person is `human`.
    owners: tuple[Name, ...]
    # Those who got the result of the handoff that it was done for, or were given its path.
    heirs: tuple[Name, ...] = ()

    def is_only(self, names: Collection[str]) -> bool:
        return all(owner in names for owner in self.owners)

    def is_among(self, names: Collection[str]) -> bool:
        return any(owner in names for owner in self.owners)

    def is_handed_to(self, names: Collection[str]) -> bool:
        return any(heir in names for heir in self.heirs)


def find_titles(
    project: Project, tree: Tree, files: Mapping[str, WovenFile]
) -> dict[str, Sequence[Title]]:
    """Give, for each file, the title to each of its weave's changes."""
    deeds = [deed for file in files.values() for deed in file.weave.deeds if deed.agents]

    def gather(
        snapshot: Snapshot,
    ) -> tuple[dict[str, Message | None], list[tuple[int, Name, Name, Area]]]:
        handoffs = {
            one: snapshot.find_message(one) for one in {deed.about for deed in deeds} if one
        }
        gifts = [
            (seq, Name(gift.get("by") or ""), Name(gift["agent"]), Area.from_json(gift["area"]))
            for seq, gift in list_gifts(snapshot, min(deed.seq for deed in deeds))
            if gift.get("area")
        ]
        return handoffs, gifts

    handoffs, gifts = project.store.read(gather) if deeds else ({}, [])
    titles: dict[str, Sequence[Title]] = {}
    for path, file in files.items():
        area = Area(path, tree.checkout, literal=True, ignore_case=tree.ignores_case)
        given = [one[:3] for one in gifts if areas_clash(one[3], area, project.workspace)]
        made: dict[tuple[object, ...], Title] = {}
        titles[path] = row = []
        for deed in file.weave.deeds:
            takers = tuple(to for seq, by, to in given if seq > deed.seq and by in deed.agents)
            key = deed.party, deed.about, takers
            if key not in made:
                owners = (*deed.agents, *[HUMAN] * (deed.is_unsure or not deed.agents))
                made[key] = _pass_on(Title(owners, takers), handoffs.get(deed.about))
            row.append(made[key])
    return titles


def _pass_on(title: Title, handoff: Message | None) -> Title:
    if handoff is None:
        return title
    workers, former = list_workers(handoff), handoff.get("formerWorkers", ())
    owners = (workers[-1] if workers and one in former else one for one in title.owners)
    has_result = handoff["status"] == "done" and not handoff.get("failed") and handoff["from"]
    heirs = (*title.heirs, *[Name(handoff["from"] or "")] * bool(has_result))
    return Title(tuple(dict.fromkeys(owners)), heirs)
