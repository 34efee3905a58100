"""An instructor who steers by the console's own actions, with no browser."""

import json
import math

import numpy as np
import pandas as pd
from pyproj import Geod

from synthetic.escort import station_keeper
from wakeline.console import correcting, running, takes, teaching, views
from wakeline.console.dispatch import Visitor
from wakeline.console.session import Session
from wakeline.study.workspace import Workspace

EARTH = Geod(ellps="WGS84")


def at(north_m, east_m):
    lon, lat, _ = EARTH.fwd(11, 55, math.degrees(math.atan2(east_m, north_m)), math.hypot(north_m, east_m))
    return {"lat": lat, "lon": lon}


def vessel(id_, vehicle, north_m, east_m, speed_mps=6, heading_deg=0, **keys):
    start = at(north_m, east_m) | {"heading_deg": heading_deg, "speed_mps": speed_mps}
    return {"id": id_, "vehicle": vehicle, "start": start} | keys


def station(range_m=185, bearing_deg=90):
    return {"target": "leader", "range_m": range_m, "bearing_deg": bearing_deg}


def within(range_m):
    return {"distance": {"to": "leader", "within_m": range_m}}


ESCORT = [
    {"id": "close", "when": within(2000), "approach": station()},
    {"id": "keep", "after": "close", "when": within(250), "maintain_station": station()},
]
ATTACK = [
    {"id": "lurk", "wait": {}, "until": {"lasted_s": 10}},
    {"id": "shadow", "after": "lurk", "maintain_station": station(300, 180), "until": {"lasted_s": 300}},
    {"id": "dart", "after": "shadow", "approach": station(150, 90)},
    {"id": "strike", "after": "dart", "ram": {"target": "leader"}},
]


class Bridge:
    """A console in which `boat` has the controller `own.json`."""

    def __init__(self, folder, steps, boat=None, others=None, **keys):
        self.folder, self.file = folder, folder / "data/controllers/own.json"
        (folder / "own.json").write_text(json.dumps(station_keeper() | {"steps": steps} | keys))
        entities = [(boat or vessel("boat", "rhib", 0, 185)) | {"controller": "own.json"}]
        entities += [vessel("ship", "ferry", 0, 0)] if others is None else others
        (folder / "day.yaml").write_text(json.dumps({"duration_s": 3600, "entities": entities}))
        self.session = Session(Workspace(folder), folder / "day.yaml")
        self.visitor = Visitor(self.session)

    def run(self, seconds):
        for _ in range(seconds):
            running.step(self.session)

    def place_m(self, row=0):
        """Return north + i·east."""
        states = self.session.exercise.world.states
        bearing_deg, _, range_m = EARTH.inv(11, 55, states.lon[row], states.lat[row])
        return range_m * np.exp(1j * np.radians(bearing_deg))

    def helm(self, seconds, velocity_mps):
        """Steer for a velocity, or for what a function of nothing asks each second."""
        takes.take_over(self.session, "boat")
        for _ in range(seconds):
            wish, order = (
                velocity_mps() if callable(velocity_mps) else velocity_mps,
                self.session.exercise.helm.orders[0],
            )
            turn_deg = (np.angle(wish, deg=True) - order["course_deg"]) * (wish != 0)
            takes.steer(self.session, "boat", float(turn_deg), float(abs(wish) - order["speed_mps"]))
            self.run(1)

    def hold(self, seconds, place_m):
        def wish():
            to_go_m = self.place_m(1) + place_m - self.place_m()
            return 6 + to_go_m / max(15, abs(to_go_m) / 4)

        self.helm(seconds, wish)

    def learn(self):
        takes.hand_back(self.session, "boat")
        return teaching.learn(self.visitor, "own", "boat")["correction"]

    def keep(self):
        self.learn()
        correcting.keep_correction(self.visitor, "boat")
        return json.loads(self.file.read_text())["steps"]

    def refusal(self):
        shown = self.learn()
        assert not shown["changes"]
        return shown["said"][0]

    def listed(self):
        self.session.save()
        return pd.read_csv(self.folder / "data/demonstrations.csv")

    def active(self):
        return views.frame(self.visitor, "boat")["panel"]["active"]
