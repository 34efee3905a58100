"""A stretch of one entity's track that a controller is learned from or judged against."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from wakeline.compiled import Floats
from wakeline.motion.samples import Estimate
from wakeline.traces.recording import Recording
from wakeline.traces.schema import iso


@dataclass(frozen=True, eq=False)
class Demonstration:
    recording: Recording
    entity: int  # its place in `recording.ids`
    start_s: float  # epoch seconds, within the entity's first and last report
    end_s: float
    roles: dict[str, str] = field(default_factory=dict)  # the ids that the user gave to roles
    controller: str = ""
    use: Literal["train", "test"] = "train"
    use_given: bool = False  # if the user gave no use for any row of a controller, a study holds a part out

    @classmethod
    def whole(cls, recording: Recording, entity_id: str) -> "Demonstration":
        entity = recording.index(entity_id)
        return cls(recording, entity, float(recording.first_s[entity]), float(recording.last_s[entity]))

    @property
    def entity_id(self) -> str:
        return self.recording.ids[self.entity]

    @property
    def kind(self) -> int:
        return int(self.recording.kind[self.entity])

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s

    def between(self, start_s: float, end_s: float) -> "Demonstration":
        return replace(self, start_s=max(start_s, self.start_s), end_s=min(end_s, self.end_s))

    def heard_between(self, start_s: float, end_s: float) -> "Demonstration | None":
        """Return that part without any silence at its ends, or None if nothing is left."""
        owner, from_s, to_s = self.recording.stretches
        from_s = np.maximum(from_s[owner == self.entity], max(start_s, self.start_s))
        to_s = np.minimum(to_s[owner == self.entity], min(end_s, self.end_s))
        heard = to_s > from_s
        return self.between(float(from_s[heard][0]), float(to_s[heard][-1])) if heard.any() else None

    def report_times_s(self) -> Floats:
        time_s = self.recording.time_s[self.recording.rows(self.entity)]
        return time_s[(time_s >= self.start_s - 1e-6) & (time_s <= self.end_s + 1e-6)]

    def clock_s(self, step_s: float) -> Floats:
        """Return evenly spaced times from the start, without those in a long silence of the entity."""
        owner, from_s, to_s = self.recording.stretches
        own = owner == self.entity
        firsts = np.ceil((np.maximum(from_s[own], self.start_s) - self.start_s - 1e-6) / step_s)
        lasts = np.floor((np.minimum(to_s[own], self.end_s) - self.start_s + 1e-6) / step_s)
        ticks = np.concatenate([np.arange(first, last + 1) for first, last in zip(firsts, lasts, strict=True)])
        return np.asarray(self.start_s + ticks * step_s)

    def sample(self, times_s: Floats, baseline_s: float = 0.0) -> Estimate:
        return self.recording.sample(self.entity, times_s, baseline_s)

    def __str__(self) -> str:
        return f"{self.entity_id} in {self.recording.name}, {iso(self.start_s)} to {iso(self.end_s)}"
