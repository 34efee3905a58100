"""JSON as a table: rows, lines, tracks with their points inside, and the shapes that pandas writes."""

import json
import re
from collections.abc import Iterator
from operator import methodcaller
from typing import Any

import pyarrow as pa
import pyarrow.json

from wakeline.errors import WakelineError
from wakeline.formats import geojson
from wakeline.formats.containers import Content, damaged
from wakeline.formats.tables.flight_replies import reply_grid
from wakeline.formats.tables.grid import SURE_SCORE, Score, TableGrid, grid_of

_SAMPLE_BYTES, _MOST_KEYS = 1 << 14, 300
_MOTION = ["time", "date", "timezone", "lat", "lon", "position", "alt", "speed", "climb", "course", "heading"]


def json_grid(content: Content, score: Score) -> TableGrid:
    if (table := _flat_records(content.data)) is not None:
        return grid_of(content.source, "JSON", dict(zip(table.column_names, table.columns, strict=True)))
    try:
        if re.match(rb"\s*\{.*\}\s*\n\s*\{", content.data):
            return _lines_grid(content, score)
        document = json.loads(content.data)
        return reply_grid(content.source, document) or _best_grid(content.source, document, score)
    except RecursionError as error:
        raise WakelineError(f"{content.source}: is nested too deeply to be a table. Give a list of rows.") from error
    except WakelineError:
        raise
    except ValueError as error:  # also a number of thousands of digits
        raise damaged(content, "JSON", error) from error


def _lines_grid(content: Content, score: Score) -> TableGrid:
    rows, broken = [], []
    for number, line in enumerate(content.data.splitlines(), 1):
        try:
            rows += [json.loads(line)] if line.strip() else []
        except ValueError:
            broken.append(number)
    grid = reply_grid(content.source, rows, broken)
    return grid or grid_of(content.source, "JSON", _json_columns(rows, score), broken=broken)


def _best_grid(source: str, document: Any, score: Score) -> TableGrid:
    """Return the document as a table or, if it is only a reply's wrapping, the best table inside it."""
    if _is_geojson(document):
        return grid_of(source, "GeoJSON", geojson.columns_of(document, source))
    grids = [grid_of(source, "JSON", _json_columns(document, score))]
    if isinstance(document, dict) and score(grids[0].names) <= SURE_SCORE:
        grids += [_best_grid(source, part, score) for part in document.values() if isinstance(part, dict)]
    return max(grids, key=lambda grid: score(grid.names))


def _flat_records(data: bytes) -> pa.Table | None:
    """Return a list or lines of flat rows, which Arrow reads in a fraction of the time and memory."""
    listed = bool(re.match(rb"\s*\[\s*\{", data))
    if data.count(b"[") != listed or data.count(b"]") != listed or re.search(rb'"\s*:\s*\{', data):
        return None
    samples = (data[at : at + _SAMPLE_BYTES] for at in range(0, len(data), max(len(data) // 64, _SAMPLE_BYTES)))
    if len({key for sample in samples for key in re.findall(rb'"([^"]*)"\s*:', sample)}) > _MOST_KEYS:
        return None  # Arrow would fill a column for each, though every row may have keys of its own
    if listed:
        data = re.sub(
            rb'\}\s*,(?=\s*\{\s*"[^"]*"\s*:)', b"}\n", memoryview(data)[data.index(b"[") + 1 : data.rfind(b"]")]
        )
    try:
        options = pyarrow.json.ParseOptions(newlines_in_values=True)
        return pyarrow.json.read_json(pa.BufferReader(data), parse_options=options)
    except pa.ArrowInvalid:
        return None


def _json_columns(document: Any, score: Score) -> dict[str, Any]:
    if isinstance(document, dict):
        values = list(document.values())
        if any(map(_holds_rows, values)):
            return _json_columns([document], score)
        if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
            return _json_columns([document["columns"], *document["data"]], score)
        if all(isinstance(value, dict) for value in values):
            keys = list(dict.fromkeys(key for value in values for key in value))
            if all(key.isdigit() for key in document):
                return _json_columns(values, score)
            return {name: map(value.get, keys) for name, value in document.items()}
        lists = {name: value for name, value in document.items() if isinstance(value, list)}
        return lists if len(set(map(len, lists.values()))) == 1 else {}
    if document and all(isinstance(row, list) for row in document):
        document = [dict(zip(map(str, document[0]), row, strict=False)) for row in document[1:]]
    flat = [row for part in document if isinstance(part, dict) for row in _rows(part, score)]
    names = dict.fromkeys(name for row in flat for name in row)
    return {name: map(methodcaller("get", name), flat) for name in names}  # only those wanted are built


def _is_geojson(value: Any) -> bool:
    return isinstance(value, dict) and value.get("type") in ("FeatureCollection", "Feature")


def _holds_rows(value: Any) -> bool:
    """Return whether this is a list of objects, or has one at any depth that is not GeoJSON's."""
    if isinstance(value, dict):
        return not _is_geojson(value) and any(map(_holds_rows, value.values()))
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _rows(part: dict[str, Any], score: Score) -> Iterator[dict[str, Any]]:
    """Yield an object as a row or, if it holds rows, those. They take from it what they lack, such as a track's id."""
    outer = _flattened(part)
    inner = {
        key: [row for item in items if isinstance(item, dict) for row in _rows(item, score)]
        for key, value in part.items()
        if _holds_rows(value) and (items := value if isinstance(value, list) else [value])
    }
    scores = {key: score(list({name: None for row in rows[:100] for name in row})) for key, rows in inner.items()}
    own = [name for name in outer if name in part]
    if not inner or max(scores.values()) < score(own if max(scores.values()) > SURE_SCORE else list(outer)):
        yield outer
        return
    # An object beside the points, such as their airport, may say whose they are, but not how they move.
    moving = score(_MOTION)
    outer = {name: value for name, value in outer.items() if name in part or score([*_MOTION, name]) > moving}
    chosen = [key for key in inner if scores[key] == max(scores.values())]
    for key in chosen:
        names = list({name: None for row in inner[key][:100] for name in row})
        given = {"id": key} | outer if len(chosen) > 1 else outer
        lacking = {name: value for name, value in given.items() if score([*names, name]) > scores[key]}
        yield from (lacking | row for row in inner[key])


def _flattened(row: dict[str, Any]) -> dict[str, Any]:
    """Return the plain values of an object and of those in it. `speed: {kts: 9}` gives `speed_kts` and `kts`."""
    inner: dict[str, Any] = {}
    for key, part in row.items():
        if not isinstance(part, dict):
            continue
        if part.get("type") == "Point" and isinstance(part.get("coordinates"), list):
            inner |= dict(zip(("lon", "lat", "height_m"), part["coordinates"], strict=False))
        elif "value" in part:
            inner[f"{key}_{part.get('unit') or part.get('units') or ''}"] = part["value"]
        else:
            values = _flattened(part)
            inner |= values | {f"{key}_{name}": value for name, value in values.items() if "_" not in name}
    return {name: value for name, value in (inner | row).items() if not isinstance(value, dict | list)}
