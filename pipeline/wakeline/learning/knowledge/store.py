"""A base on disk: one Parquet part for each unit of its build, and an index of the entries that were kept."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from wakeline.errors import WakelineError
from wakeline.files import replacing
from wakeline.learning.knowledge.course import TRAITS
from wakeline.learning.knowledge.seeds import Data
from wakeline.overwriting import note_read
from wakeline.runtime.storage import as_document, from_document

INDEX = "index.parquet"
_LABEL = pa.struct(
    [("label", pa.string()), ("step", pa.string()), *((name, pa.float64()) for name in ("start_s", "quality", *TRAITS))]
)
_TRACK = pa.struct([(name, pa.list_(pa.float64())) for name in ("time_s", "lat", "lon", "alt_m")])
_LISTED = ("entry", "kind", "source", "entity", "story")
_PART = pa.schema(
    [
        *((name, pa.string()) for name in (*_LISTED, "fault", "likeness", "controller", "scenario", "simulator")),
        ("labels", pa.list_(_LABEL)),
        ("tracks", pa.list_(_TRACK)),  # the entity's, then its target's
    ]
)
_INDEXED = [*_LISTED, "part", "place", *_LABEL.names]


def as_part(entries: Sequence[Data]) -> pa.Table:
    return pa.Table.from_pylist(list(entries), _PART)


def write_parquet(table: pa.Table, path: Path) -> None:
    with replacing(path) as draft:
        pq.write_table(table, draft, compression="zstd")


def summaries(part: Path) -> list[Data]:
    """Return a part's entries without their controllers, scenarios and tracks."""
    rows = _read(part, [*_LISTED, "fault", "likeness", "labels"]).to_pylist()
    return [row | {"part": part.name} for row in rows]


def write_index(entries: Sequence[Data], folder: Path) -> None:
    """Write a row for each label of each entry, and one for an entry with none."""
    rows = [
        {**entry, **label, "place": place}
        for entry in entries
        for place, label in enumerate(entry["labels"] or [{"label": "", "step": ""}])
    ]
    types = dict.fromkeys(_INDEXED, pa.string()) | {field.name: field.type for field in _LABEL} | {"place": pa.int32()}
    write_parquet(pa.Table.from_pylist(rows, pa.schema(types)), folder / INDEX)


def _read(path: Path, columns: Sequence[str] | None = None) -> pa.Table:
    note_read(path)
    try:
        with pq.ParquetFile(path) as file:
            return file.read(columns)
    except (pa.ArrowInvalid, OSError) as error:
        raise WakelineError(f"{path}: cannot be read ({error}). Delete it and run `wakeline kb build`.") from error


@dataclass(frozen=True)
class Base:
    """One or more bases, read as one. The index has a row for each label, and an entry's rows lie together."""

    folders: Sequence[Path]
    index: pd.DataFrame

    @classmethod
    def read(cls, folders: Sequence[Path], excluded: Collection[str] = ()) -> "Base":
        indexes = [_read(folder / INDEX).to_pandas().assign(folder=place) for place, folder in enumerate(folders)]
        index = pd.concat(indexes, ignore_index=True)
        return cls(folders, index[~index["entry"].isin(excluded)] if excluded else index)

    def entry(self, entry: str) -> Data:
        """Return all that is stored of an entry, with its controller and scenario as plain data."""
        listed = self.index[self.index["entry"] == entry].iloc[0]
        part = _read(self.folders[listed["folder"]] / listed["part"])
        (found,) = part.slice(part["entry"].index(entry).as_py(), 1).to_pylist()
        controller = from_document(json.loads(found["controller"]), f"Entry {entry}")  # an old base holds version 1
        return dict(found, controller=as_document(controller), scenario=json.loads(found["scenario"]))
