"""What tells one state of wakeline's code from another."""

import hashlib
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


@cache
def code_digest(pattern: str = "*.py") -> str:
    digest = hashlib.sha256()
    for file in sorted(file for file in _PACKAGE.rglob(pattern) if file.is_file() and "__pycache__" not in file.parts):
        digest.update(file.relative_to(_PACKAGE).as_posix().encode() + b"\0" + file.read_bytes())
    return digest.hexdigest()
