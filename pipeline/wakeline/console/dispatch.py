"""Messages from a page, checked against the signature of the function that each names."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any, TypeVar

from pydantic import ConfigDict, Field, ValidationError, validate_call

from wakeline.console.review import Review
from wakeline.console.session import Session
from wakeline.errors import WakelineError
from wakeline.runtime.documents import spelled
from wakeline.runtime.spec import ControllerSpec
from wakeline.study.proposals import Proposal
from wakeline.traces.demonstration import Demonstration

Name = Annotated[str, Field(min_length=1, max_length=300)]
Offset = Annotated[float, Field(ge=-2e7, le=2e7)]
Moment = Annotated[float, Field(ge=-1e10, le=1e11)]  # epoch seconds
Function = TypeVar("Function", bound=Callable[..., Any])

_CHECKS = ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False)
_ACTIONS: dict[str, Callable[..., Any]] = {}
_REQUESTS: dict[str, Callable[..., Any]] = {}


class NeedsConsentError(WakelineError):
    """A question. The page puts it to the user, and on a yes asks again with `confirmed`."""


@dataclass
class Visitor:
    """One open page."""

    session: Session
    review: Review | None = None
    proposal: Proposal | None = None  # the correction that it is showing
    hits: list[tuple[Demonstration, ControllerSpec]] = field(default_factory=list)  # each with its stretch and roles

    def opened(self) -> Review:
        if self.review is None:
            raise WakelineError("No recording is open. Choose one under Review.")
        return self.review


def action(function: Function) -> Function:
    """Offer a quick change of the exercise, which is given the session and holds its lock."""
    _ACTIONS[function.__name__] = validate_call(config=_CHECKS)(function)
    return function


def request(function: Function) -> Function:
    """Offer a function that is given the visitor, and takes the lock only as it needs to."""
    _REQUESTS[function.__name__] = validate_call(config=_CHECKS)(function)
    return function


def is_action(name: str) -> bool:
    return name in _ACTIONS


def dispatch(visitor: Visitor, name: str, arguments: dict[str, Any]) -> Any:
    try:
        if name in _REQUESTS:
            return _REQUESTS[name](visitor, **arguments)
        if name not in _ACTIONS:
            raise WakelineError(f"There is no action {name[:40]!r}. Reload the page.")
        with visitor.session.lock:
            return _ACTIONS[name](visitor.session, **arguments)
    except ValidationError as error:
        fault = error.errors()[0]
        raise WakelineError(f"{name}, at {spelled(fault['loc'])[:80]}: {fault['msg']}. Correct the value.") from error
