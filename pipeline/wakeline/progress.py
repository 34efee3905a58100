"""What goes to stderr: remarks on the input, and on a terminal the progress of long work."""

import sys
from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")


def say(text: str) -> None:
    if text:
        print(text, file=sys.stderr)


def progress(items: Iterable[Item], description: str, total: int | None = None) -> Iterable[Item]:
    """Yield the items while a bar on stderr follows them."""
    if not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import track

    return track(items, escape(description), total=total, console=Console(stderr=True), transient=True)
