"""Each case as an analyst would give it: recordings, and a demonstrations table with rows to train and to test on.

The rows come from plain rules that use none of wakeline's learning, so a case stays the same as wakeline changes.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from scoreboard.split import LEARNED_SHARE, Part, one_controller, own_controllers
from targets.tally import CORPUS
from wakeline import api

COLUMNS = ["controller", "recording", "entity", "start", "end", "roles", "use"]
_M_PER_DEG = 111_195.0


@dataclass(frozen=True)
class Case:
    recordings: list[Path]
    demonstrations: pd.DataFrame


def _case(recordings: list[Path], rows: list[dict]) -> Case:
    return Case(recordings, pd.DataFrame(rows).reindex(columns=COLUMNS))


def _early_and_late(row: dict, start: object, cut: object, end: object) -> list[dict]:
    return [row | {"start": start, "end": cut, "use": "train"}, row | {"start": cut, "end": end, "use": "test"}]


def _port(name: str) -> tuple[Path, pd.DataFrame]:
    file = CORPUS / f"sea/ports/noaa_{name}_2020-01-01.parquet"
    return file, pd.read_parquet(file).astype({"MMSI": str}).sort_values(["MMSI", "BaseDateTime"])


def ferries(part: Part) -> Case:
    """Every passenger vessel of four ports that got under way 14 times in the day, with 100 reports above 3 kn."""
    files, rows = [], {}
    for file, reports in map(_port, ("houston", "los_angeles", "new_york", "san_diego")):
        files.append(file)
        for mmsi, own in reports[reports.VesselType.between(60, 69)].groupby("MMSI"):
            moving = own.SOG > 3
            if moving.sum() >= 100 and (moving & ~moving.shift(fill_value=False)).sum() >= 14:
                cut = own.BaseDateTime[moving].quantile(LEARNED_SHARE, interpolation="lower")
                row = {"controller": f"ferry_{mmsi}", "recording": file.stem, "entity": mmsi}
                rows[mmsi] = _early_and_late(row, None, cut.isoformat(), None)
    return _case(files, [row for mmsi in own_controllers(rows, part) for row in rows[mmsi]])


def escorts(part: Part) -> Case:
    """The vessels of the New York week that kept company with another more than once. The last time is held out."""
    listed = pd.read_csv(Path(__file__).with_name("escorts.csv"), dtype=str)
    listed = listed[listed.entity.isin(own_controllers(listed.entity, part))]
    listed["controller"], listed["roles"] = "escort_" + listed.entity, "leader=" + listed.leader
    listed["use"] = np.where(listed.duplicated("entity", keep="last"), "train", "test")
    return _case([CORPUS / "sea/tables/new_york_2020-12_week.csv.gz"], listed.to_dict("records"))


def circuits(part: Part) -> Case:
    """Every flight of TrajAir's scenes that lasts 131 s, which is one window of its protocol. Scenes are the units."""
    file = CORPUS / "air/circuits/trajair_7days1_train.parquet"
    reports = pd.read_parquet(file).groupby(["recording", "entity"]).size()
    uses = one_controller(reports.index.get_level_values("recording"), part)
    flights = [(scene, flight) for scene, flight in reports.index[reports >= 131] if scene in uses]
    rows = [{"controller": "circuits", "recording": scene, "entity": id_, "use": uses[scene]} for scene, id_ in flights]
    return _case([file], rows)


def arrivals(part: Part) -> Case:
    """A day's arrivals at Gothenburg."""
    file = CORPUS / "air/tables/gothenburg_arrivals.parquet"
    uses = one_controller(pd.read_parquet(file).flight_id, part)
    return _case([file], [{"controller": "arrivals", "entity": id_, "use": uses[id_]} for id_ in sorted(uses)])


def carrier_approaches(part: Part) -> Case:
    """The passes that were not waved off, from the start of each recording to the end of its graded part."""
    grades = pd.read_csv(CORPUS / "air/carrier/grades.csv").query("grade != 'WO'")
    uses = one_controller(grades.recording, part)
    grades = grades.assign(controller="approach", start=None, roles="carrier=carrier", use=grades.recording.map(uses))
    return _case([CORPUS / "air/carrier/passes.parquet"], grades.dropna(subset="use").to_dict("records"))


def thermals(part: Part) -> Case:
    """Every climb of two soaring flights that holds three turns one way. Each pilot gets a controller."""
    files, rows = [CORPUS / f"air/igc/{name}.igc" for name in ("napret", "olsztyn")], []
    for file in files:
        fixes = api.ingest(file).traces
        climbs = {start.isoformat(): end.isoformat() for start, end in _circling_climbs(fixes)}
        row = {"controller": f"thermal_{file.stem}", "recording": file.stem, "entity": fixes.entity.iloc[0]}
        uses = one_controller(climbs, part)
        rows += [row | {"start": start, "end": climbs[start], "use": uses[start]} for start in sorted(uses)]
    return _case(files, rows)


def _circling_climbs(fixes: pd.DataFrame) -> list[tuple[pd.Timestamp, pd.Timestamp]]:
    """Return the spans that turn one way at over 6°/s, averaged over 20 s, for three turns, and gain height."""
    east, north = np.diff(fixes.lon) * np.cos(np.radians(fixes.lat[1:])), np.diff(fixes.lat)
    time_s = (fixes.time - fixes.time.iloc[0]).dt.total_seconds().to_numpy()[1:]
    course_deg = np.degrees(np.unwrap(np.arctan2(east, north)))
    rate_dps = (np.interp(time_s + 10, time_s, course_deg) - np.interp(time_s - 10, time_s, course_deg)) / 20
    hand = pd.Series(np.sign(rate_dps) * (np.abs(rate_dps) > 6))
    runs = [(run.index[0], run.index[-1]) for _, run in hand.groupby((hand.diff() != 0).cumsum()) if run.iloc[0]]
    return [
        (fixes.time.iloc[first], fixes.time.iloc[last])
        for first, last in runs
        if abs(course_deg[last] - course_deg[first]) >= 3 * 360 and fixes.alt_m.iloc[last] > fixes.alt_m.iloc[first]
    ]


