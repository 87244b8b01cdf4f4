"""Reading `config.yaml`, through a cache so that the hot path never imports PyYAML."""

from __future__ import annotations

import os

from ensemble.core.errors import EnsembleError
from ensemble.core.formats.encoding import decode_text
from ensemble.core.formats.jsontext import format_json, parse_json
from ensemble.core.limits import CONFIG_BYTES_MAX
from ensemble.core.settings import Settings, apply_setting
from ensemble.store import disk

CONFIG_NAME = "config.yaml"
_CACHE_NAME = "config.cache"


def load_config(ledger: str) -> Settings:
    """Give the settings, with defaults for what the file leaves out."""
    path = os.path.join(ledger, CONFIG_NAME)
    try:
        data = disk.read_bytes(path, CONFIG_BYTES_MAX + 1)
    except OSError as error:
        raise _refuse(path, None, str(error.strerror)) from None
    if len(data) > CONFIG_BYTES_MAX:
        raise _refuse(path, None, f"it is larger than {CONFIG_BYTES_MAX:,} bytes")
    text = decode_text(data, path)
    settings = Settings()
    for key, value, line in _read_cache(ledger, text) or _parse_and_cache(ledger, path, text):
        try:
            settings = apply_setting(settings, key, value)
        except EnsembleError as error:
            raise _refuse(path, line, error.message, error.hint) from None
    return settings


def _refuse(path: str, line: int | None, problem: str, hint: str = "") -> EnsembleError:
    return EnsembleError(
        "bad_config",
        f"{path}{f', line {line}' if line else ''}: {problem.rstrip('.')}.",
        hint=hint or "Correct the file, then check it with: ensemble doctor",
        value=path,
    )


def _read_cache(ledger: str, text: str) -> list[tuple[str, object, int]] | None:
    try:
        source, rows = parse_json(disk.read_bytes(os.path.join(ledger, _CACHE_NAME)).decode())
        return [(str(key), value, line) for key, value, line in rows] if source == text else None
    except (OSError, ValueError, TypeError):
        return None


def _parse_and_cache(ledger: str, path: str, text: str) -> list[tuple[str, object, int]]:
    if not text.strip():
        return []
    from ensemble.core.formats.yamltext import YamlError, parse_yaml_mapping

    try:
        rows = [(key.lower(), value, line) for key, value, line in parse_yaml_mapping(text)]
    except YamlError as error:
        raise _refuse(path, error.line, error.problem) from None
    try:
        disk.replace_file(os.path.join(ledger, _CACHE_NAME), format_json([text, rows]).encode())
    except OSError:
        pass
    return rows
