"""The helper's socket, and its exchange with `client.pl` and `client.js`.

A frame is a length of four bytes, then that many bytes. One call goes like this:

1. The helper sends the greeting. A client that gets none in time has sent nothing, so it can run
   the plain hook and the event is still served once.
2. The client sends three frames: the hook's words and its environment, both parted by NUL, and
   the event.
3. If there is an answer, the helper sends it: the exit code as one byte, then frames for the mail
   that it shows, for stdout and for stderr. The client writes it out, and sends an empty frame.
4. The helper sends an empty frame. If it hangs up before any answer, the plain hook is run.
"""

from __future__ import annotations

import os
import select
import socket
import stat
from contextlib import suppress
from typing import NamedTuple

GREETING = b"ensemble 1"
_FRAME_BYTES_MAX = 8 * 1024 * 1024
# A client that is silent for this long was suspended, and must not hold up the other calls.
_SILENCE_SECONDS_MAX = 1.0
_PRIVATE_FOLDER = stat.S_IFDIR | 0o700


class HookRequest(NamedTuple):
    words: list[str]
    environ: dict[str, str]
    event: bytes


def _pack(*frames: bytes) -> bytes:
    return b"".join(len(frame).to_bytes(4, "big") + frame for frame in frames)


class Client:
    """One call. Every method raises `OSError` once the client has gone."""

    def __init__(self, connection: socket.socket) -> None:
        connection.settimeout(_SILENCE_SECONDS_MAX)
        self._connection = connection
        self._stream = connection.makefile("rb")

    def close(self) -> None:
        self._stream.close()
        self._connection.close()

    def take_request(self) -> HookRequest:
        self._connection.sendall(_pack(GREETING))
        words, pairs = (os.fsdecode(self._receive()).split("\0") for _ in range(2))
        return HookRequest(words, dict(pair.partition("=")[::2] for pair in pairs), self._receive())

    def answer(self, out: str, err: str, code: int, shown: str) -> None:
        """Return once the client has written the answer out."""
        texts = (text.encode("utf-8", "backslashreplace") for text in (shown, out, err))
        self._connection.sendall(_pack(bytes([code]) + _pack(*texts)))
        self._receive()

    def finish(self) -> None:
        self._connection.sendall(_pack(b""))

    @property
    def has_left(self) -> bool:
        # A client that still waits has nothing to say.
        return bool(select.select([self._connection], [], [], 0)[0])

    def _receive(self) -> bytes:
        size = int.from_bytes(self._read(4), "big")
        if size > _FRAME_BYTES_MAX:
            raise ConnectionError("a frame is too long")
        return self._read(size)

    def _read(self, size: int) -> bytes:
        data = self._stream.read(size)
        if len(data) < size:
            raise ConnectionError("the hook's client has gone")
        return data


class Door:
    """The socket at `path`, in a folder that only this user can enter."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._inode = 0
        self.socket: socket.socket | None = None

    def keep_open(self) -> None:
        """Listen, or listen again: an impatient client or a cleaner of /tmp removes the socket."""
        if self._is_ours():
            return
        self.close()
        folder = os.path.dirname(self._path)
        with suppress(OSError):
            os.makedirs(folder, 0o700, exist_ok=True)
            found = os.lstat(folder)
            if (found.st_mode, found.st_uid) == (_PRIVATE_FOLDER, os.geteuid()):
                self._listen()

    def _listen(self) -> None:
        _remove_if_dead(self._path)
        listening = socket.socket(socket.AF_UNIX)
        try:
            listening.bind(self._path)
            listening.listen()
            listening.setblocking(False)
            self._inode = os.lstat(self._path).st_ino
        except OSError:
            listening.close()
            raise
        self.socket = listening

    def sweep(self) -> None:
        """Remove the sockets that killed helpers left."""
        if self.socket:
            with suppress(OSError), os.scandir(os.path.dirname(self._path)) as entries:
                for entry in entries:
                    if entry.path != self._path:
                        _remove_if_dead(entry.path)

    def accept(self) -> Client:
        assert self.socket
        return Client(self.socket.accept()[0])

    def close(self) -> None:
        if self._is_ours():
            with suppress(OSError):
                os.unlink(self._path)
        if self.socket:
            self.socket.close()
        self.socket = None

    def _is_ours(self) -> bool:
        try:
            return self.socket is not None and os.lstat(self._path).st_ino == self._inode
        except OSError:
            return False


def _remove_if_dead(path: str) -> None:
    with socket.socket(socket.AF_UNIX) as probe, suppress(OSError):
        probe.setblocking(False)
        try:
            probe.connect(path)
        except ConnectionRefusedError:
            if stat.S_ISSOCK(os.lstat(path).st_mode):
                os.unlink(path)
