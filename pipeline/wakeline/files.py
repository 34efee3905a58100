"""Reading and writing files so that nothing is lost: not by a failure, and not by a slip in an output's name."""

import json
import secrets
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from wakeline.errors import WakelineError
from wakeline.overwriting import PathLike as PathLike
from wakeline.overwriting import claim, note_read, note_written

_LINE_WIDTH = 110


def read_bytes(path: PathLike) -> bytes:
    """Return the content of an input, which the call may then not replace."""
    note_read(path)
    return Path(path).read_bytes()


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a hidden path with the same extension, which replaces `path` once the block has succeeded."""
    path = Path(path)
    draft = path.with_name(f".{secrets.token_hex(4)}.{path.name}")
    try:
        claim(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            claim(path)  # again, as the block may have read it
            note_written(path, draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise WakelineError(
            f"{path}: cannot be written ({error.strerror or error}). Free some space or choose another path."
        ) from error


def write_bytes(content: bytes, path: PathLike) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)


def write_text(text: str, path: PathLike) -> None:
    # The same line ends on every system. A file's name in the text may hold bytes that are no UTF-8.
    write_bytes(text.encode(errors="backslashreplace"), path)


def write_json(document: Any, path: PathLike) -> None:
    write_text(json_text(document), path)


def json_text(document: Any) -> str:
    """Return JSON for a person to read: whatever fits on a line stays on one."""
    return _laid_out(document, "") + "\n"


def _is_row(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, int | float) for item in value)


def _laid_out(value: Any, indent: str) -> str:
    line = json.dumps(value, ensure_ascii=False, allow_nan=False)
    if not isinstance(value, dict | list) or len(indent) + len(line) <= _LINE_WIDTH:
        return line
    inner = indent + "  "
    if isinstance(value, list) and all(_is_row(item) for item in value):  # a table of numbers, several rows to a line
        rows = " ".join(json.dumps(row, separators=(",", ":")) + "," for row in value).removesuffix(",")
        lines = textwrap.wrap(rows, _LINE_WIDTH - len(inner), break_long_words=False, break_on_hyphens=False)
        return "[\n" + "".join(f"{inner}{each}\n" for each in lines) + f"{indent}]"
    if isinstance(value, dict) and all(isinstance(item, str) and " " not in item for item in value.values()):
        return line  # a record of names and times, of which there may be hundreds
    if isinstance(value, dict):
        parts = [f"{_laid_out(str(key), '')}: {_laid_out(item, inner)}" for key, item in value.items()]
    else:
        parts = [_laid_out(item, inner) for item in value]
    return f"{line[0]}\n" + ",\n".join(inner + part for part in parts) + f"\n{indent}{line[-1]}"
