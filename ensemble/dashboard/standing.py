"""What `status` tells: who is doing what, which branches will conflict, and the needs."""

from __future__ import annotations

from ensemble.core.claims.areas import MAIN_CHECKOUT
from ensemble.dashboard.cards import add_uncommitted, gather_uncommitted, list_cards
from ensemble.dashboard.glance import count_survey
from ensemble.needs.survey import read_survey

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.dashboard.rules.shapes import Standing
    from ensemble.needs.survey import Survey
    from ensemble.store.project import Project


def take_standing(project: Project) -> Standing:
    def read(survey: Survey) -> Standing:
        people = map(survey.snapshot.find_journalled_agent, survey.company.people)
        return {
            "counts": count_survey(survey),
            "agents": list_cards(survey),
            "personUnread": sum(one.unread for one in people if one),
            "conflicts": [],
            "needs": survey.describe_first(),
            "now": survey.seconds,
        }

    standing = read_survey(project, read)
    uncommitted = gather_uncommitted(project)
    add_uncommitted(standing["agents"], uncommitted.values())
    placed = (card["checkout"] for card in standing["agents"] if card["checkout"])
    checkouts = dict.fromkeys((MAIN_CHECKOUT, *placed, *uncommitted))
    if len(checkouts) > 1:
        from ensemble.dashboard.branches import list_conflicts

        paths = {one: [work.path for work in uncommitted.get(one, ())] for one in checkouts}
        standing["conflicts"] = list_conflicts(project, paths)
    return standing
