"""What `config.yaml` may say."""

from __future__ import annotations

from ensemble.core.errors import EnsembleError
from ensemble.core.formats.times import DAY_SECONDS, parse_duration
from ensemble.core.frozen import Frozen, replace
from ensemble.core.names import is_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

PROTOCOL_VERSION = 1
GUARD_MODES = ("off", "warn", "block", "strict")
_SHIFTS = {"": 0, "k": 10, "m": 20, "g": 30, "t": 40}
_POSITIONS = {"on": True, "true": True, "yes": True, "off": False, "false": False, "no": False}


class Settings(Frozen):
    """Each field is a key of the file, with its default."""

    guard: str = "block"
    wake: bool = True
    # The agents or runtimes to which a usage limit moves work, in order.
    fallback: tuple[str, ...] = ()
    helper: bool = True
    mirror: bool = True
    # The mirror checks these itself, so that a bad one stops nothing else.
    mirror_rules: Sequence[object] = ()
    # Durations are in seconds, and sizes in bytes.
    ack_within: float = 600.0
    stall_after: float = 1800.0
    track: bool = True
    track_keep: float = 14.0 * DAY_SECONDS
    track_size: int = 1 << 30
    # The keys of the file that mean nothing here.
    unknown_keys: tuple[str, ...] = ()


def apply_setting(settings: Settings, key: str, value: object) -> Settings:
    """Give `settings` with one line of the file applied."""
    if key not in (*Settings.FIELDS, "version", "default_agent"):
        return replace(settings, unknown_keys=(*settings.unknown_keys, key))
    if value is None:
        return settings
    word = str(value).strip().lower()
    match key:
        case "version":
            _check_version(value)
        case "guard":
            # YAML reads a bare `off` as false.
            mode = "off" if value is False else word
            if mode not in GUARD_MODES:
                raise _refuse(key, value, "off, warn, block or strict")
            return replace(settings, guard=mode)
        case "wake":
            return replace(settings, wake=_read_switch(key, value))
        case "fallback":
            return replace(settings, fallback=_read_names(key, value))
        case "helper":
            return replace(settings, helper=_read_switch(key, value))
        case "mirror":
            return replace(settings, mirror=_read_switch(key, value))
        case "mirror_rules":
            if not isinstance(value, list):
                raise _refuse(key, value, "a list of rules")
            return replace(settings, mirror_rules=value)
        case "ack_within":
            return replace(settings, ack_within=parse_duration(word))
        case "stall_after":
            return replace(settings, stall_after=parse_duration(word))
        case "track":
            return replace(settings, track=_read_switch(key, value))
        case "track_keep":
            return replace(settings, track_keep=parse_duration(word))
        case "track_size":
            return replace(settings, track_size=_read_size(key, value))
    return settings


def _read_names(key: str, value: object) -> tuple[str, ...]:
    if _POSITIONS.get(str(value).strip().lower()) is False:
        return ()
    names = value if isinstance(value, list) else [value]
    if not all(isinstance(one, str) and is_name(one) for one in names):
        raise _refuse(key, value, "off, or a list of agents such as [codex, pi]")
    return tuple(map(str, names))


def _read_size(key: str, value: object) -> int:
    text = str(value).strip().lower().removesuffix("b").removesuffix("i")
    number = text.rstrip("kmgt")
    shift = _SHIFTS.get(text[len(number) :])
    digits = number.strip().replace(".", "", 1)
    if shift is None or not (digits.isascii() and digits.isdigit()) or len(digits) > 20:
        raise _refuse(key, value, "a size, such as 500 MiB or 2 GiB")
    return int(float(number) * (1 << shift))


def _read_switch(key: str, value: object) -> bool:
    position = _POSITIONS.get(str(value).strip().lower())
    if position is None:
        raise _refuse(key, value, "on or off")
    return position


def _check_version(value: object) -> None:
    if str(value) != str(PROTOCOL_VERSION):
        raise EnsembleError(
            "bad_config",
            f"version is {value!r}, and this program reads version {PROTOCOL_VERSION}",
            hint="Upgrade ensemble if a newer one wrote this ledger; else set `version: 1`.",
        )


def _refuse(key: str, value: object, expected: str) -> EnsembleError:
    return EnsembleError("bad_config", f"{key} is {value!r}", hint=f"Set {key} to {expected}.")
