"""Lint for files and folders: works out what each file is, then applies the rules."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from ensemble.core.errors import EnsembleError
from ensemble.roles import files
from ensemble.roles.files import OnProblem, PathName, absolute
from ensemble.roles.plugins import MANIFEST_FOLDER, Plugin, read_plugin
from ensemble.roles.rules.definition import text_field
from ensemble.roles.rules.findings import Finding, Setting
from ensemble.roles.rules.frontmatter import Document
from ensemble.roles.rules.lint import lint_document

_ROLE_FOLDERS = ("agents", "skills", "commands", "prompts")
_OTHER_RUNTIMES = frozenset({".codex", ".gemini", ".opencode", ".cursor", ".pi", ".github"})


def lint_paths(paths: Iterable[PathName], plugin: bool = False) -> dict[str, Any]:
    """Return `findings`, and the counts `files`, `errors` and `warnings`.

    A path that does not exist raises `EnsembleError`; a file that cannot be read is a finding.
    `plugin` treats every file as a plugin's.
    """
    found: set[tuple[str, Finding]] = set()

    def report(path: Path, error: EnsembleError) -> None:
        found.add((str(path), Finding(1, "unreadable", "error", error.message, error.hint)))

    chosen = _choose_files(paths, report)
    survey = _Survey(report, plugin)
    for path in chosen:
        try:
            document = files.read_document(path)
        except EnsembleError as error:
            report(path, error)
            continue
        setting = survey.place(absolute(path), document)
        found.update((str(path), finding) for finding in lint_document(document, setting))
    errors = sum(finding.severity == "error" for _, finding in found)
    return {
        "findings": [{"file": file, **finding._asdict()} for file, finding in sorted(found)],
        "files": len(chosen),
        "errors": errors,
        "warnings": len(found) - errors,
    }


def _choose_files(paths: Iterable[PathName], report: OnProblem) -> list[Path]:
    chosen: dict[Path, Path] = {}
    for given in map(Path, paths):
        try:
            given.stat()
        except OSError as error:
            raise files.unreadable(given, error) from None
        if not given.is_dir():
            chosen.setdefault(absolute(given), given)
        for path in files.find_markdown(given, report):
            if not files.is_project_page(path):
                chosen.setdefault(absolute(path), path)
    return list(chosen.values())


def _role_folder(path: Path) -> Path | None:
    """The nearest folder that says what the file is, within its repository or plugin."""
    for folder in path.parents:
        if any(os.path.lexists(folder / mark) for mark in (".git", MANIFEST_FOLDER)):
            return None
        if folder.name.lower() in _ROLE_FOLDERS:
            return folder
    return None


def _classify(
    path: Path, folder: Path | None, document: Document
) -> Literal["agent", "skill", "prompt"]:
    if folder and folder.parent.name in _OTHER_RUNTIMES:
        return "prompt"
    if path.name.lower() == "skill.md":
        return "skill"
    if folder is None:
        agent_like = {"name", "description"} <= document.fields.keys() or any(
            field in document.fields for field in ("tools", "disallowedTools", "permissionMode")
        )
        return "agent" if agent_like else "prompt"
    if folder.name.lower() != "agents":
        return "skill" if folder.name.lower() == "commands" else "prompt"
    # Pages without frontmatter below an agents folder are notes, unless an agent is plainly meant.
    meant = path.parent == folder and folder.parent.name == ".claude"
    return "agent" if document.fields or (meant and not files.is_project_page(path)) else "prompt"


class _Survey:
    """Places files among their plugin or neighbours, reading each of those only once."""

    def __init__(self, report: OnProblem, all_plugin: bool) -> None:
        self.report = report
        self.all_plugin = all_plugin
        self.plugins: dict[Path, Plugin] = {}
        self.agents: dict[tuple[Path, bool], dict[str, str]] = {}

    def place(self, path: Path, document: Document) -> Setting:
        folder = _role_folder(path)
        kind = _classify(path, folder, document)
        root = folder.parent if folder else path.parent
        for parent in path.parents:
            if os.path.isdir(parent / MANIFEST_FOLDER):
                if path in self.plugin_at(parent).prefixes and document.fields:
                    return self.setting("agent", parent, in_plugin=True)
                if folder and path.relative_to(parent).parts[0].lower() in _ROLE_FOLDERS:
                    return self.setting(kind, parent, in_plugin=True)
                break
        return self.setting(kind, root, in_plugin=self.all_plugin)

    def plugin_at(self, root: Path) -> Plugin:
        if root not in self.plugins:
            self.plugins[root] = read_plugin(root, self.report)
        return self.plugins[root]

    def setting(
        self, kind: Literal["agent", "skill", "prompt"], root: Path, *, in_plugin: bool
    ) -> Setting:
        plugin = self.plugin_at(root)
        if (root, in_plugin) not in self.agents:
            names = self.agents[root, in_plugin] = {}
            for path, prefix in plugin.prefixes.items():
                try:
                    name = text_field(files.read_document(path).fields, "name") or path.stem
                except EnsembleError:
                    # Reported when that file is linted itself.
                    continue
                names[name] = prefix + name if in_plugin else name
        return Setting(kind, plugin.name if in_plugin else None, self.agents[root, in_plugin])
