"""Running git. Every git process starts here."""

from __future__ import annotations

import os
import time

from ensemble.core.errors import EnsembleError
from ensemble.system.paths import IS_WINDOWS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

_SIGKILL = 9
_CHUNK_BYTES = 1 << 20
# Set inside git's own hooks, where they would point a command at another index or repository.
_REDIRECTIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


def make_environ(environ: Mapping[str, str], *, is_literal: bool = True) -> dict[str, str]:
    """Give the environment for a git that only looks: it takes no lock and fetches nothing."""
    kept = {
        name: value
        for name, value in (environ or os.environ).items()
        if name not in _REDIRECTIONS and not name.endswith("_PATHSPECS")
    }
    return kept | {
        "GIT_OPTIONAL_LOCKS": "0",
        "GIT_LITERAL_PATHSPECS": str(int(is_literal)),
        "GIT_NO_LAZY_FETCH": "1",
    }


class GitRun:
    """A git command that runs from the moment this is made, so its caller can work meanwhile.

    It is started without `subprocess`, whose import would add a fifth to a hook's time.
    """

    code = 0

    def __init__(
        self, folder: str, environ: Mapping[str, str], words: Sequence[str], stdin: bytes = b""
    ) -> None:
        self._words = ["git", "-C", folder, *words]
        self._environ = environ
        self._stdin = stdin
        self._pid = 0
        self._problem = b""
        if not IS_WINDOWS:
            self._spawn()

    def _spawn(self) -> None:
        (in_read, self._in), (self._out, out_write), (self._err, err_write) = (
            os.pipe() for _ in range(3)
        )
        theirs = (in_read, out_write, err_write)
        actions = [(os.POSIX_SPAWN_DUP2, end, number) for number, end in enumerate(theirs)]
        try:
            self._pid = os.posix_spawnp("git", self._words, self._environ, file_actions=actions)
        except OSError as error:
            self.code, self._problem = 127, f"it cannot be run: {error.strerror}".encode()
        for end in theirs if self._pid else (*theirs, self._in, self._out, self._err):
            os.close(end)

    def finish(self, until: float | None = None, *, may_fail: bool = False) -> bytes:
        """Give the output. At the `time.monotonic()` value `until`, git is ended instead."""
        if IS_WINDOWS:
            output = self._run_portably(until)
        else:
            output = self._collect(until) if self._pid else b""
        if self.code and not may_fail:
            problem = self._problem.decode(errors="replace").strip()
            raise EnsembleError(
                "git_failed", f"git {self._words[3]} failed: {problem}", hint="Try: git status"
            )
        return output

    def _collect(self, until: float | None) -> bytes:
        from select import POLLIN, POLLOUT, poll

        chunks: dict[int, list[bytes]] = {self._out: [], self._err: []}
        waiting, ends, unsent = poll(), {self._in, *chunks}, memoryview(self._stdin)
        os.set_blocking(self._in, False)
        for end in ends:
            waiting.register(end, POLLOUT if end == self._in else POLLIN)
        try:
            # A helper that git leaves running, such as a file monitor, may keep stderr open.
            while self._out in ends:
                millis = None if until is None else max(until - time.monotonic(), 0) * 1000
                ready = waiting.poll(millis)
                if not ready or (until is not None and time.monotonic() > until + 0.05):
                    raise self._explain_delay()
                for end, flags in ready:
                    if end != self._in:
                        chunks[end].append(os.read(end, _CHUNK_BYTES))
                    elif flags == POLLOUT and unsent:
                        unsent = unsent[os.write(end, unsent) :]
                        continue
                    if end == self._in or not chunks[end][-1]:
                        waiting.unregister(end)
                        ends.remove(end)
                        os.close(end)
        finally:
            if self._out in ends:
                os.kill(self._pid, _SIGKILL)
            for end in ends:
                os.close(end)
            self.code = os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
        self._problem = b"".join(chunks[self._err])
        return b"".join(chunks[self._out])

    def _run_portably(self, until: float | None) -> bytes:
        import subprocess

        from ensemble.system.launching import resolve_command

        try:
            done = subprocess.run(
                resolve_command(self._words, self._environ),
                env=self._environ,
                input=self._stdin,
                capture_output=True,
                timeout=None if until is None else max(until - time.monotonic(), 0),
            )
        except subprocess.TimeoutExpired:
            raise self._explain_delay() from None
        except OSError as error:
            self.code, self._problem = 127, f"it cannot be run: {error.strerror}".encode()
            return b""
        self.code, self._problem = done.returncode, done.stderr
        return done.stdout

    def _explain_delay(self) -> EnsembleError:
        return EnsembleError("git_slow", f"git {self._words[3]} did not finish in time.")


def ask_git(folder: str, environ: Mapping[str, str], *words: str, may_fail: bool = False) -> str:
    output = GitRun(folder, environ, words).finish(may_fail=may_fail)
    return os.fsdecode(output).removesuffix("\n")
