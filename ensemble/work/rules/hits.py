"""Who hears of the lines that a change removed, and whether the person must."""

from __future__ import annotations

from ensemble.core.frozen import Frozen
from ensemble.core.names import HUMAN
from ensemble.work.rules.lines import is_text
from ensemble.work.rules.weave.model import NOBODY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.names import Name
    from ensemble.work.rules.weave.model import Deed, Weave


class Scene(Frozen):
    """One change to one file, as far as it matters here."""

    deed: Deed
    # Its candidates, and the names that they stand in for.
    names: Sequence[str]
    # It did nothing but take uncommitted work back.
    is_revert: bool
    # A file that git tracks is now as committed, and not by a commit.
    is_reset: bool

    @property
    def is_command(self) -> bool:
        """An agent's command may have done it, unlike a deliberate edit or the person."""
        return bool(self.deed.agents) and not self.deed.is_edit

    @property
    def discards(self) -> bool:
        """It is no rewriting of a draft, nor the deleting of a file that the call named."""
        return self.is_command and self.is_revert and (self.deed.is_probable or self.is_reset)


def may_be_saved_over(scene: Scene, weave: Weave, at: int) -> bool:
    """Tell whether a whole edit of the only suspect went as it does under a stale editor buffer.

    Its own git command would bring no new lines, and its own fixer would leave some of the edit.
    Its own generator would not bring back the file as it was before the edit.
    """
    edit, deed = weave.deeds[at], scene.deed
    is_own = edit.is_edit and (edit.agents, edit.member) == (deed.agents, deed.member)
    if not (is_own and deed.is_probable and scene.is_command and not scene.is_revert):
        return False
    work = [mark for _, mark in weave.iterate_work()]
    if any(mark.added == at and mark.removed == NOBODY for mark in work):
        return False
    newest = len(weave.deeds) - 1
    kept = (weave.texts[one] for one in weave.list_live() if weave.marks[one].added != newest)
    gone = sum(mark.removed == at and mark.added == NOBODY for mark in work)
    return gone == sum(mark.restores == at for mark in work) and any(map(is_text, kept))


def list_victims(scene: Scene, owners: Sequence[Name], member: str, is_handed: bool) -> list[Name]:
    """Of the `owners` of a removed line, which `member` wrote, give those who are told."""
    if all(owner == HUMAN for owner in owners):
        return [HUMAN] if scene.discards else []
    agents = [owner for owner in owners if owner != HUMAN]
    if len(scene.deed.agents) > 1:
        # What was only probably theirs is as likely to be the same program's output again.
        return [] if len(owners) > 1 else agents
    if any(owner in scene.names for owner in agents):
        is_siblings = member != scene.deed.member and len(owners) == 1
        return agents if is_siblings and scene.discards else []
    return [] if is_handed and not scene.discards else agents
