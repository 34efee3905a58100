"""The exported controllers. One that a person has edited or supplied is never overwritten."""

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path

from wakeline.files import write_text
from wakeline.study.layout import visible_files

_LEDGER = ".exported"  # the digest and name of each file that an export wrote


def publish(learned: Mapping[str, str], supplied: Mapping[str, str], folder: Path) -> list[str]:
    """Write the controllers, given as text by name, and return the names of the edited files left in place.

    Where a person's controller has the name of a learned one, the learned one goes beside it as NAME.learned.
    """
    ledger = folder / _LEDGER
    written = set(ledger.read_text(encoding="utf-8").splitlines()) if ledger.exists() else set()
    present = {path.stem: _entry(path.stem, path.read_bytes()) for path in visible_files(folder, "*.json")}
    current = {_entry(name, text.encode()) for name, text in (*learned.items(), *supplied.items())}
    edited = [name for name, entry in present.items() if entry not in written | current]
    texts: dict[str, str] = {}
    for suffix, controllers in ((".supplied", supplied), (".learned", learned)):
        for name, text in controllers.items():
            while name in edited or name in texts:
                name += suffix
            texts[name] = text
    entries = {_entry(name, text.encode()) for name, text in texts.items()}
    # Both the old and the new are on the ledger while files change, so a kill cannot make one look edited.
    write_text("\n".join(sorted(written | entries)), ledger)
    for name, text in texts.items():
        write_text(text, folder / f"{name}.json")
    for name in present.keys() - texts.keys() - set(edited):
        (folder / f"{name}.json").unlink()
    write_text("\n".join(sorted(entries)), ledger)
    return edited


def learned_name(stem: str) -> str:
    """Return the name that a file in the folder has in the demonstrations table."""
    return re.sub(r"(\.learned|\.supplied)+$", "", stem)


def _entry(name: str, content: bytes) -> str:
    """Line ends do not count, since git and editors change them on Windows."""
    digest = hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()
    return f"{digest} {name}"
