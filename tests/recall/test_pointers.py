import pytest

from ensemble.core.recall.pointers import find_text_pointers

WHOLE = [
    "[id]/page.tsx",
    "app/(auth)/[...slug]/page.tsx",
    "(auth)/login.tsx",
    "https://example.com/d?var=a,b&x=1",
    "https://example.com/Python_(language)",
    "https://example.com/go?to=https://example.org/a",
    "https://ja.example.com/wiki/東京",
    "src/api",
    "src/app.py:12",
    "../notes/日本語.md",
    ".github/workflows",
    "/var/log/app",
]
SETTINGS = [
    *("See {}", "See {}.", "({})", "`{}`", "**{}**", "{}, and more", "[the page]({})", "<{}>"),
    *("詳細は {}。次へ", "「{}」", "| {} | done |", "<td>{}</td>", "(see {}).", '"{}"'),
]


@pytest.mark.parametrize("pointer", WHOLE)
def test_a_pointer_stays_whole_in_any_prose(pointer):
    found = {one: find_text_pointers(one.format(pointer)) for one in SETTINGS}
    assert found == {one: [pointer] for one in SETTINGS}


@pytest.mark.parametrize(
    "text",
    [
        *("go/no-go", "40 tok/s", "`tok/s`", "</table>", "<br/>", "client/server", "and/or"),
        *("CI/CD", "3/4", "2026/12/25", "/clear", "read/write/execute", "v1.2/v1.3", "e.g."),
        *("React/Next.js", "n/a", "req/min", "on/off", "https://"),
    ],
)
def test_prose_with_a_slash_is_no_path(text):
    assert find_text_pointers(f"We saw {text} today.") == []


@pytest.mark.parametrize(
    ("text", "pointer"),
    [
        ("結果はhttps://example.com/pr/1を見てください", "https://example.com/pr/1"),
        ("修正はsrc/app.pyにあります。", "src/app.py"),
    ],
)
def test_text_without_spaces_may_run_on(text, pointer):
    assert find_text_pointers(text) == [pointer]
