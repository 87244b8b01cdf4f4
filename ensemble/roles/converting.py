"""Converting an agent file, and installing the result."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from ensemble.core.errors import EnsembleError
from ensemble.core.formats.encoding import decode_text
from ensemble.roles import files
from ensemble.roles.files import PathName
from ensemble.roles.rules.convert import convert_document, find_target
from ensemble.system.files import swap_in, sync_descriptor


def convert_file(
    path: PathName, runtime: str, project: PathName, write: bool = False, *, force: bool = False
) -> dict[str, Any]:
    """Return the converted `text`, its `target` path, each field's fate, and `warnings`.

    With `write` the text is installed, and `action` says how: created, unchanged or replaced.
    A different file at the target raises `EnsembleError` unless `force` is set.
    """
    runtime = runtime.lower()
    find_target(runtime)
    try:
        conversion = convert_document(files.read_document(Path(path)), runtime)
    except EnsembleError as error:
        if error.value == str(Path(path)):
            raise
        message = f"{path}: {error.message}"
        raise EnsembleError(error.code, message, hint=error.hint, value=error.value) from None
    target = files.absolute(project) / conversion.path
    return {
        "source": str(path),
        "runtime": runtime,
        "name": conversion.name,
        "target": str(target),
        "text": conversion.text,
        "fields": [outcome._asdict() for outcome in conversion.outcomes],
        "warnings": conversion.warnings,
        "action": _install(target, conversion.text, Path(path), force) if write else None,
    }


def _holds(target: Path, text: str) -> bool:
    try:
        return decode_text(files.read_bytes(target), str(target)) == text
    except EnsembleError:
        return False


def _install(target: Path, text: str, source: Path, force: bool) -> str:
    exists = os.path.lexists(target)
    if exists and _holds(target, text):
        return "unchanged"
    if os.path.realpath(target) == os.path.realpath(source):
        raise EnsembleError(
            "target_exists",
            f"{target} is the file being converted.",
            hint="Keep the source elsewhere, such as .claude/agents/, and convert it from there.",
            value=str(target),
        )
    refusal = EnsembleError(
        "target_exists",
        f"{target} exists and differs; it was left as it is.",
        hint="Run without --write to compare, or add --force to replace it.",
        value=str(target),
    )
    if exists and not force:
        raise refusal
    try:
        _publish(target, text.encode(), replace=exists)
    except OSError as error:
        if isinstance(error, FileExistsError) and os.path.lexists(target):
            raise refusal from None
        raise EnsembleError(
            "write_failed",
            f"Cannot write {target}: {error.strerror}.",
            hint="Check the folder and its permissions, or run without --write to print the text.",
            value=str(target),
        ) from None
    return "replaced" if exists else "created"


def _publish(target: Path, data: bytes, *, replace: bool) -> None:
    """Make the whole file appear at once. A link, unlike a rename, fails if one arrived first."""
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        with scratch.open("xb") as file:
            file.write(data)
            file.flush()
            sync_descriptor(file.fileno())
        (swap_in if replace else os.link)(scratch, target)
    finally:
        scratch.unlink(missing_ok=True)
