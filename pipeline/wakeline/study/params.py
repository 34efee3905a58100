"""params.yaml, checked."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from wakeline.evaluation.settings import Settings
from wakeline.runtime.documents import Document, validated
from wakeline.simulation.scenario.text import read_yaml


class Ingest(Document):
    columns: dict[str, str] = Field(default_factory=dict)
    units: dict[str, str] = Field(default_factory=dict)
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    origin: str | list[float] | None = None
    kind: Literal["air", "sea", "ground", "other"] | None = None


class ExtractNetwork(Document):
    literal: bool = False


class Knowledge(Document):
    entries: int = Field(default=0, ge=0)
    variations: int = Field(default=4, ge=0)
    seed: int = Field(default=0, ge=0)


class Agree(Document):
    boundary: float = Field(default=60.0, ge=0, le=100)


class Params(Document):
    scheduler: str | None = None
    ingest: Ingest = Field(default_factory=Ingest)
    extract_network: ExtractNetwork = Field(default_factory=ExtractNetwork)
    knowledge: Knowledge = Field(default_factory=Knowledge)
    agree: Agree = Field(default_factory=Agree)
    evaluate: Settings = Field(default_factory=Settings)


def read_params(path: Path) -> Params:
    return validated(Params, read_yaml(path), path)
