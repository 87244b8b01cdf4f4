"""A Claude Code agent, written in another runtime's format."""

from __future__ import annotations

import re
import sys
from typing import Any, NamedTuple

import tomlkit
import yaml

from ensemble.core.errors import EnsembleError
from ensemble.roles.rules import definition
from ensemble.roles.rules.draft import FieldFate, RoleDraft
from ensemble.roles.rules.frontmatter import Document
from ensemble.roles.rules.limits import NAME_CHARS_MAX
from ensemble.roles.rules.showing import escape_controls, shorten
from ensemble.roles.rules.targets import TARGETS, RoleFormat

_NOT_PORTABLE = {
    "isolation": "the agent gets no workspace of its own",
    "hooks": "they do not run, so whatever they blocked is allowed",
    "initialPrompt": "it applies only to a Claude Code main session",
    "color": "it only colours Claude Code's display",
}


class Conversion(NamedTuple):
    """`path` is relative to the project. `outcomes` has every source field, then the body."""

    name: str
    path: str
    text: str
    outcomes: list[FieldFate]
    warnings: list[str]


class _Dumper(yaml.SafeDumper):
    """Quotes what YAML 1.2 reads as a number, such as `1e3`, which PyYAML would leave bare."""


_Dumper.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+.0-9][-+.0-9eEo_]*$"), list("-+.0123456789")
)


def find_target(runtime: str) -> RoleFormat:
    if runtime not in TARGETS:
        raise EnsembleError(
            "unknown_runtime",
            f"A Claude Code agent cannot be converted to `{shorten(runtime)}`.",
            hint=f"Pass --to with one of: {', '.join(TARGETS)}.",
            value=runtime,
        )
    return TARGETS[runtime]


def convert_document(document: Document, runtime: str) -> Conversion:
    """Convert an agent. Raises `EnsembleError` if it has no usable name or description."""
    target = find_target(runtime)
    draft = RoleDraft(target.title, _escape(document.fields), escape_controls(document.body))
    if (draft.fields, draft.body) != (document.fields, document.body):
        draft.warnings.append("Control characters are written as visible escapes.")
    if document.flaw:
        draft.warnings.append(
            f"Claude Code ignores this frontmatter: {document.flaw.message}. Check each field."
        )
    name = _translate_identity(draft)
    _settle_common_fields(draft)
    target.translate(draft)
    for field in draft.fields:
        if field not in draft.outcomes:
            draft.narrate(field)
    body = _compose_body(draft)
    path = target.path.format(name)
    is_toml = path.endswith(".toml")
    draft.record("body", "translated", "developer_instructions" if is_toml else "body")
    text = _write_toml(draft.keys, body) if is_toml else _write_markdown(draft.keys, body)
    outcomes = [draft.outcomes[field] for field in dict.fromkeys([*draft.fields, "body"])]
    return Conversion(name, path, text, outcomes, draft.warnings)


def _escape(value: Any) -> Any:
    if isinstance(value, dict):
        return {escape_controls(key): _escape(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_escape(item) for item in value]
    return escape_controls(value) if isinstance(value, str) else value


def _translate_identity(draft: RoleDraft) -> str:
    for field in definition.REQUIRED_FIELDS:
        if not definition.text_field(draft.fields, field):
            raise EnsembleError(
                "bad_role",
                f"The agent has no `{field}` text.",
                hint=f"Add `{field}: ...` to its frontmatter, between two --- lines at the top.",
                value=field,
            )
    given = definition.text_field(draft.fields, "name")
    # The name becomes a path, so nothing but these characters may survive.
    name = re.sub(r"[^a-z0-9]+", "-", given.lower()).strip("-")
    if not 0 < len(name) <= NAME_CHARS_MAX:
        raise EnsembleError(
            "bad_role",
            f"The name `{shorten(given)}` cannot name a file.",
            hint=f"Use 1 to {NAME_CHARS_MAX} lowercase letters, digits and hyphens.",
            value=given,
        )
    if name != given:
        draft.warnings.append(f"The name `{shorten(given)}` becomes `{name}`.")
    draft.translate("name", "name", name)
    draft.translate("description", "description", draft.fields["description"].strip())
    return name


def _settle_common_fields(draft: RoleDraft) -> None:
    """Account for the fields whose fate is the same in every target."""
    for field, value in draft.fields.items():
        if field in draft.outcomes:
            continue
        if field not in definition.FIELDS:
            draft.drop(field, "ensemble knows no such Claude Code agent field")
        elif field != "tools" and value in (None, "", [], {}):
            draft.record(field, "translated", "empty, so left out")
        elif field in _NOT_PORTABLE:
            draft.drop(field, _NOT_PORTABLE[field])
            if field == "isolation":
                draft.prose.append("You share the caller's working tree; others may be editing it.")
        elif expected := definition.expected_value(field, value):
            draft.drop(field, f"its value is not {expected}")
        elif (field, value) == ("model", "inherit"):
            draft.record(field, "translated", "left out, so the session's model is used")
        elif field == "tools" and definition.granted_tools(draft.fields) is None:
            draft.record(field, "translated", "left out, so every tool is inherited")


def _compose_body(draft: RoleDraft) -> str:
    body = draft.body.strip("\n")
    if not body.strip():
        body = draft.keys["description"]
        draft.warnings.append("The body is empty, so the description stands in for it.")
    if draft.prose:
        body += "\n\n## Working limits\n\n" + "\n".join(f"- {line}" for line in draft.prose)
    return body + "\n"


def _write_markdown(keys: dict[str, Any], body: str) -> str:
    head = yaml.dump(keys, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=sys.maxsize)
    return f"---\n{head}---\n\n{body}"


def _write_toml(keys: dict[str, Any], body: str) -> str:
    return tomlkit.dumps({**keys, "developer_instructions": tomlkit.string(body, multiline=True)})
