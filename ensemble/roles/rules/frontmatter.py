"""Markdown with frontmatter, read as Claude Code 2.1 reads it.

Claude Code tries YAML, then tries again with awkward one-line values quoted, then ignores the
frontmatter. Where it gives up, the fields are still recovered one by one, with a `flaw`.
"""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

from ensemble.core.errors import EnsembleError
from ensemble.core.formats.yamltext import YamlError
from ensemble.roles.rules.limits import FRONTMATTER_CHARS_MAX
from ensemble.roles.rules.yaml_values import load_mapping, refuse_frontmatter

_OPENING = re.compile(r"---[ \t]*\n")
_CLOSING = re.compile(r"^---[ \t]*$\n?", re.MULTILINE)
_FIELD = re.compile(r"([A-Za-z_][\w-]*):(?:[ \t]+(.*))?")
_AWKWARD = re.compile(r"[{}\[\]*&#!|>%@`\t]|: |:$")
_BLOCK_HEADER = re.compile(r"[|>][-+0-9]{0,2}(?:\s+#.*)?")
_FIRST_FIELD_LINE = 2


class Flaw(NamedTuple):
    """Why Claude Code ignores this frontmatter."""

    line: int
    message: str
    fix: str


class Document(NamedTuple):
    fields: dict[str, Any]
    field_lines: dict[str, int]
    body: str
    body_line: int = 1
    flaw: Flaw | None = None

    def line_of(self, field: str) -> int:
        return self.field_lines.get(field, 1)


def parse_document(text: str) -> Document:
    """Split `text`, which has LF line ends. Raises `EnsembleError` past a limit or if unclosed."""
    gap = len(text) - len(text.lstrip())
    opening = _OPENING.match(text, gap)
    if not opening:
        return Document({}, {}, text)
    closing = _CLOSING.search(text, opening.end())
    if not closing:
        if not _FIELD.match(text, opening.end()):
            return Document({}, {}, text)
        raise EnsembleError(
            "bad_frontmatter",
            "The frontmatter is never closed.",
            hint="Add a line holding only --- after the last field.",
        )
    block = text[opening.end() : closing.start()]
    if len(block) > FRONTMATTER_CHARS_MAX:
        raise refuse_frontmatter(f"is longer than {FRONTMATTER_CHARS_MAX:,} characters")
    first_line = _FIRST_FIELD_LINE + text.count("\n", 0, gap)
    fields, lines, flaw = _read_block(block, first_line)
    if gap:
        flaw = Flaw(1, "the file does not start with ---", "Delete the blank space above ---.")
    return Document(
        fields,
        {name: first_line + line for name, line in lines.items()},
        text[closing.end() :],
        first_line + block.count("\n") + 1,
        flaw,
    )


def _read_block(block: str, first_line: int) -> tuple[dict[str, Any], dict[str, int], Flaw | None]:
    try:
        return *load_mapping(block), None
    except YamlError:
        pass
    try:
        return *load_mapping("\n".join(map(_repair_line, block.split("\n")))), None
    except YamlError as error:
        flaw = Flaw(
            first_line + error.line - 1,
            f"it is not YAML ({error.problem})",
            "Quote the whole value, or write `key: |` and indent its lines below.",
        )
        return *_recover_fields(block), flaw


def _repair_line(line: str) -> str:
    field = _FIELD.fullmatch(line)
    if not field:
        rest = line.lstrip("\t")
        return "  " * (len(line) - len(rest)) + rest.rstrip("\t")
    key, value = field[1], (field[2] or "").strip()
    quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "\"'"
    collection = value.startswith(("[", "{")) and _is_yaml(f"{key}: {value}")
    if _AWKWARD.search(value) and not (quoted or collection or _BLOCK_HEADER.fullmatch(value)):
        value = json.dumps(value)
    return f"{key}: {value}"


def _is_yaml(text: str) -> bool:
    try:
        load_mapping(text)
    except YamlError:
        return False
    return True


def _recover_fields(block: str) -> tuple[dict[str, Any], dict[str, int]]:
    entries: list[tuple[str, int, list[str]]] = []
    in_example = False
    examples_close = block.count("<example>") == block.count("</example>")
    for number, line in enumerate(block.split("\n")):
        # Descriptions often hold <example> dialogues whose `user:` lines look like fields.
        if not in_example and (field := _FIELD.fullmatch(line)):
            entries.append((field[1], number, []))
        if entries:
            entries[-1][2].append(line)
        if examples_close and "example>" in line:
            in_example = line.rfind("<example>") > line.rfind("</example>")
    fields: dict[str, Any] = {}
    for key, _, lines in entries:
        entry = "\n".join(lines)
        fields[key] = entry[len(key) + 1 :].strip()
        # An entry with aliases stays text, or each would get an expansion budget of its own.
        if "&" not in entry and _is_yaml(entry):
            fields[key] = load_mapping(entry)[0].get(key)
    return fields, {key: number for key, number, _ in entries}
