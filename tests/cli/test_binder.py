"""The fast binder and typer bind alike, and the hot path stays light."""

import subprocess
import sys
from functools import cache

import pytest
import typer
from hypothesis import given, settings
from hypothesis import strategies as st

from ensemble.cli.app import build_app
from ensemble.cli.binder import bind, separate
from ensemble.cli.commands import MODULES, load_command
from tests.systems import needs_linux

BOUND = []
ODD = ["--", "-", "", "-5", "- x", "--nope", "-x", "--json=1", "--from=a b", "--a=b c", "--root="]


@cache
def build_recorder():
    return typer.main.get_command(build_app(lambda _, values: BOUND.append(values) or 0))


def bind_with_typer(name, flags, loose):
    BOUND.clear()
    try:
        build_recorder().main(
            [*name.split(), *flags, *(["--", *loose] if loose else [])], standalone_mode=False
        )
    except typer.TyperException:
        return None
    return BOUND[0]


@given(st.data())
@settings(max_examples=1500)
def test_the_binder_and_typer_agree(data):
    name = data.draw(st.sampled_from(sorted(MODULES)))
    command = load_command(name)
    token = (
        st.sampled_from(sorted(command.by_flag))
        | st.sampled_from(ODD)
        | st.text("ab-= é", max_size=4)
    )
    flags, loose = separate(command, data.draw(st.lists(token, max_size=7)))
    assert bind(command, flags, loose) == bind_with_typer(name, flags, loose)


# Prints what a command imports beyond the interpreter's own start-up and what it always needs.
LIST_IMPORTS = """
import os, sys, _sqlite3, importlib, threading
before = set(sys.modules)
from ensemble.cli.main import run
code = run(sys.argv[1:])
print("\\nIMPORTS", code, *sorted(set(sys.modules) - before))
"""
ALLOWED = {"__future__", "_json", "errno", "fcntl", "gc", "io", "zlib"}


def list_imports(project, *words, stdin=""):
    """Give the modules outside ensemble that a successful command loads."""
    argv = [sys.executable, "-S", "-c", LIST_IMPORTS, *words]
    result = subprocess.run(
        argv, cwd=project.root, env=project.environ, input=stdin, capture_output=True, text=True
    )
    code, *modules = result.stdout.rpartition("IMPORTS")[2].split()
    assert code == "0", result
    return {name for name in modules if name.partition(".")[0] != "ensemble"}


@pytest.mark.parametrize(
    "line",
    [
        "status",
        "inbox",
        "send codex hi",
        "ack ID",
        "note hi",
        "claim b --ttl 5m",
        "release a",
        "check a",
        "overview",
        "messages --open",
        "board",
        "timeline",
    ],
)
@needs_linux("elsewhere, locks and the boot's id need imports")
def test_a_hot_command_imports_next_to_nothing(project, line):
    project.commit_all()
    line = line.replace("ID", project.send("codex", "pi", "hi"))
    project.run("claim", "a", "--agent", "pi")
    assert list_imports(project, *line.split(), "--agent", "pi") <= ALLOWED
