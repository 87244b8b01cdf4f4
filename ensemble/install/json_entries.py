"""Entries in a JSON settings file."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ensemble.install import json_source
from ensemble.install.files import refuse_file
from ensemble.install.json_source import Route
from ensemble.install.memo import FileMemo
from ensemble.install.site import CLIENT_WORDS
from ensemble.system.paths import read_program_name
from ensemble.system.quoting import read_command

HOOK_TIMEOUT_SECONDS = 10


def read_hook_program(command: object) -> str | None:
    """Give the program of a plain `ensemble hook` command. Being one is a hook entry's mark."""
    try:
        words = read_command(command) if isinstance(command, str) else []
    except ValueError:
        return None
    if tuple(words[: len(CLIENT_WORDS)]) == CLIENT_WORDS:
        del words[: len(CLIENT_WORDS) + 1]
    if words[1:2] in (["-P"], ["-I"]):
        del words[1]
    own = words[2:] if words[1:2] == ["-m"] else words
    is_plain = not any(char in word for word in own[1:] for char in ";&|<>")
    if own[1:2] == ["hook"] and read_program_name(own[0]) == "ensemble" and is_plain:
        return words[0]
    return None


def make_hook(file: str, event: str, command: str, matcher: str = "", **more: object) -> JsonItem:
    """Make the entry for one event, in the shape that Claude Code and Codex share."""
    handler = {"type": "command", "command": command, "timeout": HOOK_TIMEOUT_SECONDS, **more}
    group = {"matcher": matcher, "hooks": [handler]} if matcher else {"hooks": [handler]}
    return JsonItem(file, ("hooks", event), group)


@dataclass(frozen=True)
class JsonEntry:
    """`allows_comments` is for a file whose own program reads it with comments."""

    file: str
    route: tuple[str, ...]
    value: object
    allows_comments: bool = False

    def _descend(self, text: str, route: tuple[str, ...]) -> tuple[Any, int]:
        """Follow `route` as far as it exists. Give what is there, and the number of steps taken."""
        plain = json_source.blank_comments(text) if self.allows_comments else text
        try:
            found = json_source.parse_strictly(plain) if text.strip() else {}
        except ValueError as error:
            raise refuse_file(self.file, f"it is not valid JSON ({error})") from None
        for depth, key in enumerate(route):
            if not isinstance(found, dict):
                where = ".".join(route[:depth]) or "its top level"
                raise refuse_file(self.file, f"{where} is not an object")
            if key not in found:
                return found, depth
            found = found[key]
        return found, len(route)

    def _insert(self, text: str, route: tuple[str, ...], key: str | None, memo: FileMemo) -> str:
        """Add to the container at `route`, making what is missing of the way there."""
        value, depth = self.value, self._descend(text, route)[1]
        if not text.strip():
            memo.blank, text = text, "{}\n"
        elif filling := json_source.read_filling(text, route[:depth]):
            memo.empty[json.dumps(route[:depth])] = filling[1]
        for missing in reversed(route[depth:]):
            key, value = missing, [value] if key is None else {key: value}
        return json_source.append(text, route[:depth], key, value)

    def _note_users_own(self, memo: FileMemo) -> None:
        if not memo.installed:
            memo.had.append([*self.route, self.value])

    def _was_added(self, memo: FileMemo) -> bool:
        return memo.installed and [*self.route, self.value] not in memo.had


