"""Tell English from other languages, of which the classifier knows nothing."""

from __future__ import annotations

from collections.abc import Container

FOREIGN_LETTER_SHARE_MAX = 0.3
KNOWN_WORD_SHARE_MIN = 0.4

# Frequent words of languages written in Latin letters, which borrow many English terms.
_FOREIGN_WORDS = """
    der das und ist nicht ich wir ein eine auf für von zu sind wurde bitte den dem im alle bis
    le la les des est une et pas je nous dans sur pour avec du au sont été ce cette il vous
    el los las es una que por para con del en se está están ya pero y de
    não uma com os na em foi são é já che di è sono della nel gli
    het een niet ik zijn voor van op och är att inte jag på det og er ikke
    nie się jest że w z ve bir için bu yang dan di ini sudah tidak
"""
_ENGLISH_WORDS = """
    the and are were be been of to it that this with not we you your our from has have will at
    for on is i
"""
_FOREIGN = frozenset(_FOREIGN_WORDS.split())
_ENGLISH = frozenset(_ENGLISH_WORDS.split())


def is_english(words: list[str], vocabulary: Container[str]) -> bool:
    """Judge by script, by frequent words, and by the share of words the model has seen."""
    english = len(_ENGLISH.intersection(words))
    if len(_FOREIGN.intersection(words)) > english:
        return False
    if english > 1 and "".join(words).isascii():
        return True
    plain = list(filter(str.isalpha, words))
    letters = "".join(plain)
    foreign_letters = len(letters) - len(letters.encode("ascii", "ignore"))
    if foreign_letters > FOREIGN_LETTER_SHARE_MAX * len(letters):
        return False
    # One frequent English word halves the doubt, and two end it.
    known = sum(map(vocabulary.__contains__, plain))
    return known >= KNOWN_WORD_SHARE_MIN * len(plain) * (1 - english / 2)
