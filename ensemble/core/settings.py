"""What `config.yaml` may say."""

from __future__ import annotations

from ensemble.core.errors import EnsembleError
from ensemble.core.times import parse_duration

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.records import Report

PROTOCOL_VERSION = 1
GUARD_MODES = ("off", "warn", "block", "strict")

DEFAULTS: Report = {
    "version": PROTOCOL_VERSION,
    "default_agent": None,
    "guard": "block",
    "auto_claim": True,
    "wake": True,
    "mirror": True,
    "mirror_rules": (),
    "ack_within": 600.0,
}
_SWITCHES = ("auto_claim", "wake", "mirror")
_POSITIONS = {"on": True, "true": True, "yes": True, "off": False, "false": False, "no": False}


def check_setting(key: str, value: object) -> object:
    """Return the value in its canonical form: a bool for a switch, seconds for a duration.

    Unknown keys pass through.
    """
    if value is None:
        return DEFAULTS.get(key)
    if key == "version":
        return _check_version(value)
    word = str(value).strip().lower()
    if key == "guard":
        # YAML reads a bare `off` as false.
        mode = "off" if value is False else word
        if mode not in GUARD_MODES:
            raise _refuse(key, value, "off, warn, block or strict")
        return mode
    if key in _SWITCHES:
        if word not in _POSITIONS:
            raise _refuse(key, value, "on or off")
        return _POSITIONS[word]
    if key == "mirror_rules" and not isinstance(value, list):
        raise _refuse(key, value, "a list of rules")
    return parse_duration(word) if key == "ack_within" else value


def _check_version(value: object) -> int:
    if str(value) != str(PROTOCOL_VERSION):
        raise EnsembleError(
            "bad_config",
            f"version is {value!r}, and this program reads version {PROTOCOL_VERSION}",
            hint="Upgrade ensemble if a newer one wrote this ledger; else set `version: 1`.",
        )
    return PROTOCOL_VERSION


def _refuse(key: str, value: object, expected: str) -> EnsembleError:
    return EnsembleError("bad_config", f"{key} is {value!r}", hint=f"Set {key} to {expected}.")
