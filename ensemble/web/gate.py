"""What every request must show, and what every response carries."""

from __future__ import annotations

import re
import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port, so that the page also works through `ssh -L`.
_LOCAL_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:[0-9]{1,5})?", re.IGNORECASE)
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Gate:
    """The token is the first part of the path, so every relative address carries it.

    A cookie would not do: browsers send it to every other port of the same host.
    """

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app = app
        self._token = token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._find_refusal(scope)
        app = PlainTextResponse(refusal + "\n", 403) if refusal else self._app
        await app(scope, receive, send_guarded)

    def _find_refusal(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        host, origin = headers.get("host", ""), headers.get("origin")
        if not _LOCAL_HOST.fullmatch(host):
            return "This page answers only as 127.0.0.1 or localhost."
        if origin != f"http://{host}" and (origin or scope["method"] not in ("GET", "HEAD")):
            return "This request did not come from the page itself."
        shown = scope["path"].removeprefix("/").partition("/")[0]
        if not secrets.compare_digest(shown.encode("utf-8", "replace"), self._token):
            return "The token is missing or old. Open the address that `ensemble web` printed."
        return None
