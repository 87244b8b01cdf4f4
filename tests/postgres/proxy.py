"""A loopback proxy in front of the test server, through which connections can be cut."""

import socket
import threading
from contextlib import suppress


class Proxy:
    """`mode` is `pass`, `refuse` (hang up) or `swallow` (never answer).

    `at_commit` acts once, on the next COMMIT: `lose_request`, `lose_answer`, or `hold` it back.
    The mode then becomes `after_commit`.
    """

    def __init__(self, target_port):
        self.mode = self.after_commit = "pass"
        self.at_commit = None
        self.accepted = 0
        self.held = threading.Event()
        self._target = ("127.0.0.1", target_port)
        self._sockets = []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self, mode="refuse"):
        self.mode = mode
        _hang_up(*self._sockets)

    def close(self):
        _hang_up(self._listener, *self._sockets)
        for one in (self._listener, *self._sockets):
            one.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client = self._listener.accept()[0]
                self.accepted += 1
                self._sockets.append(client)
                if self.mode == "refuse":
                    _hang_up(client)
                elif self.mode == "pass":
                    server = socket.create_connection(self._target)
                    self._sockets.append(server)
                    doomed = threading.Event()
                    for pump in (self._send, self._answer):
                        arguments = (client, server, doomed)
                        threading.Thread(target=pump, args=arguments, daemon=True).start()

    def _send(self, client, server, doomed):
        with suppress(OSError):
            while data := client.recv(65536):
                if self.at_commit and b"; COMMIT" in data:
                    action, self.at_commit = self.at_commit, None
                    if action == "hold":
                        # The server gets half a request, and never hears that the client left.
                        server.sendall(data[: len(data) // 2])
                        self.held.set()
                        return
                    if action == "lose_request":
                        self.mode = self.after_commit
                        break
                    doomed.set()
                if self.mode != "swallow":
                    server.sendall(data)
        _hang_up(client, server)

    def _answer(self, client, server, doomed):
        with suppress(OSError):
            while data := server.recv(65536):
                if doomed.is_set():
                    self.mode = self.after_commit
                    break
                client.sendall(data)
        _hang_up(client, server)


def _hang_up(*sockets):
    for one in sockets:
        with suppress(OSError):
            one.shutdown(socket.SHUT_RDWR)
