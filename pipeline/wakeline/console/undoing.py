"""Undo and Redo, for every change to the study and to its scenario."""

from typing import Literal

from wakeline.console.dispatch import Visitor, request
from wakeline.console.session import Session
from wakeline.console.wording import cause_of
from wakeline.errors import WakelineError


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
        except WakelineError as error:
            if isinstance(error.__cause__, OSError):  # such as a full disk, so it may work later
                raise
            history.pass_over(how)
            cause = cause_of(error, session.workspace)
            raise WakelineError(
                f"“{entry.words}” was left as it is. {cause} {how.title()} now goes on with the next change."
            ) from None
    return entry.words
