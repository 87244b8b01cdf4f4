"""Every lint rule, applied to one document."""

from __future__ import annotations

from ensemble.roles.rules.findings import Finding, Setting
from ensemble.roles.rules.frontmatter import Document
from ensemble.roles.rules.lint_fields import check_fields
from ensemble.roles.rules.lint_prose import check_prose
from ensemble.roles.rules.sentences import Prose


def lint_document(document: Document, setting: Setting) -> list[Finding]:
    """Return all findings, in line order, each once."""
    prose = Prose(document.body, document.body_line)
    forked = document.fields.get("context") == "fork"
    found = {*check_fields(document, setting), *check_prose(prose, setting, forked_skill=forked)}
    return sorted(found)
