import re
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from ensemble.core.errors import EnsembleError
from ensemble.mirror.rules.kinds import MILESTONE_KINDS
from ensemble.mirror.rules.patterns import PATTERN_CHARS_MAX, parse_pattern
from ensemble.mirror.rules.user_rules import RULES_MAX, parse_rules
from tests.mirror.support import decide

RESULT = "The export fix is merged and all 88 tests pass. The report is in out/export.md."
SPEND = "We've spent 400k tokens so far, about $5."


def judge(text, *rules):
    return decide("team-lead", None, text, rules=parse_rules(list(rules)))


def matches(pattern, text):
    return any(phrase.matches(text.casefold()) for phrase in parse_pattern(pattern))


@pytest.mark.parametrize(
    ("text", "rule", "expected"),
    [
        (SPEND, {"action": "keep", "kind": "cost"}, ("mirror", "cost", "user:1")),
        (RESULT, {"Action": "DROP", "Kind": ["Run", "Result"]}, ("drop", "result", "user:1")),
        (RESULT, {"action": "drop", "sender": "Team-Lead"}, ("drop", "result", "user:1")),
        (
            RESULT,
            {"name": "x", "action": "drop", "pattern": "EXPORT"},
            ("drop", "result", "user:x"),
        ),
    ],
)
def test_a_rule_overrides_the_classifier_and_is_named(text, rule, expected):
    assert judge(text, rule) == expected


@pytest.mark.parametrize("miss", [{"sender": "other"}, {"kind": "fact"}, {"pattern": "import"}])
def test_every_condition_must_hold(miss):
    rule = {"action": "drop", "sender": "team-lead", "kind": "result", "pattern": "export"}
    assert judge(RESULT, rule | miss).rule == "classifier:milestone"


def test_the_first_matching_rule_wins():
    keep, drop = ({"action": action, "pattern": "tokens"} for action in ("keep", "drop"))
    assert judge(SPEND, keep, drop).kind in MILESTONE_KINDS
    assert judge(SPEND, drop, keep) == ("drop", "cost", "user:1")


def test_a_pattern_sees_past_the_size_limit():
    text = f"{RESULT} " * 100 + "embargoed"
    assert judge(text, {"action": "drop", "pattern": "embargoed"}).rule == "user:1"


@pytest.mark.parametrize(
    ("pattern", "hit", "miss"),
    [
        ("wip", "still WIP here", "w i p"),
        ("^draft", "Draft two", "a draft"),
        ("done$", "all done", "done now"),
        ("^ok$", "OK", "ok ok"),
        ("^ab*ba$", "abba", "aba"),
        ("deploy*prod", "deploy\nto prod", "prod deploy"),
        ("^a|b$", "xb", "bxa"),
        ("[wip]", "[WIP] x", "w"),
        (r"\*\*note", "**Note**", "note"),
        (r"a\|b", "a|b", "a"),
        ("$5 (c++)", "$5 (C++)", "5 c"),
        ("a.md", "see a.md", "axmd"),
    ],
)
def test_patterns(pattern, hit, miss):
    assert matches(pattern, hit)
    assert not matches(pattern, miss)


@given(
    st.text("ab*", min_size=1, max_size=7), st.booleans(), st.booleans(), st.text("ab", max_size=9)
)
def test_patterns_agree_with_the_equivalent_regular_expression(body, start, end, text):
    pattern = "^" * start + body + "$" * end
    assert matches(pattern, text) == bool(re.search(pattern.replace("*", ".*"), text))


def test_many_wildcards_do_not_backtrack():
    assert not matches("a*" * 90 + "b", "a" * 1_000_000)


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"action": "allow", "kind": "cost"}, "keep or drop"),
        ({}, "needs a sender"),
        ({"patern": "x"}, "'patern'"),
        ({"kind": "gossip"}, "'gossip'"),
        ({"kind": []}, "must be text"),
        ({"sender": None}, "must be text"),
        ({"pattern": 404}, "quotes"),
        ({"pattern": "a|"}, "empty alternative"),
        ({"pattern": "(a+)+$"}, "not regular expressions"),
        ({"pattern": "^debug.*"}, "not regular expressions"),
        ({"pattern": "(foo|bar)"}, "not regular expressions"),
        ({"pattern": "PR [0-9]"}, "not regular expressions"),
        ({"pattern": r"\d"}, "backslash"),
        ({"pattern": "a\\"}, "backslash"),
        ({"pattern": "a" * (PATTERN_CHARS_MAX + 1)}, "longer than"),
    ],
)
def test_a_bad_rule_is_refused_by_name(fields, reason):
    with pytest.raises(EnsembleError, match=f"'mine'.*{reason}") as refusal:
        parse_rules([{"name": "mine", "action": "drop", **fields}])
    assert refusal.value.code == "bad_mirror_rule"
    assert "config.yaml" in refusal.value.hint


GOOD = {"action": "drop", "pattern": "a" * PATTERN_CHARS_MAX}


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        ("drop cost", "not a list"),
        (GOOD, "not a list"),
        ([GOOD, "drop"], "'2'.*not a mapping"),
        ([GOOD | {"name": "a"}, GOOD | {"name": "A"}], "same name"),
        ([GOOD | {"name": "\x1b[2J"}], "'1'.*one line"),
        ([GOOD | {"Action": "keep"}], "same key"),
        ([GOOD] * (RULES_MAX + 1), "more than"),
    ],
)
def test_a_bad_list_is_refused(value, reason):
    with pytest.raises(EnsembleError, match=reason):
        parse_rules(value)


def test_no_rules_and_the_most_rules_are_both_fine():
    assert parse_rules(None) == parse_rules([]) == ()
    assert len(parse_rules([GOOD] * RULES_MAX)) == RULES_MAX


VALUES = st.none() | st.integers() | st.text("a*|^$\\(. ") | st.lists(st.text() | st.none())


@given(st.dictionaries(st.sampled_from(["name", "sender", "kind", "pattern"]), VALUES))
def test_any_rule_is_refused_or_usable(fields):
    try:
        decision = judge(SPEND, {"action": "drop", **fields})
    except EnsembleError as error:
        assert error.code == "bad_mirror_rule"
    else:
        assert decision.decision == "drop"


def test_the_documented_rules_work():
    page = (Path(__file__).parents[2] / "docs/reference/mirror.md").read_text(encoding="utf-8")
    rules = yaml.safe_load(page.split("```yaml")[1].split("```")[0])["mirror_rules"]
    assert judge(SPEND, *rules).rule == "user:show-spend"
    assert judge("Draft: " + RESULT, *rules).rule == "user:no-drafts"
