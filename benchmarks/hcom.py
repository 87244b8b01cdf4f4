"""Mail beside hcom, a native program for messages between agents."""

from __future__ import annotations

import subprocess
from collections.abc import Iterator
from pathlib import Path
from uuid import uuid4

from benchmarks.bench import Bench, Result, Timed
from benchmarks.hooked import time_shell
from benchmarks.startup import time_command


def prepare_hcom(bench: Bench) -> str:
    """Give the program, which then takes it that it has just looked for its updates."""
    flags = bench.folder / ".hcom" / ".tmp" / "flags"
    flags.mkdir(parents=True, exist_ok=True)
    for name in ("update_check", "update_check.attempt"):
        (flags / name).touch()
    return str(Path(bench.ensemble).with_name("hcom"))


def time_quickest_hook(bench: Bench, project: Path) -> Timed:
    """Time the hook after a tool call in a session that has not joined hcom, which ends early."""
    command, environ = f"{prepare_hcom(bench)} post", bench.environ | {"CLAUDECODE": "1"}
    payload = {"session_id": str(uuid4()), "cwd": str(project), "tool_name": "Read"}
    return lambda _: time_shell(command, project, environ, payload | {"tool_input": {}})[0]


def time_edit_hooks(bench: Bench, project: Path) -> Timed:
    """Time the two hooks of an edit, in a Claude Code session that has joined hcom."""
    hcom, session = prepare_hcom(bench), str(uuid4())
    environ = bench.environ | {"CLAUDECODE": "1", "HCOM_LAUNCHED": "1", "HCOM_PROCESS_ID": "bench"}
    environ |= {"CLAUDE_CODE_SESSION_ID": session, "HCOM_CLAUDE_UNIX_SESSION_ID": session}
    payload = {"session_id": session, "cwd": str(project), "tool_name": "Edit"}
    payload |= {"tool_input": {"file_path": str(project / "app.py")}}
    bench.run(project, [hcom, "start", "--as", "peer"])
    subprocess.run([hcom, "start", "--as", "lead"], env=environ, capture_output=True, check=True)
    bench.run(project, [hcom, "send", "@lead", "--name", "peer", "--", "Are you there?"])
    if "Are you there?" not in time_shell(f"{hcom} post", project, environ, payload)[1]:
        raise RuntimeError("hcom's hook delivered no mail.")
    hooks = (f"{hcom} pre", f"{hcom} post")
    return lambda _: sum(time_shell(one, project, environ, payload)[0] for one in hooks)


def run(bench: Bench) -> Iterator[Result]:
    hcom, project = prepare_hcom(bench), bench.make_project()
    for name in ("pi", "codex"):
        bench.run(project, [hcom, "start", "--as", name])
    send = [hcom, "send", "@codex", "--name", "pi", "--", "Review src/module-a"]

    def time_reading(_: int) -> float:
        bench.run(project, send)
        return bench.time(project, [hcom, "listen", "0", "--name", "codex"])

    rivals = {
        "status": ("list", lambda _: bench.time(project, [hcom, "list", "--name", "pi"])),
        "inbox": ("listen", time_reading),
        "send": ("send", lambda _: bench.time(project, send)),
    }
    for name, (its_name, timed) in rivals.items():
        ours = time_command(bench, project, [bench.ensemble], name)
        yield bench.compare(f"{name} / hcom {its_name}", ours, timed, None)
