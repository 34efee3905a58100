"""What was read from each file, and what was left out."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any

_FILES_LISTED = 20


@dataclass
class FileSummary:
    """One file, one file of an archive, or one DataFrame."""

    file: str
    format: str = ""
    recordings: list[str] = field(default_factory=list)
    entities: int = 0
    rows: int = 0
    left_out: dict[str, int] = field(default_factory=dict)  # rows or lines, by reason
    notes: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        head = f"{self.file}: {self.format}, {_counted(self.rows, 'row', 'rows')}"
        head += f", {_counted(self.entities, 'entity', 'entities')}"
        if len(self.recordings) > 1:
            head += f", {len(self.recordings):,} recordings"
        return [head, *(f"  {line}" for line in _left_out_lines(self.left_out) + self.notes)]


@dataclass
class Summary:
    files: list[FileSummary] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # files in a folder that are no recordings, and why

    @property
    def rows(self) -> int:
        return sum(file.rows for file in self.files)

    @property
    def left_out(self) -> dict[str, int]:
        return dict(sum((Counter(file.left_out) for file in self.files), Counter[str]()))

    def to_dict(self) -> dict[str, Any]:
        """Return plain data, ready for JSON."""
        return {"rows": self.rows, "left_out": self.left_out, **asdict(self)}

    def remarks(self) -> str:
        """Return the guesses and losses alone: nothing if every file was read as it stands."""
        files = [file for file in self.files if file.left_out or file.notes]
        lines = [line for file in files[:_FILES_LISTED] for line in file.lines()]
        if len(files) > _FILES_LISTED:
            lines.append(f"… and {len(files) - _FILES_LISTED:,} more files, which `wakeline ingest --summary` lists")
            lines += [f"In all, {line}" for line in _left_out_lines(self.left_out)]
        return "\n".join(lines + [f"{file}: skipped, {reason}" for file, reason in self.skipped.items()])

    def __str__(self) -> str:
        lines = [line for file in self.files[:_FILES_LISTED] for line in file.lines()]
        if len(self.files) > _FILES_LISTED:
            lines.append(f"… and {len(self.files) - _FILES_LISTED:,} more files, which --summary lists")
        lines += [f"{file}: skipped, {reason}" for file, reason in self.skipped.items()]
        if len(self.files) > 1:
            lines.append(f"In all: {_counted(self.rows, 'row', 'rows')} from {len(self.files):,} files")
            lines += [f"  {line}" for line in _left_out_lines(self.left_out)]
        return "\n".join(lines)


def _left_out_lines(left_out: dict[str, int]) -> list[str]:
    return [f"left out {count:,}: {reason}" for reason, count in left_out.items()]


def _counted(count: int, one: str, many: str) -> str:
    return f"{count:,} {one if count == 1 else many}"
