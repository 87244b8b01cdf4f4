"""The user's keep and drop rules, from `mirror_rules` in `config.yaml`."""

from __future__ import annotations

from collections.abc import Iterable

from ensemble.core.errors import EnsembleError
from ensemble.core.frozen import Frozen
from ensemble.mirror.rules.kinds import DEED_KINDS, KINDS, LAST_WORD
from ensemble.mirror.rules.patterns import Phrase, parse_pattern

RULES_MAX = 100

_KINDS = (*KINDS, LAST_WORD, *DEED_KINDS)
_KEYS = ("name", "action", "sender", "kind", "pattern")
_HINT = (
    "Edit mirror_rules in config.yaml. It is a list of rules such as "
    '{name: no-drafts, action: drop, pattern: "^draft|work in*progress"}.'
)


class Rule(Frozen):
    """Applies when each of its conditions holds. An empty condition always holds."""

    name: str
    keep: bool
    senders: tuple[str, ...]
    kinds: tuple[str, ...]
    phrases: tuple[Phrase, ...]


def find_rule(rules: Iterable[Rule], sender: str, kind: str, *texts: str) -> Rule | None:
    """Find the first rule that matches. Its pattern may match any one of `texts`."""
    sender, folded = sender.strip().casefold(), [text.casefold() for text in texts]
    for rule in rules:
        if (
            (not rule.senders or sender in rule.senders)
            and (not rule.kinds or kind in rule.kinds)
            and (not rule.phrases or any(any(map(one.matches, folded)) for one in rule.phrases))
        ):
            return rule
    return None


def parse_rules(value: object) -> tuple[Rule, ...]:
    """Check the value of `mirror_rules`. A rule without a name is named by its place, from 1."""
    if value is None:
        return ()
    if not isinstance(value, (list, tuple)):
        raise _refuse("mirror_rules is not a list.", value)
    if len(value) > RULES_MAX:
        raise _refuse(f"mirror_rules has more than {RULES_MAX} rules.", len(value))
    rules: dict[str, Rule] = {}
    for place, entry in enumerate(value, 1):
        name = str(place)
        try:
            fields = _read_fields(entry)
            name = _read_name(fields.get("name", name))
            if name.casefold() in rules:
                raise ValueError("an earlier rule has the same name")
            rules[name.casefold()] = _read_rule(name, fields)
        except ValueError as error:
            raise _refuse(f"Mirror rule {name!r} is refused: {error}.", entry) from None
    return tuple(rules.values())


def _refuse(message: str, value: object) -> EnsembleError:
    return EnsembleError("bad_mirror_rule", message, hint=_HINT, value=value)


def _read_fields(entry: object) -> dict[str, object]:
    if not isinstance(entry, dict):
        raise ValueError("it is not a mapping of keys to values")
    fields = {str(key).strip().casefold(): value for key, value in entry.items()}
    if len(fields) < len(entry):
        raise ValueError("it has the same key twice")
    return fields


def _read_name(name: object) -> str:
    if not isinstance(name, (str, int)) or not str(name).strip() or not str(name).isprintable():
        raise ValueError("its name is not one line of text")
    return str(name).strip()


def _read_texts(fields: dict[str, object], key: str) -> list[str]:
    if key not in fields:
        return []
    value = fields[key]
    texts = list(value) if isinstance(value, (list, tuple)) else [value]
    if not texts or not all(isinstance(text, str) and text.strip() for text in texts):
        raise ValueError(f"its {key} must be text or a list of texts (put it in quotes)")
    return [str(text) for text in texts]


def _read_rule(name: str, fields: dict[str, object]) -> Rule:
    for key in fields:
        if key not in _KEYS:
            raise ValueError(f"the key {key!r} is not one of {', '.join(_KEYS)}")
    action = str(fields.get("action")).strip().casefold()
    if action not in ("keep", "drop"):
        raise ValueError("its action must be keep or drop")
    senders = tuple(text.strip().casefold() for text in _read_texts(fields, "sender"))
    kinds = tuple(text.strip().casefold() for text in _read_texts(fields, "kind"))
    for kind in kinds:
        if kind not in _KINDS:
            raise ValueError(f"the kind {kind!r} is not one of {', '.join(_KINDS)}")
    phrases: list[Phrase] = []
    for pattern in _read_texts(fields, "pattern"):
        try:
            phrases += parse_pattern(pattern)
        except ValueError as error:
            raise ValueError(f"its pattern {error}") from None
    if not (senders or kinds or phrases):
        raise ValueError("it needs a sender, a kind or a pattern")
    return Rule(name, action == "keep", senders, kinds, tuple(phrases))
