"""The `wakeline` program. Each module of this package that has a `commands` Typer adds its commands."""

import atexit
import errno
import gc
import io
import pkgutil
import signal
import sys
from importlib import import_module
from typing import Annotated

from typer import Exit, Option, Typer

from wakeline import cli
from wakeline.cli.listing import Sections
from wakeline.errors import WakelineError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"wakeline {version('wakeline')}")
        raise Exit


def _program(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Show the version and exit.")] = False,
) -> None:
    """Turn recorded flight and ship tracks into readable controllers. For simulation only."""


def build_app() -> Typer:
    app = Typer(
        cls=Sections,
        callback=_program,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for module in pkgutil.iter_modules(cli.__path__, "wakeline.cli."):
        if commands := getattr(import_module(module.name), "commands", None):
            app.add_typer(commands)
    return app


def main(arguments: list[str] | None = None) -> None:
    # The collector would walk all of pandas and Numba many times as they are imported, and once more at the exit.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # A request to stop unwinds as Ctrl-C does, so that drafts and temporary folders are removed.
    earlier_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):  # as in our files, whatever the locale
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        build_app()(arguments, prog_name="wakeline")
    except WakelineError as error:
        sys.exit(f"wakeline: {error}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        cure = "Free some space, and run it again" if error.errno in _NO_ROOM else "Check the path and its permissions"
        sys.exit(f"wakeline: {place}{error.strerror or error}. {cure}.")
    except MemoryError:
        sys.exit("wakeline: ran out of memory. Give it less at a time, such as a file for each day, or a shorter run.")
    finally:
        signal.signal(signal.SIGTERM, earlier_handler)
