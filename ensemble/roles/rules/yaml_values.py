"""YAML to plain values, at a bounded cost.

Values are built from the parser's events because `yaml.safe_load` expands aliases without limit,
recurses without limit, and follows YAML 1.1, where `no` is a boolean and `2025-13-01` is a crash.
Claude Code follows YAML 1.2.
"""

from __future__ import annotations

import re
from typing import Any

import yaml

from ensemble.core.errors import EnsembleError
from ensemble.roles.rules.limits import FRONTMATTER_DEPTH_MAX, FRONTMATTER_EXPANDED_MAX

_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_NUMBER = re.compile(r"[-+]?[0-9]{1,18}(\.[0-9]{1,18})?")


class NotYaml(Exception):
    """The text is not a YAML mapping. `line` counts from 0."""

    def __init__(self, problem: str, line: int) -> None:
        super().__init__(problem)
        self.line = line


def refuse_frontmatter(cause: str) -> EnsembleError:
    return EnsembleError(
        "frontmatter_limit",
        f"The frontmatter {cause}.",
        hint="Keep the frontmatter to short, plain fields, and move long text into the body.",
    )


def load_mapping(text: str) -> tuple[dict[str, Any], dict[str, int]]:
    """Return the top-level fields and the line of each, from 0. A repeated key keeps its last."""
    builder = _Builder(text)
    try:
        value = builder.build_document()
    except yaml.MarkedYAMLError as error:
        # The scanner notices an open quote or a missing colon only on a later line.
        scanning = isinstance(error, yaml.scanner.ScannerError)
        mark = (scanning and error.context_mark) or error.problem_mark
        raise NotYaml(error.problem or "not YAML", mark.line if mark else 0) from None
    except yaml.reader.ReaderError as error:
        raise NotYaml("a control character", text.count("\n", 0, error.position)) from None
    except (ValueError, OverflowError):
        raise NotYaml("an escape or a number is out of range", 0) from None
    if value is None:
        return {}, {}
    if not isinstance(value, dict):
        raise NotYaml("expected `key: value` lines", 0)
    return value, builder.lines


def _resolve(event: Any) -> object:
    # JSON writes an emoji as two escapes, which PyYAML leaves as two lone surrogates.
    text: str = event.value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if event.style or event.tag:
        return text
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if number := _NUMBER.fullmatch(text):
        return float(text) if number[1] else int(text)
    return text


class _Builder:
    def __init__(self, text: str) -> None:
        self.events = yaml.parse(text, Loader=yaml.SafeLoader)
        self.anchors: dict[str, tuple[object, int, int]] = {}
        self.lines: dict[str, int] = {}
        self.size = 0

    def build_document(self) -> object:
        value = None
        for event in self.events:
            if isinstance(event, yaml.NodeEvent):
                if value is not None:
                    raise NotYaml("a second document", 0)
                value, _ = self.build(event, 0)
        return value

    def spend(self, size: int, depth: int) -> None:
        self.size += size
        if depth > FRONTMATTER_DEPTH_MAX:
            raise refuse_frontmatter(f"is nested more than {FRONTMATTER_DEPTH_MAX} deep")
        if self.size > FRONTMATTER_EXPANDED_MAX:
            raise refuse_frontmatter(
                f"has aliases that expand past {FRONTMATTER_EXPANDED_MAX:,} characters"
            )

    def build(self, event: Any, depth: int) -> tuple[object, int]:
        """Return the value that starts at `event`, and how many levels it holds."""
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise NotYaml("an unquoted value starts with `*`", 0)
            value, size, height = self.anchors[event.anchor]
            self.spend(size, depth + height)
            return value, height
        before = self.size
        self.spend(1 + len(getattr(event, "value", "")), depth)
        if isinstance(event, yaml.ScalarEvent):
            value, height = _resolve(event), 0
        else:
            value, height = self.build_collection(event, depth)
        if event.anchor:
            self.anchors[event.anchor] = (value, self.size - before, height)
        return value, height

    def build_collection(self, start: Any, depth: int) -> tuple[object, int]:
        items, lines, height = [], [], 0
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            item, levels = self.build(event, depth + 1)
            items.append(item)
            lines.append(event.start_mark.line if event.start_mark else 0)
            height = max(height, levels + 1)
        if isinstance(start, yaml.SequenceStartEvent):
            return items, height
        mapping: dict[str, object] = {}
        for key, item, line in zip(items[::2], items[1::2], lines[::2], strict=True):
            merged = item if key == "<<" and isinstance(item, dict) else {}
            for name, inherited in merged.items():
                mapping.setdefault(name, inherited)
            if not merged:
                mapping[str(key)] = item
            if depth == 0:
                self.lines[str(key)] = line
        return mapping, height
