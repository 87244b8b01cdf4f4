import json
import os
import re
import select
import signal
import struct
from contextlib import contextmanager

import pytest
from rich.cells import cell_len

from tests.dashboard.support import PATIENCE_SECONDS, overwrite, run_session
from tests.support import wait_until
from tests.systems import import_posix

fcntl, pty, termios = map(import_posix, ("fcntl", "pty", "termios"))

HOME, LEAVE_SCREEN = "\x1b[H", "\x1b[?1049l"
TITLES = ["Needs you", "Agents", "Open handoffs", "Claims", "Feed"]


class Terminal:
    def __init__(self):
        self.master, self.slave = pty.openpty()
        self.output = b""
        self.resize(80, 24)

    def resize(self, columns, rows):
        self.rows = rows
        fcntl.ioctl(self.slave, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def read_until(self, is_ready):
        def read():
            while select.select([self.master], [], [], 0)[0] and not is_ready():
                self.output += os.read(self.master, 65536)
            return is_ready()

        wait_until(read)

    @property
    def screen(self):
        """The lines of the last frame. Each frame starts from the top left corner."""
        frame = self.output.decode(errors="replace").rpartition(HOME)[2]
        return re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]", "", frame).split("\r\n")

    def expect(self, text, *, shown=True):
        self.read_until(
            lambda: len(self.screen) == self.rows and (text in "\n".join(self.screen)) == shown
        )
        return self.screen


@contextmanager
def watch(project):
    terminal = Terminal()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal.slave)
    with project.start("watch", env={"TERM": "xterm-256color"}, **streams) as terminal.process:
        try:
            terminal.expect("Feed")
            yield terminal
        finally:
            terminal.process.kill()
            os.close(terminal.master)
            os.close(terminal.slave)


@contextmanager
def stream(project, *words):
    with project.start("watch", *words) as process:
        try:
            yield process
        finally:
            process.kill()


def test_it_shows_how_to_begin_then_redraws_and_marks_nothing_read(project, ledger):
    with watch(project) as terminal:
        terminal.expect("ensemble demo")
        project.send("pi", "human", "Which port?", "--type", "question")
        assert "1 needs you" in terminal.expect("pi asks: Which port?")[0]
    assert [event["action"] for event in project.events()] == ["init", "send"]


def test_a_busy_ledger_fits_the_terminal_at_any_size(project, ledger):
    for number in range(12):
        name = f"worker-{number}-" + "x" * 50
        ledger.claim(f"src/{number}/" + "長" * 60, agent=name)
        ledger.send(name, "仕事 " * 100, agent="pi")
        ledger.send("human", "line\n" * 50, agent=name, type="question")
    with watch(project) as terminal:
        for columns, rows in ((80, 24), (40, 12), (120, 50)):
            terminal.resize(columns, rows)
            screen = terminal.expect("Feed")
            assert max(map(cell_len, screen)) == columns
            assert [
                title for line in screen for title in TITLES if line.startswith(title)
            ] == TITLES
            assert "more" in screen[1] or rows == 50


def test_a_body_cannot_drive_the_terminal(project, ledger):
    ledger.send("human", "\x1b]0;owned\x07[red]hi[/] \x1b[2J", agent="pi", type="question")
    with watch(project) as terminal:
        terminal.expect(r"\x1b]0;owned\x07[red]hi[/] \x1b[2J")
        assert b"\x1b]0;" not in terminal.output


def test_changes_without_an_event_show(project, ledger):
    with run_session(project, "lead") as session, watch(project) as terminal:
        ledger.claim("a.py", agent="lead")
        terminal.expect("Claims 1")
        session.kill()
        terminal.expect("lead is gone and holds 1 claim: a.py")


def test_a_key_shows_receipts(project, ledger):
    ledger.send("pi", "Hello", agent="codex")
    ledger.inbox(agent="pi")
    with watch(project) as terminal:
        terminal.expect("read its mail", shown=False)
        os.write(terminal.master, b"a")
        terminal.expect("pi read its mail")


@pytest.mark.parametrize(("stop", "code"), [(None, 0), (signal.SIGINT, 130), (signal.SIGTERM, 130)])
def test_leaving_restores_the_terminal(project, stop, code):
    with watch(project) as terminal:
        assert not termios.tcgetattr(terminal.slave)[3] & termios.ECHO
        terminal.process.send_signal(stop) if stop else os.write(terminal.master, b"q")
        terminal.read_until(lambda: LEAVE_SCREEN.encode() in terminal.output)
        assert terminal.process.wait(PATIENCE_SECONDS) == code
        assert termios.tcgetattr(terminal.slave)[3] & termios.ECHO


def test_piped_it_prints_one_line_per_event(project, ledger):
    with stream(project) as process:
        assert " init — " in process.stdout.readline()
        ledger.send("pi", "two\nlines \x1b[2J", agent="codex")
        ledger.inbox(agent="pi")
        ledger.note("Last", agent="pi")
        assert process.stdout.readline().endswith("two lines \\x1b[2J\n")
        assert process.stdout.readline().endswith("pi noted Last\n")


def test_json_gives_the_last_ten_then_every_event_of_a_burst_once(project):
    notes = [{"action": "note", "from": "pi", "body": str(number)} for number in range(1300)]
    project.append(*notes[:20])
    with stream(project, "--json", "--all") as process:
        bodies = [json.loads(process.stdout.readline())["body"] for _ in range(10)]
        project.append(*notes[20:], {"action": "inbox_read", "agent": "pi"})
        bodies += [json.loads(process.stdout.readline())["body"] for _ in notes[20:]]
        assert bodies == [note["body"] for note in notes[10:]]
        assert json.loads(process.stdout.readline())["action"] == "inbox_read"


def test_it_ends_when_its_reader_does(project):
    with stream(project) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.wait(PATIENCE_SECONDS) == 0


def test_a_held_up_session_shows_as_a_need_and_as_a_state(project):
    with run_session(project, "lead", state="failed"), watch(project) as terminal:
        screen = terminal.expect("lead was stopped by an error")
    assert any(line.split()[:4] == ["!", "lead", "claude", "failed"] for line in screen)


def test_overwritten_failed_held_and_abandoned_work_show_as_needs(project, ledger):
    overwrite(project)
    ledger.inbox(agent="codex")
    first = ledger.send("codex", "Back up", agent="pi")["messageId"]
    ledger.send("codex", "Drop", agent="pi", after=[first])
    ledger.done(first, "No space", agent="codex", failed=True)
    ledger.send("ghost", "Port it", agent="pi")
    ledger.retire("ghost")
    with watch(project) as terminal:
        terminal.resize(120, 50)
        for words in (
            "removed uncommitted work of",
            "codex failed a handoff from pi: No space",
            "because the one before it failed: Drop",
            "ghost was retired and left a handoff from pi: Port it",
        ):
            terminal.expect(words)


def test_status_on_a_terminal_ends_with_the_needs_and_their_commands(project):
    question = project.send("pi", "human", "[red]Which\x1b[2J port?", "--type", "question")
    terminal = Terminal()
    try:
        project.run("status", stdout=terminal.slave)
        terminal.read_until(lambda: question.encode() in terminal.output)
    finally:
        os.close(terminal.master)
        os.close(terminal.slave)
    *_, count, need, remedy = filter(str.strip, terminal.screen)
    assert count.startswith("1 needs you")
    assert need.endswith(r"pi asks: [red]Which\x1b[2J port?")
    assert remedy.endswith(f"Answer: ensemble send pi '...' --type result --reply-to {question}")
