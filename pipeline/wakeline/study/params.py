"""params.yaml, checked."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from wakeline.evaluation.settings import Settings
from wakeline.progress import say
from wakeline.runtime.documents import Document, validated
from wakeline.simulation.scenario.text import read_yaml
from wakeline.study.templates import released_params

_ANY_CASE = BeforeValidator(lambda word: word.lower() if isinstance(word, str) else word)


class Ingest(Document):
    columns: dict[str, str] = Field(default_factory=dict)
    units: dict[str, str] = Field(default_factory=dict)
    date_order: Annotated[Literal["dmy", "mdy", "ymd"] | None, _ANY_CASE] = None
    origin: str | list[float] | None = None
    kind: Annotated[Literal["air", "sea", "ground", "other"] | None, _ANY_CASE] = None


class Choosing(Document):
    automatic: int = Field(default=4, ge=0)


class ExtractNetwork(Document):
    literal: bool = False


class Knowledge(Document):
    entries: int = Field(default=0, ge=0)
    variations: int = Field(default=4, ge=0)
    seed: int = Field(default=0, ge=0)


class Populate(Document):
    least_entities: int = Field(default=30, ge=1)
    seed: int = Field(default=0, ge=0)


class Agree(Document):
    boundary: float = Field(default=60.0, ge=0, le=100)


class Params(Document):
    scheduler: str | None = None
    ingest: Ingest = Field(default_factory=Ingest)
    demonstrations: Choosing = Field(default_factory=Choosing)
    extract_network: ExtractNetwork = Field(default_factory=ExtractNetwork)
    knowledge: Knowledge = Field(default_factory=Knowledge)
    populate: Populate = Field(default_factory=Populate)
    agree: Agree = Field(default_factory=Agree)
    evaluate: Settings = Field(default_factory=Settings)


def read_params(path: Path) -> Params:
    content = read_yaml(path)
    if retired := list(_drop_retired(content, released_params(), Params().model_dump())):
        say(f"{path}: no longer used: {', '.join(retired)}. `wakeline init .` brings a study up to date.")
    return validated(Params, content, path)


def _drop_retired(content: Any, released: Any, current: Any) -> Iterator[str]:
    """Remove and yield the keys of the released version that this one lacks. Any other unknown key is a mistake."""
    if all(isinstance(each, dict) for each in (content, released, current)):
        for key in [key for key in content if key in released]:
            if key in current:
                yield from (f"{key}.{inner}" for inner in _drop_retired(content[key], released[key], current[key]))
            else:
                del content[key]
                yield key
