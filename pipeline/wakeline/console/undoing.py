"""Undo and Redo, for every change to the study and to its scenario."""

from typing import Literal

from wakeline.console.dispatch import Visitor, request
from wakeline.console.session import Session
from wakeline.errors import WakelineError
from wakeline.study.history import ChangedSinceError


@request
def undo(visitor: Visitor) -> str:
    return f"Undone: {_revert_next(visitor.session, 'undo')}."


@request
def redo(visitor: Visitor) -> str:
    return f"Done again: {_revert_next(visitor.session, 'redo')}."


def _revert_next(session: Session, how: Literal["undo", "redo"]) -> str:
    session.save()
    with session.lock:
        session.check_not_recording()
        history = session.workspace.history
        if (entry := history.next_to(how)) is None:
            raise WakelineError(f"There is nothing to {how}.")
        try:
            session.revert(entry, entry.words, how)
        except ChangedSinceError as error:
            history.pass_over(how)
            raise WakelineError(
                f"“{entry.words}” was left as it is. {error} {how.title()} now goes on with the next change."
            ) from error
    return entry.words
