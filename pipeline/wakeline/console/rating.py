"""The rating page's server. It holds the clips and the answers, and never the key."""

import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import FastAPI
from fastapi.responses import HTMLResponse, Response
from pydantic import BaseModel, Field, StringConstraints

from wakeline.console.server import new_app
from wakeline.errors import WakelineError
from wakeline.evaluation.raters import rater_key
from wakeline.progress import say
from wakeline.report.pages import rating_page
from wakeline.study.answers import add_answer, read_answers

Rater = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80, pattern=r"^\P{Cc}+$")]
Score = Annotated[float, Field(ge=0, le=100)]


class Answer(BaseModel):
    clip: str
    rater: Rater
    quality: Score
    realism: Score
    guess: Literal["person", "controller"]


def rating_app(clips: Sequence[Mapping[str, Any]], seed: int, folder: Path) -> FastAPI:
    app, page, ids = new_app(), rating_page(clips, seed), {clip["id"] for clip in clips}
    writing = threading.Lock()

    @app.get("/")
    def show() -> HTMLResponse:
        return HTMLResponse(page)

    @app.get("/answers")
    def answered(rater: Rater) -> Response:
        answers = read_answers(folder, lambda fault: say(f"Left out until it is mended: {fault}"))
        own = answers[answers["rater"].map(rater_key) == rater_key(rater)]
        return Response(own[list(Answer.model_fields)].to_json(orient="records"), media_type="application/json")

    @app.post("/answers")
    def save(answer: Answer) -> None:
        if answer.clip not in ids:
            raise WakelineError("This clip is not among those being rated. Reload the page.")
        with writing:
            add_answer(folder, answer.model_dump())

    return app
