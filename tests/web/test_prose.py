"""Markdown as agents write it, and the ledger's advice as the page gives it."""

import pytest

from ensemble.core.errors import EnsembleError
from ensemble.web.prose import PROSE_CHARS_MAX, parse_prose
from ensemble.web.wording import word_hint, word_remark


def spell(tree):
    return "".join(
        node if isinstance(node, str) else f"<{node[0]}>{spell(node[2])}</>" for node in tree
    )


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("- One\n\n    More of it.", "<ul><li><p>One</><p>More of it.</></></>"),
        ("**Done**, *see* `a|b`", "<p><strong>Done</>, <em>see</> <code>a|b</></>"),
        ("# Plan\n```py\n<b>\n```", "<h4>Plan</><pre><b>\n</>"),
        (
            "|a|\n|-|\n|1|",
            "<table><thead><tr><th>a</></></><tbody><tr><td>1</></></></>",
        ),
        ("![chart](https://a.invalid/x.png)", "<p>!<a>chart</></>"),
    ],
)
def test_markdown_is_rendered(text, shown):
    assert spell(parse_prose(text)) == shown


@pytest.mark.parametrize(
    "text",
    [
        "Use a | b, or else c | d.",
        "<img src=x onerror=f()> &lt; <!-- hidden -->",
        "[a](javascript:f()) [b](src/b.py:3) [c](//a.invalid) <file:///x>",
        "Edit __init__.py, src/**/*.py and lib/**/*.js for a*b*c in C:\\x\\.venv",
        "[warn]: disk",
        "def f():\n    return 1",
        "a|b\n-|-\n1|2|dropped",
        "> " * 40 + "deep",
        "*a* " * (PROSE_CHARS_MAX // 4) + "x",
    ],
    ids=lambda text: text[:20],
)
def test_what_is_meant_literally_stays_as_it_was_typed(text):
    assert spell(parse_prose(text)) == f"<p>{text}</>"


@pytest.mark.parametrize(
    ("hint", "shown"),
    [
        ("Wait. Or pass --force.", "Wait."),
        ("To give it up: ensemble cancel msg_1", "You can cancel it in its thread."),
        ("Check with: ensemble doctor", "In a terminal: Check with: ensemble doctor"),
    ],
)
def test_a_hint_gives_the_pages_way_where_there_is_one(hint, shown):
    assert word_hint(EnsembleError("other", "No.", hint=hint)) == shown


def test_a_remark_on_a_secret_names_what_to_redact():
    remark = word_remark("That holds a secret. Remove it with: ensemble redact msg_1")
    assert remark == {"text": "That holds a secret.", "redact": "msg_1"}
