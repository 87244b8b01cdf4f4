"""Whether a prompt goes on with what the agent has in hand, or is work of its own."""

from __future__ import annotations

FOLLOW_UP_WORDS_MAX = 12
_POINTING_WORDS_MAX = 6
_READ_CHARS_MAX = 2000


def _list_words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_REPLIES = _list_words(
    """yes y yeah yep yup sure no n nope ok okay k fine good great perfect right correct agreed
    lgtm thanks thank continue proceed resume retry again option both either neither approved"""
)
# A prompt of nothing but these says no more than "go on".
_EMPTY = _REPLIES | _list_words(
    """go on ahead for do it that this them those so carry keep going try please now and then the
    a b c d one first second third last all of with you your sounds looks finish up rest commit
    push changes work open pr ship merge where left off"""
)
_POINTERS = _list_words("it that them those these too also instead")
_LEAD_INS = _list_words(
    """please now next then ok okay and can could would will you i we want need like to let s lets
    go ahead thanks thank great good new task"""
)
_WORK_VERBS = _list_words(
    """add implement write create build make fix refactor rename remove delete update upgrade bump
    migrate port convert rewrite document replace extract move split investigate debug review set
    change optimise optimize improve clean generate translate install edit"""
)
_MAIL_WORDS = _list_words("mail inbox handoff handoffs ensemble ledger msg ack")


def _split(text: str) -> list[str]:
    return "".join(c if c.isalnum() else " " for c in text[:_READ_CHARS_MAX].lower()).split()


def is_follow_up(prompt: str) -> bool:
    """Tell whether it is too short to stand alone, as are "yes", "go on" and "commit that"."""
    words = _split(prompt)
    if not words or len(words) > FOLLOW_UP_WORDS_MAX:
        return False
    if all(word in _EMPTY or word.isdigit() for word in words):
        return True
    if len(words) <= _POINTING_WORDS_MAX and words[-1] in _POINTERS:
        return True
    # "OK, now add a logout button" only begins like a reply.
    return words[0] in _REPLIES and not (words[0] in _LEAD_INS and is_new_work(prompt))


def is_about_mail(prompt: str) -> bool:
    return not _MAIL_WORDS.isdisjoint(_split(prompt))


def is_new_work(prompt: str) -> bool:
    """Tell whether it opens with an order to make something, and so is no answer to a question."""
    words = [word for word in _split(prompt) if word not in _LEAD_INS]
    return bool(words) and words[0] in _WORK_VERBS and words[1:2] not in (["it"], ["that"])
