"""Whether an agent's closing message leaves its task finished, or waiting for the person."""

from __future__ import annotations

import re

from ensemble.core.mail.tasks import ASKED, BLOCKED, DONE

_READ_CHARS_MAX = 6000


def judge_ending(words: str) -> str:
    text = words[-_READ_CHARS_MAX:].lower()
    if re.search(r"\bi (?:could not|couldn't|cannot|can't) (?:finish|continue|proceed)", text):
        return BLOCKED
    is_offer = re.search(r"want me to|would you like|anything else", text)
    return ASKED if "need your" in text or (text.rstrip().endswith("?") and not is_offer) else DONE