def racetrack(part: Part) -> Case:
    """A tanker's laps from 20:45 to 22:15. The last third is the test, and tuning splits the rest again."""
    times = ("20:45", "21:45", "22:15") if part == "test" else ("20:45", "21:25", "21:45")
    rows = _early_and_late({"controller": "racetrack", "entity": "3b7777"}, *(f"2020-06-30T{at}:00Z" for at in times))
    return _case([CORPUS / "air/tables/traffic_inflight_refuelling.json.gz"], rows)


_TRAINER, _FOURS = "dcs_air_to_air_trainer", "dcs_4v4_f18_su27"
# The recording, the opponent, and the seconds. The rule learner had already been developed on the tuning part.
FIGHTS = {
    "tuning": {
        "203": (_TRAINER, "64902", 251, 444),
        "101": (_FOURS, "601", 792, 1080),
        "601": (_FOURS, "101", 792, 1080),
        "801": (_FOURS, "101", 800, 1080),
    },
    "test": {
        "64902": (_TRAINER, "203", 251, 444),
        "301": (_FOURS, "801", 800, 952),
        "401": (_FOURS, "501", 816, 1040),
        "501": (_FOURS, "401", 816, 1040),
        "701": (_FOURS, "401", 808, 1040),
    },
}


def fights(part: Part) -> Case:
    """The aircraft of two recorded fights in DCS. One is known to be flown by a person; the rest may be DCS's own."""
    rows = []
    for entity, (recording, opponent, start_s, end_s) in FIGHTS[part].items():
        row = {"controller": f"pilot_{entity}", "recording": recording, "entity": entity}
        cut_s = round(start_s + LEARNED_SHARE * (end_s - start_s))
        rows += _early_and_late(row | {"roles": f"opponent={opponent}"}, start_s, cut_s, end_s)
    return _case([CORPUS / f"air/acmi/{name}.zip.acmi" for name in (_TRAINER, _FOURS)], rows)


def meetings(part: Part) -> Case:
    """Five minutes either side of two ships passing at 60 to 500 m on opposite courses: 150 times in each port."""
    files, rows = [], []
    for name in ("houston", "new_york"):
        file, reports = _port(name)
        files.append(file)
        found = {f"{ours} {hers} {when.isoformat()}": (ours, hers, when) for ours, hers, when in _passings(reports)}
        for unit, use in sorted(one_controller(found, part, most=150).items()):
            ours, hers, when = found[unit]
            start, end = ((when + pd.Timedelta(minutes=minutes)).isoformat() for minutes in (-5, 5))
            row = {"controller": f"meeting_{name}", "recording": file.stem, "entity": ours, "roles": f"other={hers}"}
            rows.append(row | {"start": start, "end": end, "use": use})
    return _case(files, rows)


def _passings(reports: pd.DataFrame) -> list[tuple[str, str, pd.Timestamp]]:
    """Return each meeting once, with the two ships taken for ours in turn. Both are above 3 kn for ten minutes."""
    columns = ["LAT", "LON", "SOG"]
    moving = reports[reports.groupby("MMSI").SOG.transform("max") > 3].set_index("BaseDateTime")
    frames = []
    for mmsi, own in moving.groupby("MMSI"):
        own = own[columns].resample("20s").mean().interpolate(limit=9, limit_area="inside")
        own["east_m"], own["north_m"] = (
            own.LON * _M_PER_DEG * np.cos(np.radians(reports.LAT.mean())),
            own.LAT * _M_PER_DEG,
        )
        own["course"] = np.arctan2(own.east_m.diff(3), own.north_m.diff(3))
        frames.append(own[own.SOG.rolling(31, center=True).min() > 3].assign(mmsi=mmsi))
    near = []
    for when, ships in pd.concat(frames).groupby(level=0):
        places_m, course, ids = ships[["east_m", "north_m"]].to_numpy(), ships.course.to_numpy(), ships.mmsi.to_numpy()
        for one, other in KDTree(places_m).query_pairs(500.0):
            if np.cos(course[one] - course[other]) < np.cos(np.radians(150)):
                near.append((*sorted(ids[[one, other]]), when, np.linalg.norm(places_m[one] - places_m[other])))
    near = pd.DataFrame(near, columns=["one", "other", "time", "range_m"]).sort_values(["one", "other", "time"])
    meeting = (near.groupby(["one", "other"]).time.diff() < pd.Timedelta(minutes=10)).eq(False).cumsum()
    closest = near.loc[near.groupby(meeting).range_m.idxmin()].query("range_m >= 60")
    pairs = enumerate(zip(closest.one, closest.other, closest.time, strict=True))
    return [(one, other, when) if place % 2 else (other, one, when) for place, (one, other, when) in pairs]


CASES: dict[str, Callable[[Part], Case]] = {
    "ferries": ferries,
    "escorts": escorts,
    "circuits": circuits,
    "arrivals": arrivals,
    "carrier_approaches": carrier_approaches,
    "thermals": thermals,
    "racetrack": racetrack,
    "fights": fights,
    "meetings": meetings,
}
