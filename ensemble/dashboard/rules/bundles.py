"""One deed is one entry of the feed, however many events it took."""

from __future__ import annotations

from ensemble.dashboard.rules.feed import TOLD_EVERYONE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.dashboard.rules.shapes import FeedEntry

BUNDLED_PATHS_MAX = 200
_SAME_DEED = ("ts", "kind", "actor", "verb", "former", "text")


def absorb(bundle: FeedEntry, earlier: FeedEntry) -> bool:
    """Fold the entry before `bundle` into it, if both are claims or copies of one command."""
    is_plural = "path" in earlier or earlier["verb"] == TOLD_EVERYONE
    if not is_plural or any(bundle.get(key) != earlier.get(key) for key in _SAME_DEED):
        return False
    bundle["start"] = earlier["seq"]
    if "path" in earlier:
        paths = bundle.get("paths") or [bundle["path"]]
        bundle["paths"] = [earlier["path"], *paths][:BUNDLED_PATHS_MAX]
        bundle["path"] = earlier["path"]
        bundle["others"] = bundle.get("others", 0) + 1
    return True
