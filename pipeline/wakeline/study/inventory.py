"""What a study holds that can be deleted and restored: the rows of its tables, and earlier versions of its files."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from wakeline.formats.sheet_edits import cells_in, header_of
from wakeline.study import layout
from wakeline.study.workspace import EARLIER_NAME, Workspace

TABLES = {"demonstrations": layout.DEMONSTRATIONS, "examples": layout.EXAMPLES, "corrections": layout.CORRECTIONS}
_COLUMNS = ("controller", "recording", "entity", "maneuver", "target", "start", "end", "use", "step", "quality")
_ONE_DAY = re.compile(r"^(\S+)T([\d:]+)[.\d]*Z to \1T([\d:]+)[.\d]*Z$")
_TAKE = re.compile(r".+_simulated_\d+")  # the name of a recording that the console made
_VERSIONED = (layout.OWN_CONTROLLERS, layout.SCENARIOS, layout.UNSAVED)


@dataclass(frozen=True)
class Item:
    """One row, or the two with which a label was replaced."""

    key: str  # made from its cells, so that it means the same item after others have come or gone
    lines: tuple[int, ...]
    cells: dict[str, str]  # as they were typed, so that a faulty row can be listed too
    replaces: str = ""

    @property
    def title(self) -> str:
        cells = self.cells
        if cells["controller"]:
            return cells["controller"]
        label = cells["maneuver"] + (f" relative to {cells['target']}" if cells["target"] else "")
        if self.replaces:
            return f"{label} in place of {self.replaces}"
        return f"{label} removed" if _removes(cells) else label

    @property
    def detail(self) -> str:
        cells = self.cells
        whom = " in ".join(filter(None, (cells["entity"], cells["recording"])))
        span = " to ".join(filter(None, (cells["start"], cells["end"])))
        span = _ONE_DAY.sub(r"\1 \2 to \3", span)
        return ", ".join(filter(None, (cells["controller"] and cells["maneuver"], whom, span)))


def items_of(workspace: Workspace, table: Path) -> list[Item]:
    cells = cells_in(workspace.inside(table))
    named = cells.reindex(columns=[header_of(cells, name) for name in _COLUMNS]).set_axis(list(_COLUMNS), axis=1)
    items: list[Item] = []
    seen = Counter[str]()
    for line, row in zip(cells.index, named.to_dict("records"), strict=True):
        texts = {name: "" if pd.isna(row[name]) else row[name].strip() for name in _COLUMNS}
        digest = hashlib.sha256(repr(texts).encode()).hexdigest()[:16]
        seen[digest] += 1
        key = f"{digest}.{seen[digest]}"
        if items and _is_replaced_by(items[-1], texts):
            removal = items.pop()
            items.append(Item(key, (*removal.lines, line), texts, removal.cells["maneuver"]))
        else:
            items.append(Item(key, (line,), texts))
    return items


def delete_takes(workspace: Workspace, recordings: Collection[str]) -> None:
    """Delete those that were made in the console, and that no row names. A user's own recording always stays."""
    with workspace.change("Deleted takes") as change:
        named = {item.cells["recording"].casefold() for table in TABLES.values() for item in items_of(workspace, table)}
        for take in (name for name in recordings if _TAKE.fullmatch(name) and name.casefold() not in named):
            for folder, extension in ((layout.RECORDINGS, ".parquet"), (layout.LOGS, ".csv")):
                if (path := workspace.inside(folder / f"{take}{extension}")).parent == workspace.root / folder:
                    change.file(path).unlink(missing_ok=True)


def _removes(cells: dict[str, str]) -> bool:
    return bool(cells["quality"]) and not cells["quality"].strip("0.,")


def _is_replaced_by(item: Item, cells: dict[str, str]) -> bool:
    same_stretch = all(item.cells[name] == cells[name] for name in ("recording", "entity", "start", "end"))
    return same_stretch and _removes(item.cells) and not _removes(cells)


@dataclass(frozen=True)
class EarlierVersion:
    copy: Path
    original: Path
    number: int


def earlier_versions(workspace: Workspace) -> list[EarlierVersion]:
    """Return the controllers and scenarios that have been replaced, the oldest first."""
    written = {Path(name).parent for entry in workspace.history.entries() for name in entry.files}
    folders = {*_VERSIONED, *(folder.parent for folder in written if folder.name == layout.EARLIER)}
    copies = [path for folder in folders for path in layout.visible_files(workspace.root / folder / layout.EARLIER)]
    return [
        EarlierVersion(copy, copy.parent.parent / (found[1] + found[3]), int(found[2]))
        for copy in sorted(copies, key=lambda path: (path.stat().st_mtime, path))
        if (found := EARLIER_NAME.fullmatch(copy.name))
    ]
