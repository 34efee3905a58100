"""Traces as an ACMI file that opens in Tacview, and that wakeline reads back unchanged.

Every line holds all of its row's known numbers. What ACMI has no property for goes into properties that start with
`Wakeline`, which Tacview keeps and shows as raw telemetry.
"""

import re
from itertools import count, cycle
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wakeline.compiled import Bools, Ints
from wakeline.formats.acmi.read import HEADER, NULLS_MARK, OWN_MARK
from wakeline.formats.acmi.scan import CHANNELS, NULLS, PROPERTIES, TRANSFORM
from wakeline.formats.text import ROWS_AT_A_TIME, joined, write_lines
from wakeline.traces.schema import iso, run_starts

_TYPES = {"air": "Air+FixedWing", "sea": "Sea+Watercraft", "ground": "Ground+Vehicle", "other": "Misc"}
_COLOURS = ("Blue", "Red", "Green", "Orange", "Violet", "Cyan", "Yellow")
_TEXTS = {"WakelineRecording": "recording", "WakelineEntity": "entity", "Name": "name", "Coalition": "side"}


def write_acmi(traces: pd.DataFrame, file: IO[bytes]) -> None:
    """Write a table that is sorted as traces are."""
    time_us = traces["time"].to_numpy(dtype="datetime64[us]").view(np.int64)
    reference_s = int(time_us.min() // 10**6) if len(traces) else 0
    file.write(header(reference_s).encode())
    if not len(traces):
        return
    first = _changes(traces, ["recording", "entity"])
    described = first | _changes(traces, ["kind", "name", "side"])
    ids, objects = pa.array(object_ids(traces["entity"][first].tolist())), np.cumsum(first) - 1
    descriptions = pa.array(described_as(traces[described], first[described]))
    description_places = np.cumsum(described) - 1
    leaves = np.roll(first, -1) & (time_us < time_us.max())
    nulls = _new_nulls(traces) * ~first
    order = np.argsort(time_us, kind="stable")
    new_frame = np.diff(time_us[order], prepend=time_us.min() - 1) > 0
    for start in range(0, len(order), ROWS_AT_A_TIME):
        rows, framed = order[start : start + ROWS_AT_A_TIME], new_frame[start : start + ROWS_AT_A_TIME]
        row_ids = ids.take(objects[rows])
        parts = [
            pc.if_else(framed, joined("#", _seconds(time_us[rows] - reference_s * 10**6), "\n"), ""),
            row_ids,
            *numbers(traces, rows),
            joined(f",{NULLS}=", pa.array(nulls[rows], mask=nulls[rows] == 0).cast(pa.string())).fill_null(""),
            descriptions.take(pa.array(description_places[rows], mask=~described[rows])).fill_null(""),
            pc.if_else(leaves[rows], joined("\n", removal(row_ids)), ""),
        ]
        write_lines(joined(*parts), file)


def header(reference_s: int) -> str:
    return f"{HEADER}\n{OWN_MARK}{NULLS_MARK}\n0,ReferenceTime={iso(reference_s)}\n"


def removal(ids: pa.Array) -> pa.Array:
    """Return the lines that take objects away. Without the event, Tacview would report each as destroyed."""
    return joined("0,Event=LeftArea|", ids, "|\n-", ids)


def _new_nulls(traces: pd.DataFrame) -> Ints:
    """Return for each row a bit for each number that it lacks and the row before has."""
    bits = np.zeros(len(traces), dtype=np.int64)
    for bit, column in enumerate(CHANNELS):
        null = traces[column].isna().to_numpy()
        bits[1:][null[1:] & ~null[:-1]] |= 1 << bit
    return bits


def _changes(traces: pd.DataFrame, columns: list[str]) -> Bools:
    return np.asarray(np.logical_or.reduce([run_starts(traces[column].fillna("")) for column in columns]))


def object_ids(entities: list[str]) -> list[str]:
    """Keep each id that is a valid ACMI id and free, less leading zeros, and number the rest."""
    values = [int(entity, 16) if re.fullmatch("[0-9a-fA-F]{1,16}", entity) else 0 for entity in entities]
    wanted = set(values)
    spare = (f"{value:x}" for value in count(1) if value not in wanted)
    ids, taken = [], {0}
    for entity, value in zip(entities, values, strict=True):
        ids.append(next(spare) if value in taken else entity.lstrip("0"))
        taken.add(value)
    return ids


def described_as(rows: pd.DataFrame, first: Bools) -> list[str]:
    """Return each row's text properties. After an object's first row, an empty one clears what it had."""
    sides = rows["side"].dropna().unique()
    spare = cycle([colour for colour in _COLOURS if colour not in {side.title() for side in sides}] or _COLOURS)
    colours = {side: side.title() if side.title() in _COLOURS else next(spare) for side in sides}
    descriptions = []
    for row, is_first in zip(rows[[*_TEXTS.values(), "kind"]].fillna("").to_dict("records"), first, strict=True):
        texts = {"Type": _TYPES.get(row["kind"], ""), "Color": colours.get(row["side"], ""), "CallSign": row["entity"]}
        texts |= {key: row[column] for key, column in _TEXTS.items()}
        descriptions.append("".join(f",{key}={_escaped(text)}" for key, text in texts.items() if text or not is_first))
    return descriptions


def _escaped(text: str) -> str:
    """ACMI can escape a comma but not a backslash, so that and line breaks are written as in a URL."""
    return re.sub(r"[\\\r\n]|%(?=[0-9a-fA-F]{2})", lambda match: f"%{ord(match[0]):02X}", text).replace(",", "\\,")


def _seconds(elapsed_us: Ints) -> pa.Array:
    whole, fraction = (pa.array(part).cast(pa.string()) for part in np.divmod(elapsed_us, 10**6))
    return pc.utf8_rtrim(pc.utf8_rtrim(joined(whole, ".", pc.utf8_lpad(fraction, 6, "0")), "0"), ".")


def numbers(traces: pd.DataFrame, rows: Ints) -> list[pa.Array]:
    """Return the parts of each row's line that follow its id."""

    def text(column: str) -> pa.Array:
        return pa.array(traces[column].to_numpy()[rows], from_pandas=True).cast(pa.string())

    fields = [text(column).fill_null("") for column in TRANSFORM]
    attitude = joined("", *fields[3:], between="|")
    return [
        joined(",T=", joined(*fields[:3], between="|")),
        pc.if_else(pc.equal(attitude, "|||"), "", attitude),
        *(joined(f",{key}=", text(column)).fill_null("") for column, key in PROPERTIES.items()),
    ]
