"""Frontmatter's YAML as Claude Code reads it: version 1.2, where `no` is text."""

from __future__ import annotations

import re
from typing import Any

from ensemble.core.errors import EnsembleError
from ensemble.core.formats.yamltext import (
    Dialect,
    YamlTooDeepError,
    YamlTooLargeError,
    parse_yaml_mapping,
)
from ensemble.roles.rules.limits import FRONTMATTER_DEPTH_MAX, FRONTMATTER_EXPANDED_MAX

_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_NUMBER = re.compile(r"[-+]?[0-9]{1,18}(\.[0-9]{1,18})?")


def _read_plain(text: str) -> object:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if number := _NUMBER.fullmatch(text):
        return float(text) if number[1] else int(text)
    return text


_DIALECT = Dialect(FRONTMATTER_DEPTH_MAX, FRONTMATTER_EXPANDED_MAX, 1, _read_plain, is_strict=False)


def refuse_frontmatter(cause: str) -> EnsembleError:
    return EnsembleError(
        "frontmatter_limit",
        f"The frontmatter {cause}.",
        hint="Keep the frontmatter to short, plain fields, and move long text into the body.",
    )


def load_mapping(text: str) -> tuple[dict[str, Any], dict[str, int]]:
    """Return the top-level fields and the line of each, from 0, or raise `YamlError`."""
    try:
        rows = parse_yaml_mapping(text, _DIALECT)
    except YamlTooDeepError:
        raise refuse_frontmatter(f"is nested more than {FRONTMATTER_DEPTH_MAX} deep") from None
    except YamlTooLargeError:
        cause = f"has aliases that expand past {FRONTMATTER_EXPANDED_MAX:,} characters"
        raise refuse_frontmatter(cause) from None
    return {key: value for key, value, _ in rows}, {key: line - 1 for key, _, line in rows}
