"""YAML as plain JSON data, at a bounded cost, with line numbers for errors.

Values are built from the parser's events, because `yaml.safe_load` expands aliases and recurses
without limit, and takes `2025-13-01` for a date that it cannot make.
"""

from __future__ import annotations

from collections.abc import Callable
from math import isfinite
from typing import Any, NamedTuple

import yaml

_NUMBER_CHARS_MAX = 64
_PLAIN_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float")}


class YamlError(Exception):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")
        self.line = line
        self.problem = problem


class YamlTooDeepError(YamlError):
    pass


class YamlTooLargeError(YamlError):
    pass


def _read_plain(text: str) -> object:
    """Read a word as YAML 1.1 does, where `no` is a boolean. A date stays text."""
    loader: Any = yaml.SafeLoader("")
    tag = loader.resolve(yaml.ScalarNode, text, (True, False))
    if tag not in _PLAIN_TAGS or len(text) > _NUMBER_CHARS_MAX:
        return text
    try:
        value = loader.construct_object(yaml.ScalarNode(tag, text))
    except (ValueError, KeyError, IndexError, yaml.YAMLError):
        return text
    return text if isinstance(value, float) and not isfinite(value) else value


class Dialect(NamedTuple):
    """How one kind of file is read. The defaults are those of ensemble's own files."""

    depth_max: int = 32
    # In characters, with every alias expanded.
    size_max: int = 4 * 1024 * 1024
    # What each value counts for besides its text.
    value_size: int = 40
    read_plain: Callable[[str], object] = _read_plain
    # Keys must be text, and may not repeat. Otherwise the last of two wins.
    is_strict: bool = True


_OWN_DIALECT = Dialect()


def parse_yaml_mapping(text: str, dialect: Dialect = _OWN_DIALECT) -> list[tuple[str, object, int]]:
    """Give each top-level key with its value and line."""
    builder = _Builder(text, dialect)
    try:
        value, line = builder.build_document()
    except yaml.MarkedYAMLError as error:
        # An open quote or bracket, or a missing colon, is noticed only on a later line.
        is_late = isinstance(error, yaml.scanner.ScannerError) or "flow" in (error.context or "")
        mark = (is_late and error.context_mark) or error.problem_mark
        raise YamlError(mark.line + 1 if mark else 1, error.problem or "not YAML") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise YamlError(line, "it holds a control character") from None
    except (ValueError, OverflowError):
        raise YamlError(1, "an escape or a number is out of range") from None
    if value is None:
        return []
    if not isinstance(value, dict):
        raise YamlError(line, "expected lines of the form `key: value`")
    return [(key, one, builder.lines.get(key, 1)) for key, one in value.items()]


def _find_line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _read_text(event: Any) -> str:
    """JSON tools escape an emoji as two surrogates, which PyYAML leaves apart."""
    return str(event.value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class _Builder:
    def __init__(self, text: str, dialect: Dialect) -> None:
        self.lines: dict[str, int] = {}
        self._dialect = dialect
        self._events = yaml.parse(text, Loader=yaml.SafeLoader)
        self._anchors: dict[str, tuple[object, int, int]] = {}
        self._size = 0

    def build_document(self) -> tuple[object, int]:
        value, line = None, 1
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                line = _find_line(event)
                if value is not None:
                    raise YamlError(line, "a second document begins")
                value, _ = self._build(event, 0)
        return value, line

    def _spend(self, event: Any, size: int, depth: int) -> None:
        self._size += size
        if depth > self._dialect.depth_max:
            raise YamlTooDeepError(_find_line(event), "it is nested too deeply")
        if self._size > self._dialect.size_max:
            raise YamlTooLargeError(_find_line(event), "it is too large")

    def _build(self, event: Any, depth: int) -> tuple[object, int]:
        """Give the value that starts at `event`, and how many levels it holds."""
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise YamlError(_find_line(event), "an unquoted value starts with `*`")
            value, size, height = self._anchors[event.anchor]
            self._spend(event, size, depth + height)
            return value, height
        before = self._size
        self._spend(event, self._dialect.value_size + len(getattr(event, "value", "")), depth)
        if isinstance(event, yaml.ScalarEvent):
            text, height = _read_text(event), 0
            value = text if event.style or event.tag else self._dialect.read_plain(text)
        else:
            value, height = self._build_collection(event, depth)
        if event.anchor:
            self._anchors[event.anchor] = (value, self._size - before, height)
        return value, height

    def _build_collection(self, start: Any, depth: int) -> tuple[object, int]:
        events, items, height = [], [], 0
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            item, levels = self._build(event, depth + 1)
            events.append(event)
            items.append(item)
            height = max(height, levels + 1)
        if isinstance(start, yaml.SequenceStartEvent):
            return items, height
        mapping: dict[str, object] = {}
        lines: dict[str, int] = {}
        for event, key, item in zip(events[::2], items[::2], items[1::2], strict=True):
            name = _read_text(event) if isinstance(event, yaml.ScalarEvent) else str(key)
            if self._dialect.is_strict and isinstance(key, (list, dict)):
                raise YamlError(_find_line(event), "a key must be plain text")
            if self._dialect.is_strict and name in lines:
                raise YamlError(_find_line(event), f"{name} is given twice")
            lines[name] = _find_line(event)
            if name == "<<" and isinstance(item, dict):
                mapping = {**item, **mapping}
            else:
                mapping[name] = item
        if depth == 0:
            self.lines = lines
        return mapping, height
