"""A glance as the lines of one terminal screen. Users' text is never read as markup."""

from __future__ import annotations

from typing import NamedTuple

from rich.text import Text

from ensemble.core.formats.times import format_duration, parse_time
from ensemble.core.limits import COUNT_MAX
from ensemble.core.text import make_line, shorten
from ensemble.dashboard.rules.shapes import AgentCard, ClaimRow, FeedEntry, Glance, Standing
from ensemble.needs.rules.phrases import format_count, format_status_line, phrase_remedy
from ensemble.needs.rules.shapes import Need, Outline
from ensemble.needs.survey import KINDS

_NAME_CELLS_MAX = 18
_TEXT_CHARS_MAX = 300
_STYLES = {
    **dict.fromkeys(KINDS, "yellow"),
    **dict.fromkeys(("unread", "offered", "waiting", "asked"), "yellow"),
    **dict.fromkeys(("blocker", "blocked", "failed", "gone", "stuck", "error"), "red"),
    **dict.fromkeys(("overwritten", "dropped", "clash", "unchecked"), "red"),
    **dict.fromkeys(("working", "acked", "result"), "green"),
}
_MARKS = {"working": "●", "idle": "○", "waiting": "!", "failed": "!", "gone": "✕", "absent": "?"}
_BEGINNING = [
    "Nothing has happened here yet. To begin:",
    "  ensemble send claude 'Review src/' --from human",
    "  ensemble demo",
]


class _Section(NamedTuple):
    """`weights` says how many of the `total` items each row shows; a folder shows none."""

    title: str
    total: int | None
    rows: list[Text]
    weights: list[int] | None = None


def draw_screen(glance: Glance, width: int, height: int, *, routine: bool) -> list[Text]:
    """Give at most `height` lines, none wider than `width`."""
    sections = _list_sections(glance)
    lines = [_draw_header(glance, width, routine)]
    for section, room in zip(sections, _share_rows(sections, height - 1), strict=True):
        lines += _draw_section(section, room, width)
    for line in lines:
        line.no_wrap = True
        line.truncate(width, overflow="ellipsis")
    return lines[:height]


def _list_sections(glance: Glance) -> list[_Section]:
    counts, now = glance["counts"], glance["now"]
    names = max((len(agent["name"]) for agent in glance["agents"]), default=0)
    agents = [_draw_agent(one, min(names, _NAME_CELLS_MAX)) for one in glance["agents"]]
    handoffs = [_draw_handoff(handoff, now) for handoff in glance["handoffs"]]
    feed = [_draw_entry(entry, now) for entry in glance["feed"]]
    is_begun = counts["claims"] or any(one["uncommitted"] for one in glance["agents"])
    if all(entry["kind"] == "init" for entry in glance["feed"]) and not is_begun:
        feed += [Text(f" {line}", "dim") for line in _BEGINNING]
    weights = [len(row["claims"]) for row in glance["claims"]]
    tree = [_draw_branch(row, now) for row in glance["claims"]]
    return [
        _Section("Needs you", counts["needs"], [_draw_need(one, now) for one in glance["needs"]]),
        _Section("Agents", counts["agents"], agents),
        _Section("Open handoffs", counts["handoffs"], handoffs),
        _Section("Claims", counts["claims"], tree, weights),
        _Section("Feed", None, feed),
    ]


def _share_rows(sections: list[_Section], height: int) -> list[int]:
    """Deal out rows in turns. Once each section has one, needs and agents get two a turn."""
    shares, left = [0] * len(sections), height - len(sections)
    turns = [*range(len(sections))]
    while left > 0 and any(shares[at] < len(sections[at].rows) for at in turns):
        for at in turns:
            if left and shares[at] < len(sections[at].rows):
                shares[at] += 1
                left -= 1
        turns = [0, 1, *range(len(sections))]
    return shares


def _draw_header(glance: Glance, width: int, routine: bool) -> Text:
    style = "bold yellow" if glance["counts"]["needs"] else "green"
    left = Text.assemble(
        (_clean(glance["project"], 20), "bold"), "  ", (format_status_line(glance["counts"]), style)
    )
    keys = f"a {'less' if routine else 'all'} · q quit"
    gap = width - left.cell_len - len(keys)
    return Text.assemble(left, " " * gap, (keys, "dim")) if gap > 0 else left


