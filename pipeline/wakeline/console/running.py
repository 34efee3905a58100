"""The clock of the exercise, and its flags."""

from typing import Annotated

from pydantic import Field

from wakeline.console.dispatch import Name, action
from wakeline.console.session import Session


@action
def play(session: Session, running: bool) -> None:
    session.running = running and bool(session.exercise.world)


@action
def pace(session: Session, rate: Annotated[float, Field(gt=0, le=1000)]) -> None:
    session.rate = rate


@action
def step(session: Session) -> None:
    world, session.running = session.exercise.world, False
    for _ in range(round(1 / world.step_s)):
        world.step()


@action
def restart(session: Session) -> None:
    session.restart()


@action
def raise_flag(session: Session, name: Name) -> None:
    session.raise_flag(name)
