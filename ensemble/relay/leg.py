"""One run of a runtime, from its prompt to its outcome."""

from __future__ import annotations

import json
import os
import tempfile
import time
from collections.abc import Callable, Sequence
from threading import Event as Flag
from typing import IO

from ensemble.core.secrets import redact
from ensemble.core.text import make_encodable
from ensemble.relay.profile import Launch, Profile, Transcript
from ensemble.system.supervising import POLL_SECONDS, run_child

ERROR_CHARS_MAX = 2000


def run_leg(
    profile: Profile,
    launch: Launch,
    argv: Sequence[str],
    prompt: str,
    *,
    log: str,
    deadline: float,
    interrupt: Flag,
    on_session: Callable[[str, int], None],
) -> Transcript:
    """The outcome is `done` only with exit 0, a session id and the runtime's word of success."""
    transcript = Transcript()
    # Files, not pipes: a pipe that a stray process inherits never ends.
    with (
        tempfile.TemporaryFile() as stdin,
        tempfile.TemporaryFile() as stderr,
        open(log, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as stdout,
        open(log, "rb") as events,
    ):
        stdin.write(prompt.encode() if profile.PROMPT_ON_STDIN else b"")
        stdin.seek(0)
        with run_child(argv, launch.cwd, launch.environ, (stdin, stdout, stderr)) as child:
            while True:
                code, known = child.poll(), transcript.session_id
                _read_events(events, profile, transcript, to_end=code is not None)
                if transcript.session_id and transcript.session_id != known:
                    on_session(transcript.session_id, child.pid)
                if code is not None or interrupt.is_set() or time.monotonic() > deadline:
                    break
                time.sleep(POLL_SECONDS)
        if code is None:
            transcript.outcome = "interrupted" if interrupt.is_set() else "timeout"
            transcript.text = f"{argv[0]} was stopped before it finished."
        elif transcript.outcome != "done" or code or not transcript.session_id:
            _explain_failure(transcript, f"{argv[0]} exited with {code}", stderr)
    transcript.text = redact(make_encodable(transcript.text)).strip()
    return transcript


def _read_events(
    events: IO[bytes], profile: Profile, transcript: Transcript, *, to_end: bool
) -> None:
    while line := events.readline():
        if not line.endswith(b"\n") and not to_end:
            events.seek(-len(line), os.SEEK_CUR)
            return
        try:
            event = json.loads(line)
        except (ValueError, RecursionError):
            continue
        if isinstance(event, dict):
            profile.read_event(event, transcript)


def _explain_failure(transcript: Transcript, ending: str, stderr: IO[bytes]) -> None:
    if transcript.outcome in (None, "done") or not transcript.text:
        stderr.seek(0)
        # Redacted before it is cut, since half a secret is no longer recognised.
        said = redact(stderr.read().decode("utf-8", "replace"))[-ERROR_CHARS_MAX:]
        lack = "finishing its turn" if transcript.session_id else "starting a session"
        transcript.text = f"{ending} without {lack}. {said}"
    if transcript.outcome in (None, "done"):
        transcript.outcome = "failed"
