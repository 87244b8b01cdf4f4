"""What `config.yaml` may say."""

from __future__ import annotations

from ensemble.core.errors import EnsembleError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.records import Report

PROTOCOL_VERSION = 1

DEFAULTS: Report = {
    "version": PROTOCOL_VERSION,
    "default_agent": None,
}


def check_setting(key: str, value: object) -> object:
    """Return the value in its canonical form. Unknown keys pass through."""
    if value is None:
        return DEFAULTS.get(key)
    if key == "version" and str(value) != str(PROTOCOL_VERSION):
        raise EnsembleError(
            "bad_config",
            f"version is {value!r}, and this program reads version {PROTOCOL_VERSION}",
            hint="Upgrade ensemble if a newer one wrote this ledger; else set `version: 1`.",
        )
    return PROTOCOL_VERSION if key == "version" else value
