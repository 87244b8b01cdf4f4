"""A connection to the test's own server that can be cut and mended."""

import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress


class _Pipe(socketserver.BaseRequestHandler):
    def handle(self):
        with suppress(OSError), socket.create_connection(self.server.target) as far:
            other = {self.request: far, far: self.request}
            while not self.server.is_cut:
                for end in select.select(list(other), [], [], 0.05)[0]:
                    data = end.recv(65536)
                    if not data:
                        return
                    other[end].sendall(data)


@contextmanager
def relay_to(port):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Pipe) as relay:
        relay.target, relay.is_cut = ("127.0.0.1", port), False
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        try:
            yield relay
        finally:
            relay.is_cut = True
            relay.shutdown()
