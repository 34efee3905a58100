"""The keys of a scenario."""

from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    field_validator,
    model_validator,
)

from wakeline.compiled import Numbers
from wakeline.geometry.earth import distance_m
from wakeline.runtime.documents import Document
from wakeline.runtime.parts import Direction, Height, Latitude, Longitude, PlacedError, Speed, as_list
from wakeline.runtime.steps import MAX_STEPS, Step, check_links
from wakeline.simulation.vehicles.ship import Ship

MAX_DURATION_S = 31 * 86_400
MAX_ROWS = 50_000_000
MAX_ENTITIES = 200_000  # that a scenario's traffic may bring
HOURS = 24

Rate = Annotated[float, Field(ge=0, le=1e6)]
ByHour = Rate | Annotated[list[Rate], Field(min_length=HOURS, max_length=HOURS)]  # from midnight UTC


class Placement(Document):
    lat: Latitude
    lon: Longitude
    alt_m: Height | None = None
    heading_deg: Direction = 0.0
    speed_mps: Speed | None = None
    """By default a ship lies stopped and an aircraft cruises."""


class Entry(Placement):
    share: PositiveFloat = 1.0


class Area(Document):
    lat: Latitude
    lon: Longitude
    radius_m: PositiveFloat

    def holds(self, lat: Numbers, lon: Numbers) -> Numbers:
        return distance_m(self.lat, self.lon, lat, lon) < self.radius_m


class Driven(Document):
    """A vehicle and what drives it."""

    vehicle: str | None = None
    """Built in, or one of the scenario's `vehicles`. By default, one with the controller's limits."""
    side: str | None = None
    hull: float = Field(default=100.0, ge=0, le=100)
    behaviors: Annotated[list[Step], BeforeValidator(as_list)] = Field(default_factory=list, max_length=MAX_STEPS)
    """The steps of a controller, which refer to entities by id or by a name in `roles`."""
    controller: str | None = None
    roles: dict[str, str] = Field(default_factory=dict)
    controls: str | None = None
    maneuvers: Annotated[list[Any], BeforeValidator(as_list)] | None = None

    @model_validator(mode="after")
    def _has_one_driver(self) -> Self:
        check_links(self.behaviors, "behaviors")
        if self.vehicle is None and self.controller is None:
            raise PlacedError(("vehicle",), "this key is required without a controller. Add it.")
        for key in ("controls", "maneuvers"):
            if getattr(self, key) is not None and self.controller:
                raise PlacedError((key,), f"{key} cannot be combined with a controller. Remove one.")
        return self


class Entity(Driven):
    id: str = Field(min_length=1)
    start: Placement
    name: str | None = None
    enters_s: NonNegativeFloat = 0.0
    leaves_s: PositiveFloat | None = None

    @model_validator(mode="after")
    def _enters_first(self) -> Self:
        if self.leaves_s is not None and self.leaves_s <= self.enters_s:
            raise PlacedError(("leaves_s",), "it would leave before it enters. Give a later time than enters_s.")
        return self


class TrafficFlow(Driven):
    """Traffic of one sort: many that arrive at random, or one that is present during certain hours."""

    class_: str = Field(alias="class", min_length=1)
    per_hour: ByHour | None = None
    present: ByHour | None = None
    """The chance that she is there."""
    density: NonNegativeFloat = 1.0
    runway: str | None = None
    """It runs only while this runway is in use."""
    entries: Annotated[list[Entry], BeforeValidator(as_list)] = Field(min_length=1)
    midway: Annotated[list[Entry], BeforeValidator(as_list)] = Field(default_factory=list)
    """Where those may be who are already under way as the run opens."""
    visit_s: float = Field(default=0.0, ge=0, le=MAX_DURATION_S)
    """How long a visit usually lasts, which says how many are under way as the run opens."""
    lies_s: PositiveFloat = 600.0
    longest_s: PositiveFloat | None = None

    @model_validator(mode="after")
    def _has_one_rate(self) -> Self:
        if (self.per_hour is None) == (self.present is None):
            raise PlacedError(("per_hour",), "a flow has either per_hour or present. Give one of them.")
        if not (self.controller or self.behaviors or self.maneuvers):
            raise PlacedError(
                ("behaviors",), "with nothing to do it would leave at once. Give behaviors or a controller."
            )
        return self


