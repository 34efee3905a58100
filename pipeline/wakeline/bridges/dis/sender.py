"""Our entities, published to one address."""

import socket
from collections import Counter

import numpy as np

from wakeline.bridges.dis import pdu
from wakeline.bridges.dis.exercise import DisExercise, forces_of
from wakeline.bridges.dis.kinematics import FPW, RVW, DisPose, euler_angles, pose_of, reckoned
from wakeline.bridges.sockets import Address, endpoint, spelled
from wakeline.compiled import Floats, Ints
from wakeline.errors import WakelineError
from wakeline.geometry.kinds import AIR
from wakeline.runtime.records import Table
from wakeline.simulation.scenario.staging import Stage
from wakeline.simulation.world import World

# The standard's defaults.
HEARTBEAT_S = 5.0
POSITION_THRESHOLD_M = 1.0
ORIENTATION_THRESHOLD_DEG = 3.0
MAX_ENTITIES = 65_533


class Publisher:
    """Decides which entities are due a PDU: those whose last one no longer predicts them, or is getting old."""

    def __init__(self, stage: Stage, count: int, exercise: DisExercise) -> None:
        """The first `count` rows of the states are ours."""
        states, ids = stage.world.states, stage.world.states.ids[:count]
        if count > MAX_ENTITIES:
            raise WakelineError(
                f"--dis: DIS numbers at most {MAX_ENTITIES:,} entities, not {count:,}. Split the scenario."
            )
        if unknown := exercise.types.keys() - set(ids):
            raise WakelineError(f"--dis-type: the scenario has no entity {min(unknown)!r}. Check the id.")
        self._sent = sent = pdu.blank_pdus(count)
        forces = forces_of(stage.sides)
        sent["exercise"], sent["id"][:, :2], sent["id"][:, 2] = exercise.number, exercise.address, np.arange(count) + 1
        sent["force"] = [forces.get(side or "", 0) for side in stage.sides[:count]]
        sent["entity_type"] = [exercise.entity_type(id_, int(states.kind[row])) for row, id_ in enumerate(ids)]
        sent["alternative_type"], sent["marking"] = sent["entity_type"], [id_.encode("ascii", "replace") for id_ in ids]
        sent["algorithm"] = np.where(states.kind[:count] == AIR, RVW, FPW)
        self._sent_s = np.full(count, np.nan)  # NaN while it is not in the exercise
        self._before: tuple[Ints, DisPose] | None = None

    def due(self, world: World) -> Table:
        states, present = world.states, world.states.present[: len(self._sent)]
        gone = self.withdrawn(np.flatnonzero(~present), world.time_s)
        rows, before, self._before = np.flatnonzero(present), self._before, None
        if not len(rows):
            return gone
        pose = pose_of(states.motion[:, rows], states.attitude[:, rows])
        self._before = rows, pose
        sent, age_s = self._sent[rows], world.time_s - self._sent_s[rows]
        expected, hull = reckoned(sent, np.nan_to_num(age_s)), states.hull[rows]
        damage = np.sum([hull < 100, hull <= 50, hull <= 0], axis=0)  # slight, moderate, destroyed
        appearance = damage << pdu.DAMAGE_SHIFT | pdu.POWERED * (hull > 0)
        due = ~(age_s + world.step_s <= HEARTBEAT_S + 1e-6) | (appearance != sent["appearance"])
        due |= np.linalg.norm(expected.location_m - pose.location_m, axis=1) > POSITION_THRESHOLD_M
        due |= np.degrees((expected.orientation.inv() * pose.orientation).magnitude()) > ORIENTATION_THRESHOLD_DEG
        sent["timestamp"], sent["appearance"] = pdu.timestamp(world.time_s), appearance
        sent["location"], sent["velocity"] = pose.location_m, pose.velocity_mps
        sent["orientation"] = euler_angles(pose.orientation)
        rates = _changes(before, rows, pose) * (sent["algorithm"] == RVW)[:, None] / world.step_s
        sent["acceleration"], sent["angular_velocity"] = rates
        self._sent[rows[due]], self._sent_s[rows[due]] = sent[due], world.time_s
        return np.concatenate([gone, sent[due]], dtype=pdu.ENTITY_STATE)

    def withdrawn(self, rows: Ints, time_s: float) -> Table:
        """Return the last PDU of each of these that is in the exercise, which tells the others to remove it."""
        rows = rows[np.isfinite(self._sent_s[rows])]
        last: Table = self._sent[rows]
        if len(rows):
            pose = reckoned(last, time_s - self._sent_s[rows])
            last["location"], last["velocity"] = pose.location_m, pose.velocity_mps
            last["orientation"], last["timestamp"] = euler_angles(pose.orientation), pdu.timestamp(time_s)
            last["appearance"] |= pdu.DEACTIVATED
            self._sent_s[rows] = np.nan
        return last


def _changes(before: tuple[Ints, DisPose] | None, rows: Ints, pose: DisPose) -> Floats:
    """Return the change of velocity and the turn over the last step; none for an entity that has just appeared."""
    changes = np.zeros((2, len(rows), 3))
    if before:
        _, then, now = np.intersect1d(before[0], rows, assume_unique=True, return_indices=True)
        if len(now):
            changes[0, now] = pose.velocity_mps[now] - before[1].velocity_mps[then]
            changes[1, now] = (before[1].orientation[then].inv() * pose.orientation[now]).as_rotvec()
    return changes


class Sender:
    """A hook that sends each due PDU in a datagram of its own."""

    def __init__(self, stage: Stage, count: int, exercise: DisExercise, address: Address) -> None:
        self._publisher, self._world, self._rows = Publisher(stage, count, exercise), stage.world, np.arange(count)
        with endpoint(address, "--dis") as (family, self._to):
            if not self._to[1]:
                raise WakelineError("--dis: nothing can be sent to port 0. Give the port on which the others listen.")
            self._socket = socket.socket(family, socket.SOCK_DGRAM)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, True)  # only so can the address be one
        self.address, self._sent, self._failed = spelled(self._to), 0, Counter[str]()

    @property
    def port(self) -> int:
        """The one that it sends from."""
        return int(self._socket.getsockname()[1])

    def __call__(self, world: World) -> None:
        self._send(self._publisher.due(world))

    def close(self) -> None:
        with self._socket:
            self._send(self._publisher.withdrawn(self._rows, self._world.time_s))

    def tally(self) -> dict[str, int]:
        return {"PDUs sent": self._sent, **self._failed}

    def _send(self, pdus: Table) -> None:
        data, size = pdus.tobytes(), pdu.ENTITY_STATE.itemsize
        for start in range(0, len(data), size):
            try:
                self._socket.sendto(data[start : start + size], self._to)
                self._sent += 1
            except OSError as error:
                if not self._sent:
                    raise WakelineError(
                        f"--dis: cannot send to {self.address} ({error.strerror}). Check it."
                    ) from error
                self._failed[f"PDUs not sent ({error.strerror})"] += 1  # a cable pulled out must not lose the run