def _draw_section(section: _Section, room: int, width: int) -> list[Text]:
    count = "" if section.total is None else f" {format_count(section.total)}"
    shown = sum(section.weights[:room]) if section.weights else room
    unseen = section.total - shown if section.total else 0
    more = f" {unseen} more" if unseen else ""
    if (section.total or 0) > COUNT_MAX:
        more = " many more"
    rule = "─" * (width - len(section.title + count + more) - 1)
    heading = Text.assemble((section.title, "bold"), count, (f" {rule}{more}", "dim"))
    return [heading, *section.rows[:room]]


def _clean(text: str | None, chars_max: int = _TEXT_CHARS_MAX) -> str:
    return make_line(shorten(text or "", chars_max))


def _draw_age(ts: str | None, now: float) -> tuple[str, str]:
    then = parse_time(ts)
    return f"{'' if then is None else format_duration(now - then):>4} ", "dim"


def _draw_word(word: str, cells: int) -> tuple[str, str]:
    return f"{word:<{cells}} ", _STYLES.get(word, "dim")


def _draw_id(item: Need | Outline) -> tuple[str, str]:
    """Commands take any unique start of an id."""
    handle = item.get("messageId") or ""
    return f"{handle[4:10] if handle.startswith('msg_') else '':<6} ", "dim"


def _draw_need(need: Need, now: float) -> Text:
    detail = _clean(need.get("reason") or need["text"])
    sentence = _clean(" ".join(filter(None, (need["agent"], need["says"]))))
    sentence += ": " if detail else ""
    return Text.assemble(
        _draw_age(need["ts"], now),
        _draw_id(need),
        (sentence, _STYLES[need["kind"]]),
        detail,
        *((f" Later: {_clean(one['text'])}", "bold") for one in need.get("followUps", ())),
    )


def draw_needs(glance: Standing) -> list[Text]:
    """Give the needs with their remedies, for a terminal that scrolls."""
    needs, total = glance["needs"], glance["counts"]["needs"]
    lines = [Text(format_status_line(glance["counts"]), "bold yellow" if total else "green")]
    for need in needs:
        remedy = make_line(phrase_remedy(need))
        lines += [_draw_need(need, glance["now"]), Text(f"{'':12}{remedy}", "dim")]
    if total > len(needs):
        lines.append(Text("The rest follow as you clear these.", "dim"))
    return lines


def _draw_agent(agent: AgentCard, name_cells: int) -> Text:
    state, unread = agent["state"], agent["unread"]
    task, changed = agent["task"], agent["uncommittedCount"]
    return Text.assemble(
        (f"   {_MARKS[state]} ", _STYLES.get(state, "dim")),
        (f"{shorten(agent['name'], _NAME_CELLS_MAX):<{name_cells}} ", "bold"),
        (f"{_clean(agent['runtime'], 7):<7} ", "dim"),
        _draw_word(state, 7),
        (f"{f'{format_count(unread)} unread' if unread else '':<9} ", "yellow"),
        (f"{_clean(agent['branch'], _NAME_CELLS_MAX)} " if agent["branch"] else "", "cyan"),
        (f"{changed} uncommitted " if changed else "", "dim"),
        _draw_word(task["state"], 0) if task and task["typed"] else "",
        _clean(task["text"]) if task else "",
    )


def _draw_handoff(handoff: Outline, now: float) -> Text:
    return Text.assemble(
        _draw_age(handoff["ts"], now),
        _draw_id(handoff),
        _draw_word(handoff["state"], 7),
        (f"{handoff['from']} → {handoff['to']} ", "bold"),
        _clean(handoff["text"]),
    )


def _draw_branch(row: ClaimRow, now: float) -> Text:
    line = Text.assemble(" " * (5 + 2 * row["depth"]), (_clean(row["name"]), "cyan"))
    for claim in row["claims"]:
        end = parse_time(claim.get("expiresAt"))
        terms = [
            "shared" if claim.get("shared") else "",
            "auto" if claim.get("auto") else "",
            "" if end is None else f"{format_duration(end - now)} left",
            _clean(claim.get("reason")),
        ]
        line.append(f"  {claim['agent']} ", "bold").append(", ".join(filter(None, terms)), "dim")
    return line


def _draw_entry(entry: FeedEntry, now: float) -> Text:
    target = f'"{entry["about"]}"' if "about" in entry else entry.get("to") or entry.get("path")
    others = f"and {entry['others']} more" if "others" in entry else ""
    sentence = " ".join(filter(None, (entry["actor"], entry["verb"], target, others)))
    text = f"  {_clean(entry['text'])}" if entry.get("text") else ""
    return Text.assemble(_draw_age(entry["ts"], now), _clean(sentence), (text, "dim"))
