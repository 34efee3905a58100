"""Entities that other simulators drive, as rows of our world."""

import ipaddress
import selectors
import socket
import struct
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, suppress

import numpy as np

from wakeline.bridges.dis import pdu
from wakeline.bridges.dis.exercise import DisExercise, forces_of, kind_of, numbers_in, side_of
from wakeline.bridges.dis.kinematics import reckoned, states_of
from wakeline.bridges.dis.sender import HEARTBEAT_S, Sender
from wakeline.bridges.sockets import Address, endpoint, spelled
from wakeline.errors import WakelineError
from wakeline.geometry.kinds import GROUND, OTHER, SEA
from wakeline.geometry.sides import SideNumbers
from wakeline.runtime.command import Event
from wakeline.runtime.records import Record, Table
from wakeline.simulation.scenario.staging import Stage
from wakeline.simulation.world import World

# Munitions have rows of their own, so that a barrage cannot crowd out the platforms.
MAX_PLATFORMS, MAX_OTHERS = 4000, 2000
SPARE_ROWS = MAX_PLATFORMS + MAX_OTHERS
# The defaults of IEEE 1278.1-2012: heartbeats, each within a tenth, and how many of them make a time-out.
_SURFACE_HEARTBEAT_S, _STATIONARY_HEARTBEAT_S, _TOLERANCE = 55.0, 60.0, 1.1
_TIMEOUT_HEARTBEATS = 2.4
_OVERTAKEN_S = 2.0  # a timestamp further back than this is a sender that has started again
_DATAGRAMS_AT_A_TIME = 1000
_BUFFER_BYTES = 4_000_000
_HULLS = np.array([100.0, 75.0, 25.0, 0.0])  # by the appearance's damage


class Visitors:
    """A hook that gives each entity heard a row, and moves it by dead reckoning."""

    def __init__(self, stage: Stage, first_row: int) -> None:
        """From `first_row` come the scenario's outside entities, and then `SPARE_ROWS`."""
        self._stage, states = stage, stage.world.states
        first_spare = len(states) - SPARE_ROWS
        self._named_rows = range(first_row, first_spare)
        self._named = {_key(states.ids[row]): row for row in self._named_rows}
        self._free = {
            False: list(range(first_spare, first_spare + MAX_PLATFORMS))[::-1],
            True: list(range(first_spare + MAX_PLATFORMS, len(states)))[::-1],
        }
        states.kind[self._free[True]] = OTHER  # runners note at their first step which rows are missiles
        self._forces = forces_of(stage.sides)
        self._sides = SideNumbers()
        self._sides.of(stage.sides)  # in the order in which the stage numbered them
        self._rows: dict[tuple[int, ...], int] = {}
        self._last, self._heard_s = pdu.blank_pdus(len(states)), np.full(len(states), np.nan)
        self._heartbeat_s = np.full(len(states), HEARTBEAT_S)  # the longest that each has shown
        self._namesakes: set[tuple[int, ...]] = set()  # entities that only share a marking with a named one
        self.ignored = Counter[str]()

    def __len__(self) -> int:
        return len(set(self._rows.values()))

    def unheard(self) -> list[str]:
        """Return the scenario's outside entities that have not turned up."""
        return [self._stage.world.states.ids[row] for row in self._named_rows if np.isnan(self._heard_s[row])]

    def hear(self, pdus: Table, time_s: float) -> None:
        for report in pdus:
            key = tuple(report["id"].tolist())
            row = self._rows[key] if key in self._rows else self._admit(key, report)
            if row is None:
                self.ignored["over the limit of entities"] += 1
            elif self._heard_s[row] >= time_s - _OVERTAKEN_S and self._is_overtaken(row, report):
                self.ignored["out of order"] += 1
            else:
                self._keep(row, key, report, time_s)

    def __call__(self, world: World) -> None:
        states, rows = world.states, np.flatnonzero(np.isfinite(self._heard_s))
        last, age_s = self._last[rows], world.time_s - self._heard_s[rows]
        usual_s = np.select(
            [~last["velocity"].any(axis=1), np.isin(states.kind[rows], (SEA, GROUND))],
            [_STATIONARY_HEARTBEAT_S, _SURFACE_HEARTBEAT_S],
        )
        timeout_s = _TIMEOUT_HEARTBEATS * np.maximum(usual_s, self._heartbeat_s[rows])
        withdrawn = last["appearance"] & pdu.DEACTIVATED > 0
        here = ~withdrawn & (age_s <= timeout_s)
        for place in np.flatnonzero(here != states.present[rows]):
            event = "joined" if here[place] else "left" if withdrawn[place] else "timed_out"
            world.events.append(Event(world.time_s, int(rows[place]), event, detail=_id(last[place]["id"].tolist())))
        states.present[rows], states.motion[:, rows[~here]] = here, np.nan
        if here.any():
            rows, last = rows[here], last[here]
            states.motion[:, rows], states.attitude[:, rows] = states_of(reckoned(last, age_s[here]))
            states.hull[rows] = _HULLS[last["appearance"] >> pdu.DAMAGE_SHIFT & 3]

    def _keep(self, row: int, key: tuple[int, ...], report: Record, time_s: float) -> None:
        holder, silent_s = tuple(self._last[row]["id"].tolist()), time_s - self._heard_s[row]
        if holder == key:
            # A longer silence was an outage, and one at rest says nothing of its heartbeat when it moves.
            if silent_s <= _TOLERANCE * _STATIONARY_HEARTBEAT_S and self._last[row]["velocity"].any():
                self._heartbeat_s[row] = max(self._heartbeat_s[row], silent_s)
        elif self._rows.get(holder) == row and list(self._rows).index(key) < list(self._rows).index(holder):
            del self._rows[holder]  # the first to hold the row was only slow
            self._namesakes.add(holder)
        if np.isnan(silent_s) or holder != key or report["force"] != self._last[row]["force"]:
            self._describe(row, report)
        self._last[row], self._heard_s[row] = report, time_s

    def _is_overtaken(self, row: int, report: Record) -> bool:
        return -_OVERTAKEN_S < pdu.seconds_between(int(self._last[row]["timestamp"]), int(report["timestamp"])) < 0

    def _admit(self, key: tuple[int, ...], report: Record) -> int | None:
        states = self._stage.world.states
        row = self._named.get(_id(key)) or self._named.get(_key(_marking(report)))
        # A simulator that has started again may give a named entity new numbers, once the old ones have gone quiet.
        if row and (key in self._namesakes or self._is_talking(row)):
            row = None
        if not row:
            free = self._free[kind_of(*report["entity_type"][:2].tolist()) == OTHER]
            if not free:
                return None
            row = free.pop()
            states.ids[row] = _id(key) + "'" * (_id(key) in states.ids[: self._named_rows.stop])
        self._rows[key] = row
        return row

    def _is_talking(self, row: int) -> bool:
        silent_s = self._stage.world.time_s - self._heard_s[row]
        withdrawn = self._last[row]["appearance"] & pdu.DEACTIVATED
        return bool(silent_s <= _TIMEOUT_HEARTBEATS * self._heartbeat_s[row] and not withdrawn)

    def _describe(self, row: int, report: Record) -> None:
        stage, states = self._stage, self._stage.world.states
        side = side_of(int(report["force"]), self._forces)
        states.kind[row] = kind_of(*report["entity_type"][:2].tolist())
        states.side[row] = self._sides[side]
        stage.names[row], stage.sides[row] = _marking(report) or None, side


