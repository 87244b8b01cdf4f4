"""Keeping users' text as text: checked on the way in, harmless on the way out."""

from __future__ import annotations

from ensemble.core.errors import EnsembleError
from ensemble.core.limits import BODY_BYTES_MAX, SUMMARY_CHARS_MAX

EXCERPT_CHARS_MAX = 600
# Control codes, Unicode line separators and bidirectional overrides; not tab or newline.
UNSAFE_CODES = (
    *range(0x09),
    *range(0x0B, 0x20),
    *range(0x7F, 0xA0),
    *range(0x2028, 0x202F),
    *range(0x2066, 0x206A),
)
_VISIBLE = {code: f"\\x{code:02x}" if code < 0x100 else f"\\u{code:04x}" for code in UNSAFE_CODES}


def make_encodable(text: str) -> str:
    """Spell out lone surrogates, which neither UTF-8 nor SQLite can hold."""
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()


def make_harmless(text: str) -> str:
    """Spell out whatever could drive a terminal or fake a line break."""
    if text.replace("\n", "").isprintable():
        return text
    return make_encodable(text.replace("\r\n", "\n").translate(_VISIBLE))


def make_line(text: str) -> str:
    """Make `text` harmless and keep it on one line."""
    return make_harmless(text).replace("\n", "\\n")


def shorten(text: str, chars_max: int = SUMMARY_CHARS_MAX) -> str:
    """Give the start of `text` on one line."""
    line = " ".join(text.split(None, chars_max)[:chars_max])
    return line if len(line) <= chars_max else line[: chars_max - 1] + "…"


def trim(text: str) -> str:
    """Drop the blank space around `text`, but not its indentation, which matters in code."""
    text = text.rstrip()
    return text[text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1 :]


def make_excerpt(text: str | None) -> str:
    text = trim(text or "")
    return text if len(text) <= EXCERPT_CHARS_MAX else text[: EXCERPT_CHARS_MAX - 1] + "…"


def quote_word(word: str) -> str:
    """Quote `word` for the reader's shell, for use in a suggested command."""
    from ensemble.system.quoting import quote_hint

    return quote_hint(word)


def check_text(text: str, what: str, chars_max: int) -> str:
    """Return `text` if it is valid Unicode of at most `chars_max` characters."""
    if len(text) > chars_max:
        raise EnsembleError(
            "too_long",
            f"The {what} is longer than {chars_max:,} characters.",
            hint="Shorten it and run the command again.",
        )
    try:
        # In an ASCII locale, UTF-8 arguments arrive as one surrogate per byte.
        return text if text.isascii() else text.encode("utf-8", "surrogateescape").decode()
    except UnicodeError:
        raise EnsembleError(
            "bad_encoding",
            f"The {what} is not valid UTF-8.",
            hint="Convert it to UTF-8 and run the command again.",
        ) from None


def refuse_large_body() -> EnsembleError:
    return EnsembleError(
        "body_too_large",
        f"The body is larger than 1 MiB ({BODY_BYTES_MAX:,} bytes).",
        hint="Save it as a file, and send its path instead: ensemble send NAME TEXT --ref PATH",
    )


def check_body(body: str, *, required: bool = True) -> str:
    """Return `body` as it will be stored."""
    if len(body) > BODY_BYTES_MAX:
        raise refuse_large_body()
    body = check_text(body, "body", BODY_BYTES_MAX)
    if len(body.encode()) > BODY_BYTES_MAX:
        raise refuse_large_body()
    if required and not body.strip():
        raise EnsembleError(
            "empty_body",
            "The body is empty.",
            hint="Give the text as arguments, or with --file PATH (--file - reads stdin).",
        )
    return body
