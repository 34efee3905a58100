"""The JSON in which flight trackers give their points. None states its units, so each is known by its shape."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from wakeline.formats.tables.counts import epoch_s
from wakeline.formats.tables.grid import TableGrid, grid_of

Row: TypeAlias = dict[str, Any]  # under names that the common layout knows, with their units

_READSB_FIELDS = 14
_TRIED = 3  # points of a list, of which the first may be broken


@dataclass(frozen=True)
class _Reply:
    name: str
    keys: tuple[str, ...]  # under which an object lists the points
    fits: Callable[[Row, Any], bool]  # given that object and a point
    row: Callable[[Row, Any], Row]  # likewise


def reply_grid(source: str, document: Any, broken_lines: Sequence[int] = ()) -> TableGrid | None:
    """Return the points of a known reply, wherever in the document they lie."""
    found = list(_replies(document))
    if not found:
        return None
    rows, broken, number = [], list(broken_lines), 0
    for reply, holder, points in found:
        for point in points:
            number += 1
            try:
                rows.append(reply.row(holder, point))
            except (AttributeError, LookupError, TypeError, ValueError):
                broken.append(number)
    names = dict.fromkeys(name for row in rows for name in row if row[name] is not None)
    columns = {name: [row.get(name) for row in rows] for name in ("time", "lat", "lon", *names)}
    return grid_of(source, found[0][0].name, columns | {"kind": ["air"] * len(rows)}, broken=broken)


def _replies(value: Any) -> Iterator[tuple[_Reply, Row, list[Any]]]:
    if isinstance(value, list) and value and isinstance(value[0], dict):
        if any(isinstance(inner, dict | list) for inner in value[0].values()):  # else it is a plain table, and long
            for item in value:
                yield from _replies(item)
    elif isinstance(value, dict):
        for key, inner in value.items():
            points = inner[:_TRIED] if isinstance(inner, list) else []
            known = (each for each in _REPLIES if key in each.keys and any(each.fits(value, one) for one in points))
            yield from [(reply, value, inner)] if (reply := next(known, None)) else _replies(inner)


def _has(*keys: str) -> Callable[[Row, Any], bool]:
    return lambda _, point: isinstance(point, dict) and all(key in point for key in keys)


def _listed_under(key: str) -> Callable[[Row, Any], bool]:
    return lambda holder, point: key in holder and isinstance(point, list)


def _inside(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _renamed(point: Row, **names: str) -> Row:
    return {ours: point.get(theirs) for ours, theirs in names.items()}


@lru_cache(maxsize=1)
def _epoch_s(count: float | str) -> float:
    """Some versions and copies of readsb count milliseconds."""
    return float(epoch_s(np.array([float(count)]))[0])


def _readsb_trace(trace: Row, point: list[Any]) -> Row:
    after_s, lat, lon, alt_ft, speed_kn, track_deg, _, climb_fpm, details, *_, roll_deg = (
        point + [None] * _READSB_FIELDS
    )[:_READSB_FIELDS]
    landed = alt_ft == "ground"  # and then the track's place holds the heading
    return {
        "icao24": trace["icao"],
        "name": trace.get("r") or _inside(details, "flight"),
        "time": _epoch_s(trace["timestamp"]) + after_s,
        "lat": lat,
        "lon": lon,
        "alt_ft": None if landed else alt_ft,
        "speed_kn": speed_kn,
        "climb_fpm": climb_fpm,
        "course_deg": None if landed else track_deg,
        "true_heading_deg": track_deg if landed else _inside(details, "true_heading"),
        "roll_deg": roll_deg,
    }


def _readsb_aircraft(snapshot: Row, point: Row) -> Row:
    now_s = _epoch_s(snapshot["now"])
    return _renamed(point, icao24="hex", lat="lat", lon="lon", speed_kn="gs", course_deg="track") | {
        "name": point.get("r") or point.get("flight"),
        "time": round(now_s - point.get("seen_pos", 0), 3),
        "alt_ft": None if point.get("alt_baro") == "ground" else point.get("alt_baro"),
        **_renamed(point, climb_fpm="baro_rate", true_heading_deg="true_heading", roll_deg="roll"),
    }


def _flightradar24_id(flight: Row) -> Row:
    """The callsign comes first, as it is the only id in Flightradar24's CSV."""
    paths = (("identification", "callsign"), ("aircraft", "identification", "modes"), ("identification", "id"))
    callsign = _inside(flight, *paths[0])
    return {"entity": next(filter(None, (_inside(flight, *path) for path in paths)), None), "name": callsign}


