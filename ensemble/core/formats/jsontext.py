"""JSON text that is safe to print, without the cost of importing `json`.

The `json` package pulls in `re` and `enum`, a quarter of a hot command's time. Its C
accelerator does the same work alone; `json` only judges bad input.
"""

from __future__ import annotations

from ensemble.core.text import UNSAFE_CODES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeAlias

    # Another program's JSON or TOML, whose shape is not ours to fix.
    JsonObject: TypeAlias = dict[str, Any]

_ESCAPES = {code: f"\\u{code:04x}" for code in UNSAFE_CODES if code >= 0x7F}
# Anything nested deeper is written on one line, which needs less stack than parsing it did.
_MARGIN_CHARS_MAX = 40


def _parse_float(text: str) -> float | str:
    """A number too large for a float stays text, since JSON has no infinity to print."""
    number = float(text)
    return number if number - number == 0 else text


class _ScannerSettings:
    strict = True
    object_hook = object_pairs_hook = None
    parse_float = _parse_float
    parse_int = int
    parse_constant = str


def _reject(value: object) -> object:
    raise TypeError(f"{type(value).__name__} has no JSON form")


_fast = __import__("_json")
_scan = _fast.make_scanner(_ScannerSettings)
_encode = _fast.make_encoder(
    None, _reject, _fast.encode_basestring, None, ":", ",", False, False, True
)


def parse_json(text: str) -> Any:
    """Parse one JSON value, or raise `ValueError`."""
    try:
        value, end = _scan(text, 0)
        if not text[end:].strip(" \t\r\n"):
            return value
    except (StopIteration, ValueError, SystemError, RecursionError):
        # Up to Python 3.11 the scanner raises SystemError while `json` is not imported.
        pass
    import json

    try:
        return json.loads(text, parse_float=_parse_float, parse_constant=str)
    except RecursionError:
        raise ValueError("nested too deeply") from None


def format_json(value: object, *, indent: bool = False) -> str:
    """Serialise `value`. Anything a terminal would act on is written as an escape."""
    text = _indent(value, "\n") if indent else "".join(_encode(value, 0))
    if text.isascii():
        return text.replace("\x7f", "\\u007f")
    return text.translate(_ESCAPES).encode("utf-8", "backslashreplace").decode()


def _indent(value: object, margin: str) -> str:
    inner = margin + "  "
    if len(margin) > _MARGIN_CHARS_MAX:
        return "".join(_encode(value, 0))
    if value and isinstance(value, dict):
        pairs = [f"{_indent(str(key), '')}: {_indent(item, inner)}" for key, item in value.items()]
        return "{" + inner + ("," + inner).join(pairs) + margin + "}"
    if value and isinstance(value, (list, tuple)):
        return "[" + inner + ("," + inner).join([_indent(v, inner) for v in value]) + margin + "]"
    return "".join(_encode(value, 0))
