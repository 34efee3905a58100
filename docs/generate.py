"""Write the reference pages that come from the code: python docs/generate.py"""

import inspect
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from typer.main import get_command

import wakeline
from wakeline import api
from wakeline.cli.listing import SECTIONS
from wakeline.cli.main import build_app
from wakeline.cli.options import reading_options
from wakeline.files import write_text

_COMMANDS = """# Commands

`make docs` writes this page from the code. `wakeline COMMAND --help` prints the same, and each command is also a
[Python function](api.md#one-function-for-each-command).

- A `RECORDING` is a file of tracks in [any supported format](recordings.md), or a folder of them.
- An output's extension sets its format. [Files](files.md) says what a command may replace.
- A bad input gives one message on stderr, and a non-zero exit status.
"""
_API = """# Python reference

`make docs` writes this page from the code. [Python and notebooks](python.md) shows how to begin.

`**reading` stands for the [reading options](recordings.md): `columns`, `units`, `date_order`, `origin` and `kind`.
A bad input raises `wakeline.WakelineError`, with the same message that a command prints.
"""
_READING = inspect.signature(reading_options).parameters


def commands() -> dict[str, Any]:
    """Return every command by its name, such as "kb build", in the order of `wakeline --help`."""
    top = get_command(build_app()).commands
    listed = [name for names in SECTIONS.values() for name in names.split()]
    found = {}
    for name in dict.fromkeys([*listed, *top]):
        inner = getattr(top[name], "commands", {"": top[name]})
        found |= {f"{name} {word}".strip(): command for word, command in inner.items()}
    return found


def commands_page() -> str:
    every = commands()
    index = [f"| [`{name}`](#{name.replace(' ', '-')}) | {each.help.splitlines()[0]} |" for name, each in every.items()]
    parts = [_COMMANDS, "\n".join(["| Command | Does |", "|---|---|", *index, ""])]
    for name, command in every.items():
        own = [each for each in command.params if each.name not in _READING]
        usage = [_written(each) if each.required else f"[{_written(each)}]" for each in own if _is_in_usage(each)]
        parts.append(f"## {name}\n\n`{' '.join(['wakeline', name, *usage])}`\n\n{command.help}\n")
        if own:
            parts.append(_table(own))
        if len(own) < len(command.params):
            parts.append("It also takes the [reading options](#reading-options).\n")
    parts += ["## Reading options\n", _table([each for each in every["ingest"].params if each.name in _READING])]
    return "\n".join(parts)


def _is_argument(parameter: Any) -> bool:
    return parameter.param_type_name == "argument"


def _is_in_usage(parameter: Any) -> bool:
    return parameter.required or _is_argument(parameter)


def _written(parameter: Any) -> str:
    value = parameter.metavar or parameter.name.upper()
    if _is_argument(parameter):
        return value.replace("[", "").replace("]", "")
    return parameter.opts[-1] if parameter.is_flag else f"{parameter.opts[-1]} {value}"


def _table(parameters: list[Any]) -> str:
    rows = ["| Argument or option | Meaning |", "|---|---|"]
    for each in parameters:
        also = "".join(f", or `{name}`" for name in each.opts[:-1])
        default = "" if each.default in (None, "") or each.default is False else f" Default: `{each.default}`."
        cells = f"`{_written(each)}`{also}", each.help + " It may be repeated." * each.multiple + default
        rows.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")
    return "\n".join([*rows, ""])


def api_page() -> str:
    parts = [_API, "## Reading and loading\n"]
    parts += [_entry(f"wakeline.{each.__name__}", each) for each in (wakeline.read, wakeline.load)]
    for kind in (wakeline.Recordings, wakeline.Demonstrations, wakeline.Controller, wakeline.Evaluation):
        parts += [f"## {kind.__name__}\n\n{inspect.getdoc(kind)}\n", *_members(kind)]
    parts.append("## One function for each command\n\nThey take paths or DataFrames.\n")
    parts += [_entry(f"api.{name}", getattr(api, name)) for name in sorted(api.__all__)]
    return "\n".join(parts)


def _members(kind: type) -> Iterator[str]:
    for name, member in vars(kind).items():
        if not name.startswith("_"):
            yield _entry(f"{kind.__name__}.{name}", member)


def _entry(name: str, member: Any) -> str:
    text = inspect.getdoc(member)
    assert text, f"{name} is public, so it needs a docstring."
    if isinstance(member, property | cached_property):
        return f"### {name}\n\n{text}\n"
    given = inspect.signature(member).parameters.values()
    bare = inspect.Signature([each.replace(annotation=each.empty) for each in given if each.name != "self"])
    call = name.rpartition(".")[2] + re.sub(r"<function .*? at \w+>", "...", str(bare))
    return f"### {name}\n\n`{call}`\n\n{text}\n"


PAGES = {"commands.md": commands_page, "api.md": api_page}

if __name__ == "__main__":
    for file, page in PAGES.items():
        write_text(page(), Path(__file__).with_name(file))
