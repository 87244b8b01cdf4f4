"""Agent definition files: list, lint and convert. Results are JSON-ready, in camelCase."""

from ensemble.roles.converting import convert_file
from ensemble.roles.linting import lint_paths
from ensemble.roles.listing import list_roles
from ensemble.roles.render import render_conversion, render_lint, render_roles

__all__ = [
    "convert_file",
    "lint_paths",
    "list_roles",
    "render_conversion",
    "render_lint",
    "render_roles",
]
