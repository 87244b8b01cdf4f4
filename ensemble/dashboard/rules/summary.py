"""`status` as text, in few enough characters that a model can afford to ask often."""

from __future__ import annotations

from ensemble.core.frozen import Frozen
from ensemble.core.names import HUMAN, Name
from ensemble.core.text import make_line, shorten
from ensemble.needs.rules.phrases import format_count, format_status_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from ensemble.dashboard.rules.shapes import AgentCard, Standing

# For up to five agents. Each further one adds its share.
STATUS_CHARS_MAX = 1500
_AGENTS_IN_BUDGET = 5
_ID_CHARS = len("msg_") + 8
_AWAY = ("gone", "absent")
_OVER = ("done", "left", "cancelled")


class Detail(Frozen):
    """How many characters of a text and of a list of files, and how many needs, are shown."""

    text: int
    files: int
    needs: int


FULL = Detail(100, 160, 8)
_DETAILS = (FULL, Detail(70, 80, 5), Detail(50, 45, 3), Detail(36, 28, 2), Detail(24, 0, 1))


def summarise_standing(standing: Standing, reader: str) -> str:
    """The needs come without their remedies, which are for the person to run and not a model."""
    agents = max(len(standing["agents"]), _AGENTS_IN_BUDGET)
    for detail in _DETAILS:
        lines = [*list_work_lines(standing, reader, detail), *_list_need_lines(standing, detail)]
        text = "".join(make_line(line) + "\n" for line in lines)
        if len(text) < STATUS_CHARS_MAX * agents // _AGENTS_IN_BUDGET:
            break
    return text


def list_work_lines(standing: Standing, reader: str, detail: Detail) -> Iterator[str]:
    away = []
    for card in standing["agents"]:
        is_busy = card["task"] and card["task"]["state"] not in _OVER
        has_files = card["uncommitted"] or card["claimed"]
        if card["state"] in _AWAY and not (is_busy or has_files or card["unread"]):
            away.append(card["name"])
        else:
            yield from _describe_agent(card, reader, detail)
    if away:
        yield f"gone: {_list_some(away, len(away), detail.files)}"
    if not standing["agents"]:
        yield "No agents."
    if unread := standing["personUnread"]:
        yield f"{HUMAN} (the person): {format_count(unread)} unread"
    conflicts = standing["conflicts"]
    for one in conflicts[: detail.needs]:
        branches = " and ".join(shorten(name, detail.text) for name in one["branches"])
        paths = _list_some(one["paths"], len(one["paths"]), detail.files)
        yield f"{branches} will conflict: {paths}"
    if len(conflicts) > detail.needs:
        yield f"{len(conflicts) - detail.needs} more pairs of branches will conflict"


def _describe_agent(card: AgentCard, reader: str, detail: Detail) -> Iterator[str]:
    facts = (
        card["state"],
        card["branch"] and f"on {shorten(card['branch'], detail.text)}",
        card["unread"] and f"{format_count(card['unread'])} unread",
    )
    who = card["name"] + " (you)" * (Name(reader) == card["name"])
    yield f"{who}: {', '.join(str(fact) for fact in facts if fact)}"
    if task := card["task"]:
        kind = "task" if task["typed"] else f"handoff from {task['from']}"
        words = shorten(task["text"], detail.text)
        yield f"  {kind} {task['messageId'][:_ID_CHARS]} ({task['state']}) | {words}"
    if card["uncommitted"]:
        paths = _list_some(card["uncommitted"], card["uncommittedCount"], detail.files)
        yield f"  uncommitted: {paths}"
    if card["claimed"]:
        yield f"  claimed: {_list_some(card['claimed'], card['claimedCount'], detail.files)}"


def _list_some(names: Sequence[str], count: int, chars_max: int) -> str:
    shown: list[str] = []
    for name in names:
        if len(", ".join([*shown, name])) > chars_max:
            break
        shown.append(name)
    if names and not shown and chars_max:
        shown = ["…" + names[0][1 - chars_max :]]
    rest = count - len(shown)
    return ", ".join(shown) + f" +{format_count(rest)}" * bool(rest) if shown else str(count)


def _list_need_lines(standing: Standing, detail: Detail) -> Iterator[str]:
    needs, total = standing["needs"][: detail.needs], standing["counts"]["needs"]
    if not total:
        yield format_status_line(standing["counts"])
        return
    yield f"{format_count(total)} need{'s' * (total == 1)} the person:"
    for need in needs:
        words = shorten(need.get("reason") or need["text"], detail.text)
        sentence = " ".join(filter(None, (need["agent"], need["says"])))
        yield f"- {shorten(sentence, FULL.text)}" + f" | {words}" * bool(words)
    if total > len(needs):
        yield "- more: ensemble resume"
