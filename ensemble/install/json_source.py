"""Editing JSON text in place, so that all else in the user's file keeps its exact spelling."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

Route: TypeAlias = Sequence[str | int]

_DECODER = json.JSONDecoder()
_GAP = re.compile(r"[ \t\r\n,:]*")
_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*"?|(//[^\r\n]*|/\*.*?\*/)|/\*.*', re.DOTALL)
_INDENT = re.compile(r"\n([ \t]+)")


class _Child(NamedTuple):
    key: str | int
    start: int
    value_start: int
    end: int


def blank_comments(text: str) -> str:
    """Put spaces in place of `//` and `/* */` comments, so that every position stays the same."""

    def blank(found: re.Match[str]) -> str:
        return re.sub(r"[^\r\n]", " ", found[0]) if found[1] else found[0]

    return _STRING_OR_COMMENT.sub(blank, text) if "//" in text or "/*" in text else text


def parse_strictly(text: str) -> Any:
    """Raise `ValueError` also where a key is given twice, since an edit could go to either."""

    def build(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found = dict(pairs)
        if len(found) < len(pairs):
            keys = [key for key, _ in pairs]
            raise ValueError(f"{next(key for key in keys if keys.count(key) > 1)!r} is given twice")
        return found

    try:
        return json.loads(text, object_pairs_hook=build)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _skip(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _list_children(text: str, opening: int) -> tuple[list[_Child], int]:
    """Give the members or items of the container that opens there, and where it closes."""
    children: list[_Child] = []
    position = _skip(text, opening + 1)
    while text[position] not in "]}":
        key, value_start = len(children), position
        if text[opening] == "{":
            key, after = _DECODER.raw_decode(text, position)
            value_start = _skip(text, after)
        end = _DECODER.raw_decode(text, value_start)[1]
        children.append(_Child(key, position, value_start, end))
        position = _skip(text, end)
    return children, position


def _locate(text: str, route: Route) -> int:
    position = _skip(text, 0)
    for key in route:
        position = next(
            one for one in _list_children(text, position)[0] if one.key == key
        ).value_start
    return position


def _find_margin(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _find_style(text: str) -> tuple[str, str]:
    """Give the file's line end and its unit of indentation."""
    indent = _INDENT.search(text)
    return "\r\n" if "\r\n" in text else "\n", indent[1] if indent else "  "


def _spell(text: str, value: object, margin: str) -> str:
    newline, unit = _find_style(text)
    return json.dumps(value, indent=unit, ensure_ascii=False).replace("\n", newline + margin)


def append(text: str, route: Route, key: str | None, value: object) -> str:
    """Add a last member to the object at `route`, or with no key a last item to the list."""
    plain = blank_comments(text)
    opening = _locate(plain, route)
    children, closing = _list_children(plain, opening)
    newline, unit = _find_style(text)
    label = "" if key is None else json.dumps(key, ensure_ascii=False) + ": "
    start = children[-1].end if children else opening + 1
    comments = text[start:closing].rstrip()
    if not children:
        outer = _find_margin(text, opening)
        inner = f"{newline}{outer}{unit}{label}{_spell(text, value, outer + unit)}{newline}{outer}"
        return text[:start] + comments + inner + text[closing:]
    if "//" in comments or "\n" in text[opening : children[0].start]:
        margin = _find_margin(text, children[0].start)
        addition = f"{newline}{margin}{label}{_spell(text, value, margin)}"
    else:
        addition = f" {label}{json.dumps(value, ensure_ascii=False)}"
    return f"{text[:start]},{comments}{addition}{text[start + len(comments) :]}"


def replace(text: str, route: Route, value: object) -> str:
    plain = blank_comments(text)
    start = _locate(plain, route)
    end = _DECODER.raw_decode(plain, start)[1]
    return text[:start] + _spell(text, value, _find_margin(text, start)) + text[end:]


def delete(text: str, route: Route, filling: str | None = None) -> str:
    """Undo `append`, and keep the comments around. An emptied container ends with `filling`."""
    plain = blank_comments(text)
    opening = _locate(plain, route[:-1])
    children, closing = _list_children(plain, opening)
    at = next(at for at, child in enumerate(children) if child.key == route[-1])
    child = children[at]
    if len(children) == 1:
        comments, rest = text[opening + 1 : child.start].rstrip(), text[child.end : closing]
        if not rest.strip() and (filling is not None or not comments):
            rest = filling or ""
        return _join(text[: opening + 1], comments, rest + text[closing:])
    if at == 0:
        comma = plain.index(",", child.end)
        return text[: child.start] + (text[child.end : comma] + text[comma + 1 :]).lstrip()
    start = children[at - 1].end
    comma = plain.index(",", start)
    comments = (text[start:comma] + text[comma + 1 : child.start]).rstrip()
    return _join(text[:start], comments, text[child.end :])


def _join(head: str, comments: str, tail: str) -> str:
    """A `//` comment must not swallow what now follows it."""
    is_open = blank_comments(comments + "x").endswith(" ")
    needs_break = is_open and not tail.lstrip(" \t").startswith(("\r", "\n"))
    return head + comments + (_find_style(head)[0] if needs_break else "") + tail


def read_filling(text: str, route: Route) -> tuple[str, str] | None:
    """Give the comments in an empty container and the white space after them, or else `None`."""
    plain = blank_comments(text)
    opening = _locate(plain, route)
    children, closing = _list_children(plain, opening)
    inside = text[opening + 1 : closing]
    return None if children else (inside.rstrip(), inside[len(inside.rstrip()) :])
