import json

import tomlkit
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from ensemble.core.errors import EnsembleError
from ensemble.roles.rules.convert import convert_document
from ensemble.roles.rules.definition import FIELDS
from ensemble.roles.rules.findings import Setting
from ensemble.roles.rules.frontmatter import Document, parse_document
from ensemble.roles.rules.lint import lint_document
from ensemble.roles.rules.showing import escape_controls
from ensemble.roles.rules.targets import TARGETS

PIECES = [
    *"\n\n\t\r :-[]{}()'\"#|>,?%\\`\0\x1b\x85\u2028",
    *("---\n", "...\n", ": ", "&a ", "*a", "<<: ", "!!binary ", '"\\ud800"', '"\\UFFFFFFFF"'),
    *("Agent(", "Bash(", "mcp__", "TeamCreate", "subagent_type: fork", "```\n", "Never:\n", '"""'),
    *(f"\n{field}: " for field in FIELDS),
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=30).map("".join)
words = st.sampled_from(["command", "url", "type", "args", "env", "plan", "Read", "*"]) | texts
values = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 9) | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=8,
)
runtimes = st.sampled_from(list(TARGETS))


def read_back(conversion):
    conversion.text.encode()
    if conversion.path.endswith(".toml"):
        keys = tomlkit.parse(conversion.text).unwrap()
        return keys, keys["developer_instructions"]
    head, _, body = conversion.text[4:].partition("\n---\n\n")
    return yaml.safe_load(head), body


@settings(deadline=None, max_examples=300)
@given(st.sampled_from(["", "---\n", "---\nname: a\ndescription: d\n"]), texts, texts, runtimes)
def test_any_text_gives_a_result_or_a_refusal(start, head, body, runtime):
    text = f"{start}{head}\n---\n{body}"
    try:
        document = parse_document(text)
        findings = lint_document(document, Setting("agent", "kit", {"a": "kit:a"}))
        assert all(finding.line >= 1 and finding.fix for finding in findings)
        assert read_back(convert_document(document, runtime))[0]["description"]
    except EnsembleError as error:
        assert error.hint


@settings(deadline=None, max_examples=200)
@given(st.dictionaries(st.sampled_from(FIELDS[2:]), values, max_size=4), texts, texts, runtimes)
def test_any_fields_convert_and_the_words_survive(fields, description, body, runtime):
    description, body = f"<{description}>", f"<{body}>".replace("$", "")
    document = Document({"name": "a", "description": description, **fields}, {}, body)
    json.dumps(lint_document(document, Setting("agent", None, {})))
    conversion = convert_document(document, runtime)
    keys, written = read_back(conversion)
    assert keys["description"] == escape_controls(description)
    assert written.startswith(escape_controls(body))
    assert [outcome.field for outcome in conversion.outcomes] == [*document.fields, "body"]
