"""Ships as the NMEA AIS sentences that a chart plotter reads from a TCP port."""

import re
import selectors
import unicodedata
from itertools import count
from typing import Any

import numpy as np
from pyais import encode_dict

from wakeline.bridges.sockets import Address, Broadcaster
from wakeline.geometry.angles import wrap_180
from wakeline.geometry.kinds import SEA
from wakeline.geometry.units import KNOT_MPS
from wakeline.simulation.scenario.staging import Stage
from wakeline.simulation.world import World

_STATIC_EVERY_S = 360.0
_TURNING_DEG = 5.0  # since the last report
_FIRST_MADE_UP_MMSI = 200_000_001  # a ship's form, under a country code that no country has
_NO_HEADING, _MOST_KNOTS = 511, 102.2
_NO_MANEUVER = 0  # not available; pyais would send 3, which ITU-R M.1371 reserves
_UNDER_WAY, _NOT_UNDER_COMMAND = 0, 2


class Transponders:
    """A class A transponder on every ship, reporting at the intervals of ITU-R M.1371."""

    def __init__(self, stage: Stage) -> None:
        self._stage, size = stage, len(stage.world.states)
        self._reported_s, self._described_s = np.full((2, size), -np.inf)
        self._course_deg = np.zeros(size)
        self._mmsis: dict[int, int] = {}
        for row, id_ in enumerate(stage.world.states.ids):
            if re.fullmatch("[0-9]{9}", id_):
                self._mmsis[row] = int(id_)
        taken = set(self._mmsis.values())
        self._spare_mmsis = (mmsi for mmsi in count(_FIRST_MADE_UP_MMSI) if mmsi not in taken)
        self._long_messages = count()

    def sentences(self, world: World, everything: bool = False) -> list[str]:
        """Return the sentences that are due, or with `everything` all that a new listener needs."""
        states, next_s = world.states, world.time_s + 1.0 - 1e-6
        ships, knots = states.present & (states.kind == SEA), states.speed_mps / KNOT_MPS
        turning = np.abs(wrap_180(states.course_deg - self._course_deg)) > _TURNING_DEG
        every_s = np.select([knots > 23, (knots > 14) & turning, knots > 14, turning], [2, 2, 6, 10 / 3], 10)
        moved = np.flatnonzero(ships & (everything | (next_s > self._reported_s + every_s)))
        described = np.flatnonzero(ships & (everything | (next_s > self._described_s + _STATIC_EVERY_S)))
        self._reported_s[moved], self._described_s[described] = world.time_s, world.time_s
        self._course_deg[moved] = states.course_deg[moved]
        sentences = [line for row in moved.tolist() for line in self._encoded(row, self._position(world, row))]
        return sentences + [line for row in described.tolist() for line in self._encoded(row, self._static(row))]

    def _encoded(self, row: int, fields: dict[str, Any]) -> list[str]:
        if row not in self._mmsis:
            self._mmsis[row] = next(self._spare_mmsis)
        sequence = next(self._long_messages) % 10 if fields["type"] == 5 else None
        return list(encode_dict({"mmsi": self._mmsis[row], **fields}, sentence_type="VDM", seq_id=sequence))

    def _position(self, world: World, row: int) -> dict[str, Any]:
        states, heading_deg = world.states, world.states.heading_deg[row]
        return {
            "type": 1,
            "status": int(np.nan_to_num(states.nav_status[row], nan=_UNDER_WAY))
            if states.hull[row] > 0
            else _NOT_UNDER_COMMAND,
            "lat": states.lat[row],
            "lon": states.lon[row],
            "accuracy": True,
            # pyais cuts tenths off where it should round, so each is put in the middle of its tenth.
            "speed": round(min(states.speed_mps[row] / KNOT_MPS, _MOST_KNOTS), 1) + 0.04,
            "course": round(states.course_deg[row], 1) % 360 + 0.04,
            "heading": _NO_HEADING if np.isnan(heading_deg) else round(heading_deg) % 360,
            "maneuver": _NO_MANEUVER,
            "second": int((self._stage.start_s + world.time_s) % 60),
        }

    def _static(self, row: int) -> dict[str, Any]:
        states = self._stage.world.states
        length_m, width_m = (round(np.nan_to_num(size_m[row])) for size_m in (states.length_m, states.width_m))
        to_bow_m, to_port_m = (
            size_m // 2 if np.isnan(part_m[row]) else min(round(part_m[row]), size_m)
            for part_m, size_m in ((states.to_bow_m, length_m), (states.to_port_m, width_m))
        )
        return {
            "type": 5,
            "ship_type": int(np.nan_to_num(states.ship_type[row])),
            "shipname": _six_bit(self._stage.names[row] or states.ids[row]),
            "to_bow": min(to_bow_m, 511),
            "to_stern": min(length_m - to_bow_m, 511),
            "to_port": min(to_port_m, 63),
            "to_starboard": min(width_m - to_port_m, 63),
            "hour": 24,  # with minute 60: no time of arrival
            "minute": 60,
            "dte": True,  # no terminal that could show a message
        }


def _six_bit(name: str) -> str:
    """Return the name in AIS's alphabet, in which @ ends the text."""
    letters = "".join(char for char in unicodedata.normalize("NFKD", name.upper()) if not unicodedata.combining(char))
    return re.sub("[^ -?A-_]", "?", letters)[:20]


class AisFeed:
    """A hook that sends the sentences as they fall due."""

    def __init__(self, stage: Stage, address: Address, selector: selectors.BaseSelector) -> None:
        self._transponders, self._server = Transponders(stage), Broadcaster(selector, address, "--ais")
        self.address, self.close = self._server.address, self._server.close
        self._sent = 0

    def __call__(self, world: World) -> None:
        # A report carries only whole seconds.
        if self._server.heard and (world.time_s + 1e-6) % 1.0 < world.step_s:
            sentences = self._transponders.sentences(world, everything=self._server.has_newcomers)
            self._server.send("".join(f"{sentence}\r\n" for sentence in sentences).encode())
            self._sent += len(sentences)

    def tally(self) -> dict[str, int]:
        return {"sentences sent": self._sent}
