"""The console's server: its page, and one WebSocket on which the page asks and is answered."""

import asyncio
import json
from contextlib import suppress
from typing import Any

from fastapi import FastAPI, WebSocket, WebSocketDisconnect
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, ValidationError

from wakeline.console import (  # noqa: F401  each offers its functions on import
    correcting,
    labels,
    lists,
    reviewing,
    routines,
    running,
    scenarios,
    searching,
    takes,
    teaching,
    tuning,
    undoing,
    views,
)
from wakeline.console.dispatch import NeedsConsentError, Visitor, dispatch, is_action
from wakeline.console.server import new_app
from wakeline.console.session import Session
from wakeline.console.wording import cause_of
from wakeline.report.pages import render

_MOST_PENDING = 16


class Message(BaseModel):
    id: int
    name: str
    arguments: dict[str, Any]


def console_app(session: Session) -> FastAPI:
    app, page = new_app(), render("console.html")
    app.mount("/static", StaticFiles(packages=[("wakeline.console", "static")]))

    @app.get("/")
    def show() -> HTMLResponse:
        return HTMLResponse(page)

    @app.websocket("/socket")
    async def converse(socket: WebSocket) -> None:
        await socket.accept()
        visitor, pending = Visitor(session), set[asyncio.Task[None]]()
        with suppress(WebSocketDisconnect):
            while (received := await socket.receive())["type"] == "websocket.receive":
                try:
                    message = Message.model_validate_json(received.get("text") or "")
                except ValidationError:
                    await socket.close(1007, "A message is JSON with an id, a name and arguments.")
                    return
                task = asyncio.create_task(_answer(socket, visitor, message))
                pending.add(task)
                task.add_done_callback(pending.discard)
                # Actions keep their order. A long request, such as learning, holds up nothing else.
                if is_action(message.name) or len(pending) >= _MOST_PENDING:
                    await task

    return app


async def _answer(socket: WebSocket, visitor: Visitor, message: Message) -> None:
    try:
        result = await asyncio.to_thread(dispatch, visitor, message.name, message.arguments)
        text = json.dumps({"id": message.id, "result": result}, allow_nan=False)
    except Exception as error:  # the page must hear of it, or it would wait for ever
        question = isinstance(error, NeedsConsentError)
        cause = cause_of(error, visitor.session.workspace)
        text = json.dumps({"id": message.id, "error": cause, "question": question})
    with suppress(WebSocketDisconnect, RuntimeError):  # the page has gone
        await socket.send_text(text)
