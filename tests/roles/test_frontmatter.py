import pytest

from ensemble.core.errors import EnsembleError
from ensemble.roles.rules.definition import granted_tools
from ensemble.roles.rules.frontmatter import parse_document
from ensemble.roles.rules.limits import FRONTMATTER_CHARS_MAX, FRONTMATTER_DEPTH_MAX
from tests.roles.samples import agent


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("Use when: x", "Use when: x"),
        ("Ends with:", "Ends with:"),
        ("a: b #3 🙂", "a: b #3 🙂"),
        ("Fix #3", "Fix"),
        ("[x] y", "[x] y"),
        ("*bold* claim", "*bold* claim"),
        ("`code` first", "`code` first"),
        ("no", "no"),
        ("2025-13-45", "2025-13-45"),
        (">\n  folded: over\n  lines", "folded: over lines\n"),
        ("a --- b", "a --- b"),
        ("!!python/name:os.system x", "x"),
    ],
)
def test_descriptions_are_read_beside_nested_fields(written, read):
    document = parse_document(agent("hooks:\n  Stop: [a]\ntools: [Read]", description=written))
    assert document.flaw is None
    assert document.fields == {
        "name": "helper",
        "description": read,
        "hooks": {"Stop": ["a"]},
        "tools": ["Read"],
    }


def test_lines_count_from_the_top_of_the_file():
    document = parse_document(agent("# note\nmodel: opus", "first\n---\nsecond"))
    assert (document.line_of("model"), document.body_line) == (5, 7)
    assert document.body == "first\n---\nsecond\n"


def test_fields_are_recovered_where_claude_code_gives_up():
    description = 'Use it.\n<example>\nuser: "hi" there\n</example>'
    document = parse_document(agent("tools: [Read]", description=description))
    assert document.flaw
    assert document.fields == {"name": "helper", "description": description, "tools": ["Read"]}


def test_small_aliases_and_merges_work():
    fields = parse_document(agent("a: &a {x: 1, y: 1}\nb: {y: 2, <<: *a}")).fields
    assert fields["b"] == {"x": 1, "y": 2}


def chain(width, length):
    links = (f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * width)}]" for n in range(length))
    return "a0: &a0 [x]\n" + "\n".join(links)


@pytest.mark.parametrize(
    "extra",
    [
        chain(9, 12),
        chain(1, 100),
        f"a: &a {'x' * 30_000}\nb: [{'*a, ' * 50}]",
        "a: " + "[" * 5000,
        "a: " + "[" * (FRONTMATTER_DEPTH_MAX + 1) + "]" * (FRONTMATTER_DEPTH_MAX + 1),
    ],
    ids=["wide", "deep", "long", "open", "nested"],
)
def test_costly_yaml_is_refused(extra):
    with pytest.raises(EnsembleError) as refusal:
        parse_document(agent(extra))
    assert refusal.value.code == "frontmatter_limit"


def test_the_limits_are_inclusive():
    nested = "[" * FRONTMATTER_DEPTH_MAX + "]" * FRONTMATTER_DEPTH_MAX
    assert parse_document(agent(f"a: {nested}")).fields["a"]
    value = "x" * (FRONTMATTER_CHARS_MAX - len("a: \n"))
    assert parse_document(f"---\na: {value}\n---\n").fields == {"a": value}
    with pytest.raises(EnsembleError, match="longer than"):
        parse_document(f"---\na: {value}x\n---\n")


@pytest.mark.parametrize(
    ("fields", "granted"),
    [
        ({}, None),
        ({"tools": "*"}, None),
        ({"tools": []}, []),
        ({"tools": "Read Grep,Task(a, b)"}, ["Read", "Grep", "Agent(a, b)"]),
        ({"tools": ["Bash(ls)", "Read"], "disallowedTools": "Bash"}, ["Read"]),
        ({"tools": "mcp__a__x, mcp__b__x", "disallowedTools": "mcp__a"}, ["mcp__b__x"]),
    ],
)
def test_denials_apply_before_the_allowlist(fields, granted):
    tools = granted_tools(fields)
    assert (tools and list(map(str, tools))) == granted