class ScenarioTraffic(Document):
    density: NonNegativeFloat = 1.0
    without: Annotated[list[str], BeforeValidator(as_list)] = Field(default_factory=list)
    keep_out: Annotated[list[Area], BeforeValidator(as_list)] = Field(default_factory=list)
    runway: str | None = None
    flows: list[TrafficFlow] = Field(default_factory=list)

    @model_validator(mode="after")
    def _names_what_it_has(self) -> Self:
        for key, names, known in (
            ("without", self.without, {flow.class_ for flow in self.flows}),
            ("runway", [self.runway] if self.runway else [], {flow.runway for flow in self.flows if flow.runway}),
        ):
            if unknown := set(names) - known:
                raise PlacedError((key,), f"no flow has {min(unknown)!r}. Use one of: {', '.join(sorted(known))}.")
        return self


class Background(Document):
    """Recorded traffic, which moves as it did and reacts to nothing."""

    file: str
    recording: str | None = None
    """Which one, where the file holds several."""
    start: str | None = None
    """A UTC time, or seconds into the recording."""
    without: Annotated[list[str], BeforeValidator(as_list)] = Field(default_factory=list)
    """Ids to leave out. Those of the scenario's own entities always are."""


class Outside(Document):
    """An entity that another simulator drives."""

    id: str = Field(min_length=1)
    length_m: PositiveFloat | None = None
    width_m: PositiveFloat | None = None

    @model_validator(mode="before")
    @classmethod
    def _by_id_alone(cls, outside: Any) -> Any:
        return {"id": outside} if isinstance(outside, str) else outside


class Current(Document):
    speed_mps: float = Field(ge=0, le=10)
    toward_deg: Direction
    """Its set."""


class Wind(Document):
    speed_mps: float = Field(ge=0, le=150)
    from_deg: Direction


class Scenario(Document):
    duration_s: float = Field(gt=0, le=MAX_DURATION_S)
    seed: NonNegativeInt = 0
    record_every_s: float = Field(default=1.0, ge=0.01)
    start_time: str | None = None
    """In UTC. By default the background's, or else the start of the year 2000."""
    land: str | None = None
    ground_m: Height = 0.0
    current: Current = Current(speed_mps=0, toward_deg=0)
    wind: Wind = Wind(speed_mps=0, from_deg=0)
    background: Background | None = None
    flags: dict[str, NonNegativeFloat] = Field(default_factory=dict)
    """Seconds into the run at which the instructor raises each."""
    vehicles: dict[str, Ship] = Field(default_factory=dict)
    entities: list[Entity] = Field(default_factory=list)
    traffic: ScenarioTraffic = ScenarioTraffic()
    outside: Annotated[list[Outside], BeforeValidator(as_list)] = Field(default_factory=list)

    @field_validator("background", mode="before")
    @classmethod
    def _by_file_alone(cls, background: Any) -> Any:
        return {"file": background} if isinstance(background, str) else background

    @model_validator(mode="after")
    def _has_distinct_ids(self) -> Self:
        if not (self.entities or self.traffic.flows):
            raise PlacedError(("entities",), "this key is required, with at least one entity, or else traffic. Add it.")
        seen = set()
        for key in ("entities", "outside"):
            for number, entity in enumerate(getattr(self, key)):
                if entity.id in seen:
                    raise PlacedError((key, number, "id"), f"two entities have the id {entity.id!r}. Rename one.")
                seen.add(entity.id)
        return self
