"""Parquet, and GeoParquet whose geometries are points."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from wakeline.compiled import Floats
from wakeline.errors import WakelineError
from wakeline.formats import limits
from wakeline.formats.containers import Content, damaged
from wakeline.formats.tables.grid import Body, Score, TableGrid, plain, simplified
from wakeline.formats.text import ROWS_AT_A_TIME

_GEOMETRY_NAMES = ("geometry", "geom", "wkb", "wkbgeometry", "position")
# The height goes by a name that any column of altitudes outranks.
_AXES = ("lon", "lat", "height_m")


def parquet_grid(content: Content, score: Score) -> TableGrid:
    try:
        file = pq.ParquetFile(pa.BufferReader(content.data))
        names = file.schema_arrow.names
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise damaged(content, "Parquet file", error) from error
    limits.check(content.source, file.metadata.num_rows, limits.ROWS, "rows")
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    limits.check(content.source, sum(group.total_byte_size for group in groups), limits.FILE_BYTES, "bytes")

    def read(wanted: list[str]) -> pa.Table:
        try:
            return file.read(wanted)
        except (pa.ArrowException, OSError) as error:
            raise damaged(content, "Parquet file", error) from error

    points: dict[str, pa.Array] = {}
    geometry, crs = _geometry_column(content, file)
    if geometry is not None:
        names = [name for name in names if name != geometry]
        if score([*names, "lat", "lon"]) > score(names):
            points = _points(read([geometry]).column(0), crs, f"{content.source}, column {geometry!r}")
            names += [name for name in points if name not in names]

    def load(wanted: Mapping[int, int], _: Sequence[int]) -> Body:
        table = read([names[place] for place in wanted if names[place] not in points])
        found = dict(zip(table.column_names[::-1], table.columns[::-1], strict=True)) | points
        return Body({place: plain(found[names[place]]) for place in wanted}, lambda row: row + 1)

    return TableGrid(content.source, "GeoParquet" if points else "Parquet", names, load)


def _geometry_column(content: Content, file: pq.ParquetFile) -> tuple[str | None, Any]:
    """Return the column of geometries and its reference system, which is None for longitude and latitude."""
    schema = file.schema_arrow
    try:
        if geo := json.loads((file.metadata.metadata or {}).get(b"geo", "{}")):
            name = geo["primary_column"]
            return name if name in schema.names else None, geo["columns"][name].get("crs")
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise damaged(content, "GeoParquet metadata", error) from error
    binary = [field.name for field in schema if pa.types.is_binary(field.type) or pa.types.is_large_binary(field.type)]
    return next((name for name in binary if simplified(name) in _GEOMETRY_NAMES), None), None


def _points(cells: pa.ChunkedArray, crs: Any, place: str) -> dict[str, pa.Array]:
    """Return the coordinates. GeoParquet puts x before y, whatever the reference system says."""
    cells = pa.chunked_array([getattr(chunk, "storage", chunk) for chunk in cells.chunks] or [pa.array([], "binary")])
    if pa.types.is_struct(cells.type):  # GeoArrow's encoding
        stated = [pc.struct_field(cells, axis).to_numpy() for axis in "xyz" if axis in cells.type.names]
        axes = [*stated, np.full(len(cells), np.nan)][:3]
    else:
        firsts = range(0, max(len(cells), 1), ROWS_AT_A_TIME)
        axes = list(np.hstack([_from_wkb(cells.slice(first, ROWS_AT_A_TIME), first, place) for first in firsts]))
    if crs is not None:
        from pyproj import CRS, Transformer
        from pyproj.exceptions import ProjError

        try:
            to_degrees = Transformer.from_crs(CRS.from_user_input(crs), "OGC:CRS84", always_xy=True)
        except ProjError as error:
            raise WakelineError(f"{place}: its reference system is not known. Export it in WGS 84.") from error
        axes[:2] = to_degrees.transform(axes[0], axes[1])
    named = dict(zip(_AXES, axes, strict=True))
    if not np.nan_to_num(axes[2]).any():
        del named[_AXES[2]]
    return {name: pa.array(values, from_pandas=True) for name, values in named.items()}


def _from_wkb(cells: pa.ChunkedArray, first_row: int, place: str) -> Floats:
    import shapely

    if pa.types.is_nested(cells.type):
        raise WakelineError(f"{place}: holds lines or areas, which have no time at each point. Export the points.")
    shapes = shapely.from_wkb(cells.to_numpy(), on_invalid="ignore")
    if len(others := np.flatnonzero(shapely.get_type_id(shapes) > shapely.GeometryType.POINT)):
        raise WakelineError(
            f"{place}, row {first_row + others[0] + 1}: is a {shapes[others[0]].geom_type}, which has no time at each "
            "point. Export the points."
        )
    found, rows = shapely.get_coordinates(shapes, include_z=True, return_index=True)
    axes = np.full((3, len(shapes)), np.nan)
    axes[:, rows] = found.T
    return axes
