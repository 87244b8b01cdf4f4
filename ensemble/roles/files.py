"""Finding and reading role files."""

from __future__ import annotations

import json
import os
import stat
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ensemble.core.errors import EnsembleError
from ensemble.core.formats.encoding import decode_text, detect_encoding
from ensemble.roles.rules.frontmatter import Document, Flaw, parse_document
from ensemble.roles.rules.limits import ROLE_FILE_BYTES_MAX
from ensemble.store.checkouts.git_files import find_checkout
from ensemble.store.project import choose_start

PathName = str | os.PathLike[str]
OnProblem = Callable[[Path, EnsembleError], None]

_SKIPPED_FOLDERS = frozenset({".git", "node_modules", ".venv", ".pi-ensemble"})
_PROJECT_PAGES = frozenset({"readme", "changelog", "license", "contributing", "code_of_conduct"})


def absolute(path: PathName) -> Path:
    """Fold `..` but keep links, since a linked agent belongs to the folder that links it."""
    return Path(os.path.abspath(path))


def is_project_page(path: Path) -> bool:
    """Whether the file is written for people, like a README, rather than for a model."""
    return path.name.lower().partition(".")[0] in _PROJECT_PAGES


def unreadable(path: Path, error: OSError) -> EnsembleError:
    return EnsembleError(
        "not_found" if isinstance(error, FileNotFoundError) else "unreadable",
        f"Cannot read {path}: {error.strerror}.",
        hint="Check the path and its permissions.",
        value=str(path),
    )


def read_bytes(path: Path) -> bytes:
    try:
        # Opening a named pipe would wait for a writer.
        if not stat.S_ISREG(path.stat().st_mode):
            raise EnsembleError(
                "unreadable", f"{path} is not a file.", hint="Name a file.", value=str(path)
            )
        with path.open("rb") as file:
            data = file.read(ROLE_FILE_BYTES_MAX + 1)
    except OSError as error:
        raise unreadable(path, error) from None
    if len(data) > ROLE_FILE_BYTES_MAX:
        raise EnsembleError(
            "too_large",
            f"{path} is larger than {ROLE_FILE_BYTES_MAX:,} bytes.",
            hint="Move reference material into files of its own.",
            value=str(path),
        )
    return data


def read_document(path: Path) -> Document:
    data = read_bytes(path)
    document = parse_document(decode_text(data, str(path)))
    if document.fields and not detect_encoding(data).startswith("utf-8"):
        return document._replace(flaw=Flaw(1, "the file is not UTF-8", "Save it as UTF-8."))
    return document


def parse_object(text: str, source: str) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        problem = f"is not JSON ({error})"
    else:
        if isinstance(value, dict):
            return value
        problem = "is not a JSON object"
    raise EnsembleError(
        "bad_json", f"{source} {problem}.", hint="Correct it and try again.", value=source
    )


def read_object(path: Path, report: OnProblem) -> dict[str, Any]:
    """Read an optional JSON object. A broken one is reported, and counts as empty."""
    if not os.path.lexists(path):
        return {}
    try:
        return parse_object(decode_text(read_bytes(path), str(path)), str(path))
    except EnsembleError as error:
        report(path, error)
        return {}


def find_markdown(folder: Path, report: OnProblem) -> Iterator[Path]:
    """Yield the Markdown files below `folder` in name order, entering each real folder once."""
    seen = set()
    pending = [folder] if os.path.isdir(folder) else []
    while pending:
        current = pending.pop()
        if (real := os.path.realpath(current)) in seen:
            continue
        seen.add(real)
        try:
            children = sorted(current.iterdir())
        except OSError as error:
            report(current, unreadable(current, error))
            continue
        folders = {child for child in children if os.path.isdir(child)}
        yield from (c for c in children if c not in folders and c.suffix.lower() == ".md")
        pending += sorted((c for c in folders if c.name not in _SKIPPED_FOLDERS), reverse=True)


def locate_start(named: str | None) -> str:
    """Give the folder that was named, or else the current one."""
    return choose_start(named, {})


def locate_project(named: str | None) -> str:
    """Give the folder that was named, or else the top of the current checkout."""
    start = locate_start(named)
    checkout = None if named else find_checkout(start)
    return checkout.top if checkout else start
