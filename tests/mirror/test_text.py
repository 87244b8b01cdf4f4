import pytest
from hypothesis import given
from hypothesis import strategies as st

from ensemble.mirror.rules.document import split_paragraphs, split_sections
from ensemble.mirror.rules.entries import MIRRORED_CHARS_MAX, prepare


@pytest.mark.parametrize(
    "paragraphs",
    [
        [],
        ["one\nline two", "- a\n  - b"],
        ["Log:\n```sh\na\n\nb\n```", "after"],
        ["~~~\n```\n\n~~~", "after"],
        ["````\n```\n\n```\n````", "after"],
        ["```\n```py\n\nstill code\n```", "after"],
        ["```inline``` code", "after"],
        ["before", "```\nnever\n\nclosed"],
    ],
)
@pytest.mark.parametrize("gap", ["\n\n", "\n \t\n\n"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_blank_lines_part_paragraphs_except_in_a_fence(paragraphs, gap, newline):
    assert split_paragraphs((gap + gap.join(paragraphs) + gap).replace("\n", newline)) == paragraphs


@given(st.lists(st.sampled_from(["```", "~~~", "\n", "\r\n", " ", "a", "é"])).map("".join))
def test_splitting_loses_only_white_space(text):
    paragraphs = split_paragraphs(text)
    assert "".join("".join(paragraphs).split()) == "".join(text.split())
    assert all(paragraph.strip() for paragraph in paragraphs)


@pytest.mark.parametrize(
    "sections",
    [
        ["One.", "Two."],
        ["What changed:\n\n- a\n- b", "After."],
        ["Done.\n\n| a |\n|---|", "## Next\n\n### Soon\n\nProse.", "More prose."],
        ["**Files**\n\n1. a\n\n   more on a\n\n2. b", "**All fixed.**", "After."],
        ["Run it:\n\n```\nmake\n\nmake test\n```", "変更点：\n\n二つ"],
    ],
)
@pytest.mark.parametrize("gap", ["\n\n", "\n\n---\n\n"])
def test_a_list_or_table_belongs_to_its_heading_or_lead_in(sections, gap):
    assert split_sections(gap.join(sections)) == sections


def test_text_is_cut_only_past_the_limit_and_says_so():
    assert prepare("é" * MIRRORED_CHARS_MAX) == "é" * MIRRORED_CHARS_MAX
    cut = prepare("é" * (MIRRORED_CHARS_MAX + 1))
    assert len(cut) == MIRRORED_CHARS_MAX
    assert cut.endswith("[cut]")


@pytest.mark.parametrize("room", range(0, 50, 7))
def test_a_key_across_the_cut_leaves_no_part_behind(room):
    text = "x" * (MIRRORED_CHARS_MAX - room) + " ghp_" + "Z9" * 18 + " and more" * 9
    assert "Z" not in prepare(text)
