"""Small pure rules, as tables."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ensemble.core.formats.jsontext import format_json, parse_json
from ensemble.core.formats.times import format_time, parse_duration, parse_time
from ensemble.core.frozen import Frozen, replace
from ensemble.core.names import Name, is_typo_of
from ensemble.core.recall.pointers import find_pointers

VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=10,
)


@given(VALUES, st.booleans())
def test_our_json_is_the_standard_librarys(value, indent):
    assert json.loads(format_json(value, indent=indent)) == parse_json(json.dumps(value)) == value


@pytest.mark.parametrize("text", ["", "{", '{"a":}', "1 2", '"\n"', "[" * 100_000])
def test_bad_json_is_a_value_error(text):
    with pytest.raises(ValueError):
        parse_json(text)


@pytest.mark.parametrize(
    ("name", "known", "is_typo"),
    [
        ("codx", "codex", True),
        ("cdoex", "codex", True),
        ("codez", "codex", True),
        ("codexx", "codex", True),
        ("claude_lead", "claude-lead", True),
        ("claudelead", "claude-lead", True),
        ("pii", "pi", True),
        ("claude-lead-2", "claude-lead", False),
        ("claude-lead-3", "claude-lead-2", False),
        ("claude-b", "claude-a", False),
        ("codex2", "codex", False),
        ("worker12", "worker21", False),
        ("ci", "pi", False),
        ("b", "a", False),
        ("gemini", "codex", False),
    ],
)
def test_a_slip_is_a_typo_and_a_sibling_is_not(name, known, is_typo):
    assert is_typo_of(name, known) == is_typo


@pytest.mark.parametrize(
    ("text", "seconds"), [("90s", 90), ("10m", 600), ("2H", 7200), ("7d", 604_800), ("0.5", 0.5)]
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


def test_times_survive_a_round_trip():
    assert format_time(1_800_000_000.9996) == "2027-01-15T08:00:01.000Z"
    assert parse_time("2027-01-15T08:00:01.250Z") == 1_800_000_001.25


@pytest.mark.parametrize(
    ("body", "pointers"),
    [
        ("Findings are in docs/review.md.", ["docs/review.md"]),
        (
            "See `src/a.py:12`, (README.md) and [PR](https://example.com/pr/1).",
            ["src/a.py:12", "README.md", "https://example.com/pr/1"],
        ),
        ("app/[id]/page.tsx is fixed", ["app/[id]/page.tsx"]),
        ("3/4 pass and/or 40/s of I/O, e.g. in v1.2", []),
    ],
)
def test_pointers_are_found_in_prose(body, pointers):
    assert find_pointers({"body": body}) == pointers


def test_a_name_equals_any_spelling_of_it_and_keeps_its_own():
    name = Name("Claude-Lead")
    assert name == "claude-lead" and "CLAUDE-LEAD" in [name] and name not in ("claude", None)
    assert {name: 1}[Name("CLAUDE-lead")] == 1
    assert (str(name), name.key) == ("Claude-Lead", "claude-lead")


class Pair(Frozen):
    left: int
    right: int = 0


@pytest.mark.parametrize(
    "make",
    [
        lambda: Pair(),
        lambda: Pair(1, rihgt=2),
        lambda: Pair(1, 2, 3),
        lambda: Pair(1, left=2),
        lambda: replace(Pair(1), rihgt=2),
    ],
)
def test_a_record_refuses_a_misspelt_missing_or_doubled_field(make):
    with pytest.raises(TypeError, match="Pair"):
        make()
