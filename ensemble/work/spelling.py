"""One name for each file, on a disk where `Lib/A.py` and `lib/a.py` are the same."""

from __future__ import annotations

from ensemble.core.frozen import replace
from ensemble.system.paths import fold_case, match_case

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

    from ensemble.work.moves import Journey
    from ensemble.work.scan import Blob, Scan
    from ensemble.work.trees import Tree


class Speller:
    """A file keeps the name that it is `known` by, so a rename that changes only case is no change.

    Git's name for it, a tool's and the disk's may all differ.
    """

    def __init__(self, tree: Tree, known: Iterable[str]) -> None:
        self._tree = tree
        self._names = {fold_case(path): path for path in known}
        self._listings: dict[str, dict[str, str]] = {}

    def spell(self, path: str) -> str:
        key = fold_case(path)
        if key not in self._names:
            prefix = self._tree.prefix if path.startswith(self._tree.prefix) else ""
            inner = match_case(self._tree.folder, path[len(prefix) :], self._listings)
            self._names[key] = prefix + inner
        return self._names[key]

    def spell_all(self, paths: Iterable[str]) -> list[str]:
        return [*dict.fromkeys(map(self.spell, paths))]

    def spell_scan(self, scan: Scan) -> Scan:
        listed: dict[str, Blob] = {}
        for path, blob in scan.listed.items():
            # After `git mv a A`, git lists one as deleted and the other as new.
            if blob.id or self.spell(path) not in listed:
                listed[self.spell(path)] = blob
        return replace(
            scan,
            listed=listed,
            staged=frozenset(self.spell_all(scan.staged)),
            ignored=tuple(self.spell_all(scan.ignored)),
            scope=None if scan.scope is None else tuple(self.spell_all(scan.scope)),
        )

    def spell_journey(self, journey: Journey) -> Journey:
        return replace(
            journey,
            differing=self._join(journey.differing),
            committed=self._join(journey.committed),
        )

    def _join(self, files: Mapping[str, tuple[Blob, Blob]]) -> dict[str, tuple[Blob, Blob]]:
        joined: dict[str, tuple[Blob, Blob]] = {}
        for path, (old, new) in files.items():
            first = joined.get(self.spell(path), (old, new))
            joined[self.spell(path)] = old if old.id else first[0], new if new.id else first[1]
        return joined
