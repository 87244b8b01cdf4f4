"""The parsers' work grows with their input. A count sees Python lines, not what C code does."""

from contextlib import suppress

import pytest

from ensemble import EnsembleError
from ensemble.cli.binder import bind, separate
from ensemble.cli.commands import load_command
from ensemble.core.recall.pointers import find_text_pointers
from ensemble.guard.patch import patched_paths
from ensemble.guard.shell import read_effects
from ensemble.mirror.rules.document import split_sections, strip_code
from ensemble.mirror.rules.entries import prepare
from ensemble.planning.planfile import load_plan
from ensemble.roles.rules.frontmatter import parse_document
from tests.fuzz.work import assert_linear
from tests.mirror.support import decide


def check(read, piece, size, frame="@"):
    """`piece` is repeated inside `frame`, with its number in place of each `№`."""

    def prepare(size):
        text = frame.replace("@", "".join(piece.replace("№", str(n)) for n in range(size)))

        def run():
            with suppress(EnsembleError):
                read(text)

        return run

    assert_linear(prepare, size)


@pytest.mark.parametrize("piece", ["word ", "--ref a№ ", "--ref=a ", "--json ", "-- ", "-x"])
def test_binding_is_linear(piece):
    command = load_command("send")
    check(lambda text: bind(command, *separate(command, text.split())), piece, 200)


@pytest.mark.parametrize("piece", ["*** Add File: №\n", "*** Update File: a\n*** Move to: №\n+\n"])
def test_reading_a_patch_is_linear(piece):
    check(patched_paths, piece, 200)


@pytest.mark.parametrize(
    ("piece", "frame"),
    [
        *[("a№ ", "rm @"), ("a№ ", "mv @ b/"), ("-e s/a/№/ ", "sed -i @ f"), ("a|", "@b")],
        *[("echo >№;", "@"), ("a№ ", "git checkout -- @"), ("v№=1 ", "@ rm a"), ("'a'", "rm @")],
        *[
            ("*** Add File: №\n", "apply_patch <<E\n@E"),
            ("<<E№ ", "cat @\n"),
            ("pushd " + "a" * 40 + ";", "@"),
        ],
    ],
)
def test_reading_a_shell_command_is_linear(piece, frame):
    check(lambda text: read_effects(text, "/p", "/home/u"), piece, 50, frame)


@pytest.mark.parametrize(
    ("piece", "fields"),
    [
        *[("k№: v\n", "@"), ("k№: a: b\n", "@"), ('k№: "\n', "@"), ("k: v\n", "@")],
        *[("  - t№\n", "tools:\n@"), ("  line\n", "a: [\nb: |\n@"), ("k№: *a\n", "a: &a [1]\n@")],
    ],
)
def test_reading_frontmatter_is_linear(piece, fields):
    check(parse_document, piece, 20, f"---\n{fields}---\nBody\n")


@pytest.mark.parametrize(
    "piece", ["Done with №. ", "a№\n\n", "```\n", "src/№.py ", "token=№abcdefgh1234 ", "not ", "é"]
)
def test_judging_mirror_text_is_linear(piece):
    def read(text):
        return (
            split_sections(text),
            strip_code(text),
            prepare(text),
            decide("team-lead", "human", text),
        )

    check(read, piece, 50)


@pytest.mark.parametrize(
    ("piece", "frame"),
    [
        ("- {id: t№, goal: Do it, writes: [a№]}\n", "tasks:\n@"),
        ("- {id: t№, goal: Do it, after: [first]}\n", "tasks:\n- {id: first, goal: Start}\n@"),
        ('"a№",', '{"tasks": [{"id": "t", "goal": "Do it", "writes": [@"z"]}]}'),
    ],
)
def test_reading_a_plan_is_linear(bare, piece, frame):
    def read(text):
        try:
            load_plan(str(bare.write("plan.yaml", text)), str(bare.root))
        except EnsembleError as error:
            pytest.fail(error.message)

    check(read, piece, 15, frame)


@pytest.mark.parametrize("piece", ["a/№.py ", "(", "[a]/", "https://a/(", "<a>", "=https://"])
def test_finding_pointers_is_linear(piece):
    check(find_text_pointers, piece, 200, "@a/b.py")
