"""Past each limit the refusal comes within a cap on memory and on processor time."""

import os
import subprocess
import sys

import pytest

from ensemble.core import limits
from tests.systems import needs_linux

pytestmark = needs_linux("a limit on memory")

MEMORY_BYTES_MAX = 512 * 1024 * 1024
# A guard against work without end, not a measure of speed.
PROCESSOR_SECONDS_MAX = 20
HUGE_BYTES = 2 * MEMORY_BYTES_MAX


def cap():
    import resource

    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES_MAX, MEMORY_BYTES_MAX))
    resource.setrlimit(resource.RLIMIT_CPU, (PROCESSOR_SECONDS_MAX, PROCESSOR_SECONDS_MAX))


def refuse(project, *words):
    before = project.journal.read_bytes()
    result = project.run(*words, code=1, preexec_fn=cap)
    assert project.journal.read_bytes() == before
    assert len(result.stderr) < 2000
    return result.stderr


AT_SIZE = {
    "NAME_CHARS_MAX": lambda size: ["send", "n" * size, "hello"],
    "PATH_CHARS_MAX": lambda size: ["claim", ("a/" * size)[:size]],
    "REASON_CHARS_MAX": lambda size: ["claim", "src", "--reason", "r" * size],
    "KEY_CHARS_MAX": lambda size: ["send", "pi", "hello", "--key", "k" * size],
    "REFS_MAX": lambda size: ["note", "hello", *(f"--ref=x://{n}" for n in range(size))],
    "PATHS_PER_COMMAND_MAX": lambda size: ["check", *(f"{n}.py" for n in range(size))],
    "SEARCH_CHARS_MAX": lambda size: [
        "search",
        "".join(chr(0x4E00 + n) if n % 2 else " " for n in range(size)),
    ],
    "DURATION_SECONDS_MAX": lambda size: ["claim", "src", "--ttl", str(size)],
}


@pytest.mark.parametrize("name", AT_SIZE)
def test_an_argument_passes_at_its_limit_and_is_refused_past_it(project, name):
    limit = getattr(limits, name)
    refuse(project, *AT_SIZE[name](limit + 1))
    refuse(project, *AT_SIZE[name](limit * 5))
    project.run(*AT_SIZE[name](limit), preexec_fn=cap)


def test_a_body_larger_than_memory_is_refused(project):
    body = project.write("body.txt", "b" * limits.BODY_BYTES_MAX)
    project.run("note", "--file", body, preexec_fn=cap)
    for size in (limits.BODY_BYTES_MAX + 1, HUGE_BYTES):
        os.truncate(body, size)
        assert "1 MiB" in refuse(project, "note", "--file", body)


def test_a_config_larger_than_memory_is_refused(project):
    os.truncate(project.folder / "config.yaml", HUGE_BYTES)
    assert "larger than" in refuse(project, "status")


SWELLING = {
    "aliases of aliases": "a0: &a0 [1]\n"
    + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(20)),
    "aliases of a long text": f"a: &a {'x' * 100_000}\nb: [{'*a,' * 20_000}]",
    "aliases of a long key": f"a: &a\n  ? {'x' * 100_000}\n  : 1\nb: [{'*a,' * 20_000}]",
    "nesting": "a: " + "[" * 200_000,
}


@pytest.mark.parametrize("shape", SWELLING)
def test_a_small_config_that_swells_is_refused(project, shape):
    (project.folder / "config.yaml").write_text(SWELLING[shape])
    assert "config.yaml, line" in refuse(project, "status")


def test_a_journal_line_of_half_the_memory_is_skipped(project):
    os.truncate(project.journal, MEMORY_BYTES_MAX // 2)
    project.run("note", "still here", preexec_fn=cap)
    assert project.json("audit", "--limit", "1", preexec_fn=cap)[0]["body"] == "still here"
    assert "malformed audit line" in project.run("doctor", preexec_fn=cap).stdout


@pytest.mark.parametrize("depth", [600, 950, 5000])
def test_a_deeply_nested_journal_field_prints(project, depth):
    with project.journal.open("a") as journal:
        journal.write('{"ts":"0","action":"new","deep":' + "[" * depth + "]" * depth + "}\n")
    project.run("overview", "--json", preexec_fn=cap)


def test_the_memory_cap_is_in_force():
    code = f"bytearray({MEMORY_BYTES_MAX})"
    result = subprocess.run([sys.executable, "-c", code], preexec_fn=cap, capture_output=True)
    assert b"MemoryError" in result.stderr
