"""How controllers are tried, and what they must reach to pass."""

from pydantic import Field, NonNegativeFloat, NonNegativeInt

from wakeline.runtime.documents import Document


class Thresholds(Document):
    min_held_out_s: NonNegativeFloat = 60.0
    min_held_out_reports: NonNegativeInt = 10
    max_speed_share: NonNegativeFloat = 0.25
    """The distance between the speed distributions, as a share of the person's mean speed."""
    max_turn_rate_share: NonNegativeFloat = 0.15
    """The same for turn rate, as a share of the person's greatest."""
    max_range_share: NonNegativeFloat = 0.5
    """The same for range, as a share of the person's mean range."""
    max_bearing_deg: NonNegativeFloat = 45.0
    max_height_share: NonNegativeFloat = 0.5
    """The same for height, as a share of the person's interquartile range."""
    max_stray_share: NonNegativeFloat = 0.03
    """The mean distance from the person's tracks, as a share of the distance that the person covers in a window."""
    max_maneuver_mismatch: NonNegativeFloat = 0.5
    floor_factor: NonNegativeFloat = 1.25
    """A figure of up to twice its threshold still passes within this many times the person's own spread."""
    max_accident_share: NonNegativeFloat = 0.0
    """The share of runs with a contact, a grounding or a ground strike."""
    max_over_limits_share: NonNegativeFloat = 0.05
    """The share of time at a speed or a turn rate beyond any that the person showed."""
    max_uncovered_share: NonNegativeFloat = 0.5


class Settings(Document):
    runs: int = Field(default=10, ge=1, le=1000)
    """Long runs of each held-out demonstration: one from the recorded start, and the rest from perturbed ones."""
    scored_runs: int = Field(default=5, ge=1, le=100)
    """Runs of each window, all from the recorded start."""
    seed: NonNegativeInt = 0
    perturbation: float = Field(default=1.0, ge=0, le=10)
    horizon_s: float = Field(default=20.0, ge=2, le=3600)
    """The length of a duellist's windows. It is short because a recorded opponent cannot react."""
    air_horizon_s: float = Field(default=120.0, ge=2, le=7200)
    surface_horizon_s: float = Field(default=1200.0, ge=2, le=86400)
    thresholds: Thresholds = Field(default_factory=Thresholds)