def _playback(flight: Row, point: Row) -> Row:
    return {
        **_flightradar24_id(flight),
        **_renamed(point, time="timestamp", lat="latitude", lon="longitude", course_deg="heading"),
        "alt_ft": _inside(point, "altitude", "feet"),
        "speed_kn": _inside(point, "speed", "kts"),
        "climb_fpm": _inside(point, "verticalSpeed", "fpm"),
    }


def _trail(flight: Row, point: Row) -> Row:
    names = _renamed(point, time="ts", lat="lat", lon="lng", alt_ft="alt", speed_kn="spd", course_deg="hd")
    return _flightradar24_id(flight) | names


def _flightradar24_api(flight: Row, point: Row) -> Row:
    return {
        "entity": point.get("fr24_id") or flight.get("fr24_id"),
        **_renamed(point, name="callsign", time="timestamp", lat="lat", lon="lon", course_deg="track"),
        **_renamed(point, alt_ft="alt", speed_kn="gspeed", climb_fpm="vspeed"),
    }


def _aeroapi(_: Row, point: Row) -> Row:
    hundreds_ft = point["altitude"]
    return {
        **_renamed(point, entity="fa_flight_id", time="timestamp", lat="latitude", lon="longitude"),
        **_renamed(point, speed_kn="groundspeed", course_deg="heading"),
        "alt_ft": None if hundreds_ft is None else 100 * float(hundreds_ft),
    }


def _opensky_track(track: Row, point: list[Any]) -> Row:
    values = dict(zip(("time", "lat", "lon", "alt_m", "course_deg"), point[:5], strict=True))
    return _renamed(track, icao24="icao24", name="callsign") | values


def _opensky_state(_states: Row, point: list[Any]) -> Row:
    icao24, callsign, _, time_s, _, lon, lat, alt_m, _, speed_mps, course_deg, climb_mps = point[:12]
    place = {"time": time_s, "lat": lat, "lon": lon, "alt_m": alt_m}
    return {"icao24": icao24, "name": callsign, **place} | {
        "groundspeed_mps": speed_mps,
        "course_deg": course_deg,
        "climb_mps": climb_mps,
    }


_REPLIES = (
    _Reply("readsb trace", ("trace",), _listed_under("icao"), _readsb_trace),
    _Reply(
        "readsb aircraft",
        ("aircraft", "ac"),
        lambda holder, point: "now" in holder and _has("hex")(holder, point),
        _readsb_aircraft,
    ),
    _Reply(
        "Flightradar24 playback",
        ("track",),
        lambda _, point: _inside(point, "altitude", "feet") is not None and _inside(point, "speed", "kts") is not None,
        _playback,
    ),
    _Reply("Flightradar24 trail", ("trail",), _has("lat", "lng", "ts", "spd", "hd"), _trail),
    _Reply("Flightradar24 API", ("tracks", "data"), _has("lat", "alt", "gspeed", "timestamp"), _flightradar24_api),
    _Reply("FlightAware AeroAPI", ("positions",), _has("altitude", "altitude_change", "groundspeed"), _aeroapi),
    _Reply("OpenSky track", ("path",), _listed_under("icao24"), _opensky_track),
    _Reply("OpenSky states", ("states",), _listed_under("time"), _opensky_state),
)