@dataclass(frozen=True)
class JsonItem(JsonEntry):
    """An item of the list at `route`.

    A hook is known by its command. Any other value is ours unless the user had it first.
    """

    def is_in(self, text: str) -> bool:
        return bool(self.list_programs(text))

    def list_programs(self, text: str) -> list[str]:
        return [program for _, program in self._list_marked(self._read(text))]

    def add(self, text: str, memo: FileMemo) -> str:
        items = self._read(text)
        marked = [route for route, _ in self._list_marked(items)]
        if self.value in items:
            if not marked:
                self._note_users_own(memo)
            return text
        if marked:
            # In place, since Codex ties its trust in the user's other hooks to their positions.
            # A group that the user has added to keeps its own shape.
            if len(marked[0]) == 1 or not isinstance(self.value, dict):
                return json_source.replace(text, (*self.route, *marked[0]), self.value)
            if items[int(marked[0][0])].get("matcher") == self.value.get("matcher"):
                return json_source.replace(text, (*self.route, *marked[0]), self.value["hooks"][0])
            # Its matcher is the user's too, so ours moves out to get a new one.
            text = json_source.delete(text, (*self.route, *marked[0]), None)
        return self._insert(text, self.route, None, memo)

    def remove(self, text: str, memo: FileMemo) -> str:
        items = self._read(text)
        routes = [route for route, _ in self._list_marked(items)]
        if not routes and self._was_added(memo) and self.value in items:
            routes = [(items.index(self.value),)]
        for route in reversed(routes):
            text = _delete(text, (*self.route, *route), memo)
        return text

    def _read(self, text: str) -> list[Any]:
        found, depth = self._descend(text, self.route)
        if depth == len(self.route) and not isinstance(found, list):
            raise refuse_file(self.file, f"{'.'.join(self.route)} is not a list")
        return found if depth == len(self.route) else []

    def _list_marked(self, items: list[Any]) -> Iterator[tuple[Route, str]]:
        """Find our handlers: as items, as all of a group, or beside the user's in a group."""
        if not isinstance(self.value, dict):
            return
        for at, item in enumerate(items):
            inner = item.get("hooks") if isinstance(item, dict) else None
            handlers = inner if isinstance(inner, list) else [item]
            for position, handler in enumerate(handlers):
                program = isinstance(handler, dict) and read_hook_program(handler.get("command"))
                if program:
                    yield ((at,) if len(handlers) == 1 else (at, "hooks", position)), program


@dataclass(frozen=True)
class JsonPath(JsonItem):
    """An item that is a path within the project, and so changes when the project is moved."""

    def add(self, text: str, memo: FileMemo) -> str:
        text = super().add(self._remove_former(text, memo), memo)
        memo.path = str(self.value)
        return text

    def remove(self, text: str, memo: FileMemo) -> str:
        return super().remove(self._remove_former(text, memo), memo)

    def _remove_former(self, text: str, memo: FileMemo) -> str:
        former = memo.path or self.value
        if former == self.value:
            return text
        return JsonItem(self.file, self.route, former, self.allows_comments).remove(text, memo)


@dataclass(frozen=True)
class JsonMember(JsonEntry):
    """The member at `route`, such as `mcpServers.ensemble`.

    One whose key is `ensemble` is ours by that name. Any other is left as it is if the user had it.
    """

    def read(self, text: str) -> object:
        found, depth = self._descend(text, self.route)
        return found if depth == len(self.route) else None

    def is_in(self, text: str) -> bool:
        is_there = self._descend(text, self.route)[1] == len(self.route)
        return is_there and self.route[-1] == "ensemble"

    def add(self, text: str, memo: FileMemo) -> str:
        found, depth = self._descend(text, self.route)
        if depth < len(self.route):
            return self._insert(text, self.route[:-1], self.route[-1], memo)
        if self.is_in(text):
            return (
                text if found == self.value else json_source.replace(text, self.route, self.value)
            )
        self._note_users_own(memo)
        return text

    def remove(self, text: str, memo: FileMemo) -> str:
        found, depth = self._descend(text, self.route)
        is_unchanged = depth == len(self.route) and found == self.value
        if self.is_in(text) or (is_unchanged and self._was_added(memo)):
            return _delete(text, self.route, memo)
        return text


@dataclass(frozen=True)
class JsonHeader(JsonMember):
    """A member that the rest of the file needs, such as its version. List it before the rest."""

    def remove(self, text: str, memo: FileMemo) -> str:
        is_alone = len(self._descend(text, ())[0]) == 1
        return super().remove(text, memo) if is_alone or memo.existed else text


def _delete(text: str, route: Route, memo: FileMemo) -> str:
    """Take something out, and with it each container that was made for it."""
    while route:
        filling = memo.empty.get(json.dumps(route[:-1]))
        text, route = json_source.delete(text, route, filling), route[:-1]
        left = json_source.read_filling(text, route)
        if left is None or left[0] or filling is not None:
            return text
    return memo.blank if text.strip() == "{}" else text
