"""`ensemble web`."""

from __future__ import annotations

import threading
import webbrowser
from importlib.util import find_spec

from ensemble.cli.call import Call
from ensemble.cli.spec import JSON, command, flag, option
from ensemble.core.errors import EnsembleError
from ensemble.system.hints import ADD_EXTRAS

_PORT_MAX = 65_535


@command(
    option("port", "--port", "N", "The port on 127.0.0.1; 0 picks a free one.", "0"),
    flag("no_open", "--no-open", "Only print the address."),
    JSON,
)
def web_command(call: Call, port: str, no_open: bool) -> None:
    """Watch and answer your agents from a page in the browser."""
    if not (port.isascii() and port.isdigit() and len(port) < 6 and int(port) <= _PORT_MAX):
        raise EnsembleError(
            "bad_port",
            f"--port needs a number from 0 to {_PORT_MAX}, not {port!r}.",
            hint="Let it pick a free one: ensemble web --port 0",
            value=port,
        )
    if not (find_spec("starlette") and find_spec("uvicorn")):
        raise EnsembleError("missing_extra", f"ensemble web needs its extra. {ADD_EXTRAS}")
    from ensemble.web.server import serve

    def announce(url: str) -> None:
        if call.json:
            call.print_json({"url": url}, indent=False)
        else:
            call.print_text(url + "\n")
        if not no_open:
            # Opening a browser can last as long as the browser does.
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()

    serve(call.ledger, int(port), announce)
