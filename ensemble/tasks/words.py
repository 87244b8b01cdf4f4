"""How much is kept of a prompt and of a closing message. Secrets go before anything is cut."""

from __future__ import annotations

from ensemble.core.errors import EnsembleError
from ensemble.core.names import HUMAN
from ensemble.core.secrets import redact
from ensemble.core.text import make_encodable
from ensemble.mirror.following import may_keep_words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.sessions.exchange import Exchange

PROMPT_CHARS_MAX = 2000
LAST_WORD_CHARS_MAX = 2000
_SCANNED_CHARS_MAX = 100_000
_GAP = "\n…\n"


def keep_prompt(exchange: Exchange) -> str:
    config, prompt = exchange.project.config, exchange.event.prompt[:_SCANNED_CHARS_MAX]
    if not (config.mirror and prompt) or (config.mirror_rules and _is_dropped(exchange, prompt)):
        return ""
    words = make_encodable(redact(prompt)).strip()
    return words if len(words) <= PROMPT_CHARS_MAX else words[: PROMPT_CHARS_MAX - 1] + "…"


def _is_dropped(exchange: Exchange, prompt: str) -> bool:
    """A rule for the lead's words holds for the person's too, and a broken one drops them all."""
    from ensemble.mirror.recording import load_rules
    from ensemble.mirror.rules.document import split_paragraphs
    from ensemble.mirror.rules.team import DEFAULT_LEAD
    from ensemble.mirror.rules.user_rules import find_rule

    try:
        rules = load_rules(exchange.project)
    except EnsembleError:
        return True
    texts = prompt, *split_paragraphs(prompt)
    found = (find_rule(rules, sender, "", *texts) for sender in (HUMAN, DEFAULT_LEAD))
    return any(rule and not rule.keep for rule in found)


def keep_last_word(exchange: Exchange) -> str:
    """Of a long message, keep the start, which sums up, and the end, which asks."""
    if not (exchange.event.closing_words and may_keep_words(exchange)):
        return ""
    words = make_encodable(redact(exchange.event.closing_words[-_SCANNED_CHARS_MAX:])).strip()
    half = (LAST_WORD_CHARS_MAX - len(_GAP)) // 2
    return words if len(words) <= LAST_WORD_CHARS_MAX else words[:half] + _GAP + words[-half:]