def _marking(report: Record) -> str:
    text = report["marking"].partition(b"\0")[0].decode("ascii", "replace") if report["character_set"] < 2 else ""
    return "".join(filter(str.isprintable, text)).strip()


def _id(numbers: tuple[int, ...] | list[int]) -> str:
    return ":".join(map(str, numbers))


def _key(name: str) -> str:
    """Return what an outside entity is known by: its three numbers, or else as much as a marking holds."""
    return _id(numbers) if len(numbers := numbers_in(name)) == 3 else name[:11].strip().casefold()


class Listener:
    """Receives PDUs whenever they come, and as a hook moves their entities. It never sends."""

    def __init__(
        self,
        visitors: Visitors,
        exercise: DisExercise,
        address: Address,
        selector: selectors.BaseSelector,
        now_s: Callable[[], float],
        sender: Sender | None,
    ) -> None:
        self._visitors, self._exercise, self._now_s, self._sender = visitors, exercise, now_s, sender
        with endpoint(address, "--dis-listen") as (family, resolved), ExitStack() as on_failure:
            if ipaddress.ip_address(resolved[0]).is_multicast:
                raise WakelineError(
                    "--dis-listen: multicast is not supported. Have the others broadcast, or send to us."
                )
            self._socket = on_failure.enter_context(socket.socket(family, socket.SOCK_DGRAM))
            if resolved[1]:  # the simulators on one machine all listen on the exercise's port
                for option in filter(None, (socket.SO_REUSEADDR, getattr(socket, "SO_REUSEPORT", None))):
                    self._socket.setsockopt(socket.SOL_SOCKET, option, True)
            self._socket.bind(resolved)
            on_failure.pop_all()
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BUFFER_BYTES)
        self._socket.setblocking(False)
        self.address, self._received = spelled(self._socket.getsockname()), 0
        selector.register(self._socket, selectors.EVENT_READ, self._receive)

    def __call__(self, world: World) -> None:
        self._visitors(world)

    def close(self) -> None:
        self._socket.close()

    def tally(self) -> dict[str, int]:
        ignored = {f"ignored, {reason}": count for reason, count in self._visitors.ignored.items() if count}
        unheard = {f"PDUs from {entity}": 0 for entity in self._visitors.unheard()}
        return {"datagrams received": self._received, "entities heard": len(self._visitors), **ignored, **unheard}

    def _receive(self) -> None:
        found, ignored = [], self._visitors.ignored
        own_port, own_ids = self._sender.port if self._sender else None, struct.pack(">2H", *self._exercise.address)
        with suppress(BlockingIOError):
            for _ in range(_DATAGRAMS_AT_A_TIME):
                datagram, source = self._socket.recvfrom(65_535)
                if source[1] != own_port or datagram[12:16] != own_ids:  # a broadcast comes back to its sender
                    self._received += 1
                    found += pdu.entity_states(datagram, ignored)
        pdus = np.frombuffer(b"".join(found), pdu.ENTITY_STATE)
        sound, ours = pdu.are_sound(pdus), pdus["exercise"] == self._exercise.number
        ignored.update({pdu.MALFORMED: int((~sound).sum()), "another exercise": int((sound & ~ours).sum())})
        self._visitors.hear(pdus[sound & ours], self._now_s())
