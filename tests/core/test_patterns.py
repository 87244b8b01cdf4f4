from fnmatch import fnmatchcase
from functools import cache
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ensemble.core.claims.patterns import can_meet, split_pattern

NAMES = ["".join(chars) for size in range(1, 7) for chars in product("ab", repeat=size)]
PART = st.text("ab*?", min_size=1, max_size=3).filter(lambda part: part != "**")


@cache
def match_names(part):
    return frozenset(name for name in NAMES if fnmatchcase(name, part))


def spell_out(pattern, size):
    """Give every way to write the pattern as exactly `size` parts."""
    if not pattern:
        return [] if size else [[]]
    if pattern[0] == "**":
        return [
            ["*"] * n + rest for n in range(size + 1) for rest in spell_out(pattern[1:], size - n)
        ]
    return [[pattern[0], *rest] for rest in spell_out(pattern[1:], size - 1)] if size else []


def meet_by_brute_force(one, other):
    return any(
        all(match_names(a) & match_names(b) for a, b in zip(left, right, strict=True))
        for size in range(1, len(one) + len(other) + 1)
        for left in spell_out(one, size)
        for right in spell_out(other, size)
    )


@given(*[st.lists(PART | st.just("**"), min_size=1, max_size=4)] * 2)
@settings(max_examples=3000)
def test_overlap_agrees_with_brute_force(one, other):
    assert can_meet(one, other) == can_meet(other, one) == meet_by_brute_force(one, other)


def test_every_pair_of_short_parts_agrees_with_brute_force():
    parts = ["".join(chars) for size in (1, 2, 3) for chars in product("ab*?", repeat=size)]
    for one, other in product(parts, repeat=2):
        assert can_meet([one], [other]) == bool(match_names(one) & match_names(other)), (one, other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("*a" * 100 + "b", "a" * 250),
        ("**/a/" * 200 + "b", "a/" * 500),
        ("*a" * 500 + "b", "*a" * 500),
    ],
)
def test_patterns_that_make_backtracking_explode_get_an_answer(one, other):
    assert not can_meet(split_pattern(one), split_pattern(other))


def test_a_literal_star_matches_only_itself():
    literal = split_pattern("a*", literal=True)
    assert [can_meet(literal, [other]) for other in ("ab", "a?", "a*", "b*")] == [
        False,
        True,
        True,
        False,
    ]
