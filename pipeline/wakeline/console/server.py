"""The web server behind the pages. It answers its own pages only, and beyond loopback only with a token."""

import ipaddress
import secrets
import socket
import sys
import webbrowser
from contextlib import suppress

import uvicorn
from fastapi import FastAPI, Request
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wakeline.errors import WakelineError

MAX_MESSAGE_BYTES = 1_000_000


def new_app() -> FastAPI:
    app = FastAPI(openapi_url=None)  # its documentation pages load from the network

    @app.exception_handler(WakelineError)
    def refuse(_: Request, error: WakelineError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 400)

    return app


class Guard:
    """Refuses what another site, or someone without the token, could send, and bodies past the limit."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(HTTPConnection(scope))
        if refusal and scope["type"] == "websocket":
            return await send({"type": "websocket.close", "code": 1008})
        if refusal:
            return await JSONResponse({"detail": refusal[1]}, refusal[0])(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                cookie = f"{_cookie_name(scope)}={self._token}; HttpOnly; SameSite=Strict; Path=/"
                added = [(b"x-frame-options", b"DENY"), *([(b"set-cookie", cookie.encode())] if self._token else [])]
                message = {**message, "headers": [*message["headers"], *added]}
            await send(message)

        return await self._app(scope, receive, send_with_headers)

    def _refusal(self, connection: HTTPConnection) -> tuple[int, str] | None:
        headers = connection.headers
        host = headers.get("host", "")
        if self._token:
            given = connection.query_params.get("token") or connection.cookies.get(_cookie_name(connection.scope), "")
            if not secrets.compare_digest(given.encode(), self._token.encode()):
                return 403, "The token is missing or wrong. Open the whole address that wakeline printed."
        elif not is_loopback(host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]):
            return 403, "This server answers only as localhost. Open the address that wakeline printed."
        if headers.get("origin", f"//{host}").partition("//")[2] != host:
            return 403, "A page of another site may not use this server."
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MAX_MESSAGE_BYTES:
            return 413, f"A message must state its length, and may have {MAX_MESSAGE_BYTES} bytes at most."
        return None


def _cookie_name(scope: Scope) -> str:
    """A browser shares a host's cookies among its ports, so the console and the rating page each need their own."""
    return f"wakeline_token_{scope['server'][1]}"


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host.lower() == "localhost"


def serve(app: FastAPI, host: str, port: int, open_browser: bool) -> None:
    """Print the address, and answer until interrupted. Port 0 takes a free one."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise WakelineError(f"Cannot listen on {host}, port {port} ({error.strerror}). Try another --port.") from error
    token = None if is_loopback(host) else secrets.token_urlsafe(24)
    name = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    address = f"http://{name}:{listener.getsockname()[1]}/" + (f"?token={token}" if token else "")
    print(f"Open {address} (Ctrl+C stops it)", flush=True)
    if open_browser and sys.stdout.isatty():
        webbrowser.open(address)
    config = uvicorn.Config(
        Guard(app, token),
        lifespan="off",
        log_level="warning",
        ws_max_size=MAX_MESSAGE_BYTES,
        ws_per_message_deflate=False,
        ws_ping_interval=None,  # no pong is read while an action runs, and the first may compile for a minute
    )
    with listener, suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
