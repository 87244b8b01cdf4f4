"""Listening on loopback until interrupted."""

from __future__ import annotations

import secrets
import socket
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from ensemble.core.errors import EnsembleError
from ensemble.dashboard.glance import take_counts
from ensemble.ledger import Ledger
from ensemble.web.gate import Gate
from ensemble.web.routes import build_app
from ensemble.web.stream import Pulse
from ensemble.web.wire import digest_root

_LOOPBACK = "127.0.0.1"
_TOKEN_BYTES = 24
_SHUTDOWN_SECONDS = 3
# Below the ports that systems deal out to outgoing connections.
_USUAL_PORTS = range(20_000, 30_000)


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, pulse: Pulse) -> None:
        super().__init__(config)
        self._pulse = pulse

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # Uvicorn waits for responses to end, and a stream never would.
        self._pulse.stop()
        await super().shutdown(sockets)


def serve(ledger: Ledger, port: int, announce: Callable[[str], None]) -> None:
    """Serve the page. `announce` gets its address, once connections to it are accepted."""
    # A ledger that cannot be read is reported in the terminal, before any browser opens.
    take_counts(ledger.project)
    token = secrets.token_urlsafe(_TOKEN_BYTES)
    with _choose_listener(port, ledger.root) as listener, Pulse(ledger.project) as pulse:
        config = uvicorn.Config(
            Gate(build_app(ledger, pulse, token), token),
            lifespan="off",
            ws="none",
            log_level="error",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        )
        announce(f"http://{_LOOPBACK}:{listener.getsockname()[1]}/{token}/")
        _Server(config, pulse).run([listener])


def _choose_listener(port: int, root: str) -> socket.socket:
    """A browser keeps drafts by port, so a project takes the same one whenever that is free."""
    with suppress(EnsembleError):
        return _listen(port or _USUAL_PORTS[digest_root(root) % len(_USUAL_PORTS)])
    return _listen(port)


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise EnsembleError(
            "bad_port",
            f"Cannot listen on port {port}: {str(error.strerror).partition(' (')[0]}.",
            hint="Let it pick a free one: ensemble web --port 0",
            value=port,
        ) from None
    # Connections inherit this. Without it, a response's body waits 40 ms behind its header.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
