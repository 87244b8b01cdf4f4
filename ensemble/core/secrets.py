"""Find and redact credentials in free text.

Every pattern runs in linear time. An unbounded run either ends its pattern, so that it cannot
fail and be tried again, or follows an anchor that cannot occur inside that run.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from re import Match

    from ensemble.core.draft import Draft
    from ensemble.core.event_types import Mention

REDACTED = "[redacted]"
TOKEN_CHARS_MIN = 8
_JUDGED_CHARS_MAX = 200

# Text often arrives JSON-escaped, where a line break before a key reads as the letter n.
_START = r"(?:(?<![\w-])|(?<=\\[nrt]))"
_VALUE = (
    r"""(?:\\?"(?P<double>(?:[^"\\\n]|\\[^"\n]|\\"(?![,}\s]|$))+)|'(?P<single>[^'\n]+)"""
    r"""|`?(?P<bare>(?:[^\s"'`&;,]|[&;,](?!\w{1,32}=|[\s"']|$))+))"""
)
_ASSIGNED = r"""(?:\\?["']|`|\*\*)?(?P<sign>[ \t]{0,40}(?::=|=>|=(?!=)|:(?!:))[ \t]{0,40})"""
_PLACEHOLDER = (
    r"(?i)\[redacted\].*|[*x.…•_-]+|<.*|\$\{.*|\$\(.*|\{\{.*|\{\w*\}|%\w+%|%s|(?-i:\$[A-Z_]+\d*)"
    r"|none|null|nil|true|false|undefined|str|string|your[_-].*"
)
_CODE = r"(?i)[a-z_][\w.]*[(\[].*|(?:self|this|os|process|settings|config|req|args|env)\.[\w.]+"
_ID_OR_PATH = r"msg_[\w-]+|[.~]{0,2}/[a-z_./-]+|[\w/-]+\.[a-z]{1,4}(?::\d+)?"


# Every `send` loads this module, and only text with a telling word pays for importing `re`.
def _is_whole(pattern: str, text: str) -> bool:
    import re

    return bool(re.fullmatch(pattern, text))


def _count(pattern: str, text: str) -> int:
    import re

    return len(re.findall(pattern, text))


def _is_real(match: Match[str]) -> bool:
    """Tell a value from a placeholder such as `$TOKEN` or `<password>`."""
    return not _is_whole(_PLACEHOLDER, _value(match))


def _value(match: Match[str]) -> str:
    return match[match.lastgroup or 0][:_JUDGED_CHARS_MAX].rstrip(".)") or "."


def _is_random(match: Match[str]) -> bool:
    """Tell a generated string from a word, a number or a name in kebab-case."""
    value = _value(match)
    if len(value) < TOKEN_CHARS_MIN or not _count(r"[A-Za-z]", value):
        return False
    return _count(r"\d", value) > 0 or _count(r"[a-z][A-Z]", value) > 3


def _is_key(match: Match[str]) -> bool:
    return _is_random(match) or "-" not in _value(match)[8:]


def _is_literal(match: Match[str]) -> bool:
    return _is_real(match) and not (match["bare"] and _is_whole(_CODE, _value(match)))


def _is_password(match: Match[str]) -> bool:
    if not _is_literal(match):
        return False
    if not match["bare"] or match["sign"] == "=":
        return True
    # In prose ("the password: it expired") a plain word follows, and the sentence goes on.
    ends_line = match.string[match.end() : match.end() + 1] in ("", "\r", "\n")
    return not _value(match).isalpha() or (ends_line and not match["bare"].endswith("."))


def _is_token(match: Match[str]) -> bool:
    value = _value(match)
    if not _is_literal(match) or _is_whole(_ID_OR_PATH, value):
        return False
    is_setting = match["sign"] == "=" or not match["bare"]
    is_long = len(value) >= TOKEN_CHARS_MIN and not value.isdigit() and " " not in value
    return _is_random(match) or (is_setting and is_long)


def _is_spoken_password(match: Match[str]) -> bool:
    return _is_literal(match) and (not match["bare"] or _is_random(match))


# Kind, lower-case words of which one must occur, pattern, and a check of the match. The words
# spare ordinary text the cost of compiling. The last group, if any, is the part to hide.
_RULES: tuple[tuple[str, str, str, Callable[[Match[str]], bool] | None], ...] = (
    (
        "private key",
        "private",
        r"(?s)-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r".*?(?:-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----|\Z)",
        None,
    ),
    ("private key", "age-secret", r"AGE-SECRET-KEY-1[A-Z0-9]{20,}", None),
    ("Anthropic key", "sk-ant-", _START + r"sk-ant-[\w-]{12,}", None),
    ("OpenAI-style key", "sk-", _START + r"sk-[\w-]{16,}", _is_key),
    (
        "GitHub token",
        "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_",
        r"(?:gh[pousr]|github_pat)_\w{20,}",
        None,
    ),
    ("GitLab token", "glpat- glrt- gldt- glptt-", r"gl(?:pat|rt|dt|ptt)-[\w.-]{16,}", None),
    ("AWS access key", "akia asia", _START + r"(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Z0-9])", None),
    ("Google key", "aiza ya29. gocspx-", r"(?:AIza|ya29\.|GOCSPX-)[\w-]{24,}", None),
    ("Slack token", "xox xapp-", _START + r"(?:xox[a-z]|xapp)-\d[\w-]{9,}", None),
    (
        "webhook URL",
        "hooks.slack.com /api/webhooks/",
        r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/(?P<path>[\w/-]{16,})",
        None,
    ),
    (
        "Stripe key",
        "k_live_ k_test_ whsec_",
        r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{12,}",
        None,
    ),
    ("npm token", "npm_", _START + r"npm_[A-Za-z0-9]{30,}", None),
    ("PyPI token", "pypi-ag", r"pypi-Ag[\w-]{30,}", None),
    ("Hugging Face token", "hf_", _START + r"hf_[A-Za-z0-9]{30,}", None),
    ("SendGrid key", "sg.", _START + r"SG\.[\w-]{16,}\.[\w-]{16,}", None),
    (
        "API key",
        "gsk_ xai- pplx- r8_ _v1_ shpat_ dckr_pat_ lin_api_ hvs. sbp_ ntn_",
        _START + r"(?:gsk_|xai-|pplx-|r8_|do[opr]_v1_|shpat_|dckr_pat_|lin_api_|hvs\.|sbp_|ntn_)"
        r"[\w-]{24,}",
        _is_random,
    ),
    ("JWT", "eyj", _START + r"eyJ[\w-]{8,}\.[\w-]{2,}(?:\.[\w-]+){0,3}", None),
    (
        "authorization header",
        "authorization",
        r"""(?i)authorization\\?["']?[ \t]{0,8}[:=][ \t]{0,8}\\?["']?(?:bearer|basic|token)"""
        r"[ \t]{1,8}(?P<value>[\w.~+/=-]{6,})",
        _is_real,
    ),
    ("bearer token", "bearer", r"(?i)\bbearer[ \t]{1,8}(?P<value>[\w.~+/=-]{16,})", _is_random),
    ("password in a URL", "://", r"://[^\s/:]{0,256}:(?P<value>[^\s/]+)@", _is_real),
    (
        "password in a URL",
        "://",
        # A password with a raw slash. A port, as in `host:80/@scope`, is told by its digits.
        r"://[^\s/:@\[]{0,256}:(?!\d{1,5}/)(?P<value>[^\s:@]{1,256})@",
        _is_real,
    ),
    (
        "password",
        "pass pwd",
        r"(?i)(?:pass(?:word|wd|phrase)|_pass|(?<=[_;])pwd)" + _ASSIGNED + _VALUE,
        _is_password,
    ),
    (
        "password",
        "pass",
        r"(?i)(?:--password|pass(?:word|phrase) is) " + _VALUE,
        _is_spoken_password,
    ),
    ("password", "curl", r"""\s(?:-u|--user) ["']?[\w.@-]{1,64}:(?P<value>[^\s"']+)""", _is_real),
    (
        "secret value",
        "token secret key",
        r"(?i)(?:token|secret|(?:api|access|account|secret|private|signing|encryption)[_ -]?key"
        r"(?:_base)?)" + _ASSIGNED + _VALUE,
        _is_token,
    ),
)
_WORDS = {word for _, words, _, _ in _RULES for word in words.split()}


def _scan(text: str) -> Iterator[tuple[str, tuple[int, int]]]:
    lowered = text.lower()
    present = set(filter(lowered.__contains__, _WORDS))
    if not present:
        return
    import re

    for kind, words, pattern, check in _RULES:
        if not present.isdisjoint(words.split()):
            for match in re.finditer(pattern, text, re.ASCII):
                if check is None or check(match):
                    yield kind, match.span(match.lastgroup or 0)


def find_secret(text: str) -> str | None:
    """Name the kind of a secret in `text`, such as "GitHub token". None if there is none."""
    return next((kind for kind, _ in _scan(text)), None)


def list_secret_spans(text: str) -> list[tuple[int, int]]:
    return sorted(span for _, span in _scan(text))


def remark_on_secret(draft: Draft, event: Mention) -> None:
    """Tell the sender that the text of `event` holds a secret, and how to take it out again."""
    refs = event.get("refs")
    kind = find_secret(
        "\n".join([event.get("body") or "", *(refs if isinstance(refs, list) else ())])
    )
    if kind:
        draft.remarks.append(
            f"That text seems to hold a secret ({kind}), which every agent can now read. "
            f"Remove it with: ensemble redact {event.get('messageId') or event['ts']}"
        )


def redact(text: str) -> str:
    """Replace each secret with `[redacted]`, and leave the rest as it is.

    A private key block that never ends takes the rest of the text with it.
    """
    parts: list[str] = []
    done = 0
    for start, end in list_secret_spans(text):
        if start >= done:
            parts += (text[done:start], REDACTED)
        done = max(done, end)
    return "".join(parts) + text[done:]
