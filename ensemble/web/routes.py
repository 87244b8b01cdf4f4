"""The addresses behind the gate. They serve the page that ships with them, and are no API."""

from __future__ import annotations

from importlib.resources import files

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Mount, Route

from ensemble.core.errors import EnsembleError
from ensemble.core.limits import BODY_BYTES_MAX
from ensemble.core.text import refuse_large_body
from ensemble.ledger import Ledger
from ensemble.web.actions import ACTIONS, perform
from ensemble.web.reports import REPORTS
from ensemble.web.stream import Pulse
from ensemble.web.wire import decode, encode, report_error

# JSON may spend six bytes on one byte of a body.
_REQUEST_BYTES_MAX = 7 * BODY_BYTES_MAX
_MEDIA_TYPES = {
    "html": "text/html",
    "css": "text/css",
    "js": "text/javascript",
    "svg": "image/svg+xml",
}


def build_app(ledger: Ledger, pulse: Pulse, token: str) -> Starlette:
    # A request only ever picks from this table: it never names a path on disk.
    assets = {
        file.name: (file.read_bytes(), _MEDIA_TYPES[extension])
        for file in (files("ensemble.web") / "static").iterdir()
        if (extension := file.name.rpartition(".")[2]) in _MEDIA_TYPES
    }

    async def get_asset(request: Request) -> Response:
        found = assets.get(request.path_params.get("name", "index.html"))
        if found is None:
            raise HTTPException(404)
        return Response(found[0], media_type=found[1])

    async def get_stream(request: Request) -> Response:
        events = pulse.stream(routine="all" in request.query_params)
        return StreamingResponse(events, media_type="text/event-stream")

    def get_report(request: Request) -> Response:
        report = REPORTS.get(request.path_params["report"])
        if report is None:
            raise HTTPException(404)
        return _respond(report(ledger, request.query_params))

    async def post_action(request: Request) -> Response:
        action = request.path_params["action"]
        if action not in ACTIONS:
            raise HTTPException(404)
        fields = decode(await _read_bounded(request))
        return _respond(await run_in_threadpool(perform, ledger, action, fields))

    routes = [
        Route("/", get_asset),
        Route("/api/stream", get_stream),
        Route("/api/{report}", get_report),
        Route("/api/{action}", post_action, methods=["POST"]),
        Route("/{name}", get_asset),
    ]
    return Starlette(
        routes=[Mount(f"/{token}", routes=routes)], exception_handlers={EnsembleError: _refuse}
    )


def _respond(value: object, status: int = 200) -> Response:
    return Response(encode(value), status, media_type="application/json")


def _refuse(_: Request, error: Exception) -> Response:
    assert isinstance(error, EnsembleError)
    return _respond(report_error(error), 400)


async def _read_bounded(request: Request) -> bytes:
    data = bytearray()
    async for chunk in request.stream():
        data += chunk
        if len(data) > _REQUEST_BYTES_MAX:
            raise refuse_large_body()
    return bytes(data)
