"""Who follows whom: fit the rule's weights on the tuning part, and count how often the rule is right on the rest.

Where a tug or a pilot boat keeps company with a cargo ship or a tanker, she is taken to be the follower. The rule sees
neither types nor lengths there. Some such pairs only share a channel, so no rule would be right on them all.
In the fit, these pairs count as much as the known escorts of New York, and as the simulated ones.
"""

import zlib

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.utils.class_weight import compute_sample_weight

from synthetic.routines.exercises import close_company
from synthetic.routines.marking import demonstration
from synthetic.routines.random_routines import performance, random_routine
from targets.tally import CORPUS, Tally
from wakeline.formats.shelves import recordings_in
from wakeline.geometry.kinds import AIR
from wakeline.motion.leading import Signs, following
from wakeline.recognition.company import companies
from wakeline.recognition.following import signs_in
from wakeline.recognition.timeline import FINE_TICK_S

TUGS, SHIPS = (31, 32, 50, 52), range(70, 90)  # AIS ship types
FITTED = ["astern", "lag", "effort", "throttle"]
ESCORTS = {
    "sea/tables/noaa_new_york_2020-06-30_hour.csv": [
        ({"367639130", "367639110", "369990373"}, {"367796040", "367614410"})
    ],
    "sea/tables/new_york_2020-12_week.csv.gz": [({"367707680"}, {"367000150", "366952790"})],
}
WINGMEN = {
    "air/acmi/vtolvr_battle.acmi": [({str(lead + n) for n in (1, 2, 3)}, {str(lead)}) for lead in (33, 37, 41, 45)],
    "air/acmi/dcs_4v4_f18_su27.zip.acmi": [({"601", "701", "801"}, {"501"}), ({"201", "301", "401"}, {"101"})],
}


def spells(recording, parties):
    """Yield the signs of each spell in company, the follower first. `parties` pairs followers with their leaders."""
    length_m = recording.fact("length_m").to_numpy()
    for company in companies(recording, tick_s=FINE_TICK_S):
        for spell in company.spells().query("friendly and alike").itertuples():
            for pair in ((spell.first, spell.second), (spell.second, spell.first)):
                follower, leader = (recording.ids[entity] for entity in pair)
                if any(follower in followers and leader in leaders for followers, leaders in parties):
                    span_s = company.tracks.time_s([spell.first_tick, spell.last_tick])
                    signs = signs_in(company.tracks, pair, *span_s, length_m)
                    yield {**signs._asdict(), "follower": follower, "airborne": company.kind == AIR}


def only_recording(path):
    return next(iter(recordings_in(path).values()))


def real_pairs():
    for path in sorted((CORPUS / "sea/ports").glob("*.parquet")):
        types = pd.read_parquet(path).astype({"MMSI": str}).groupby("MMSI")["VesselType"].first()
        tugs, ships = (set(types.index[types.isin(codes)]) for codes in (TUGS, SHIPS))
        for spell in spells(only_recording(path), [(tugs, ships)]):
            tuning = "houston" in path.name and zlib.crc32(spell["follower"].encode()) % 2 == 0
            yield spell | {"case": "real tugs with ships", "tuning": tuning}
    for case, files in (("real escorts", ESCORTS), ("recorded wingmen", WINGMEN)):
        for file, parties in files.items():
            for spell in spells(only_recording(CORPUS / file), parties):
                yield spell | {"case": case, "tuning": files is ESCORTS}


def simulated_pairs():
    for seed in range(2000, 2040):
        routine = random_routine(seed)
        leaders = {order.target for order in routine.orders if order.do == "maintain_station"}
        for tracks, led_by in (
            (close_company(seed)[1].tracks, {"ship"}),
            (performance(routine, 10 * seed).tracks, leaders),
        ):
            for every_s in (5, 70):
                for spell in spells(demonstration(tracks, every_s=every_s, seed=seed).recording, [({"boat"}, led_by)]):
                    yield spell | {"case": "simulated escorts", "tuning": seed % 2 == 0}


if __name__ == "__main__":
    tally, pairs = Tally(), pd.DataFrame([*real_pairs(), *simulated_pairs()])
    tuning = pairs[pairs["tuning"]]
    signs, weights = tuning[FITTED].to_numpy(), compute_sample_weight("balanced", tuning["case"])
    fit = LogisticRegression(fit_intercept=False).fit(
        [*signs, *-signs], np.repeat([1, 0], len(signs)), np.tile(weights, 2)
    )
    for name, weight in zip(FITTED, fit.coef_[0], strict=True):
        tally.note(f"the weight of `{name}`, fitted on the tuning part", weight)
    for case, rows in pairs[~pairs["tuning"]].groupby("case"):
        odds = [following(Signs(*(row[name] for name in Signs._fields)), row["airborne"]) for _, row in rows.iterrows()]
        tally.note(f"{case}: the follower is told in so many of {len(rows)} spells", int(np.greater(odds, 0).sum()))
    tally.finish()
