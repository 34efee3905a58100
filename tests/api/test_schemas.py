import json
from pathlib import Path

import jsonschema
import pytest

from synthetic.escort import station_keeper
from wakeline import api

PUBLISHED = Path(__file__).parents[2] / "docs" / "schemas"


@pytest.mark.parametrize("name", ["controller", "controls"])
def test_the_published_schema_is_current(name):
    cure = f"Run: wakeline schema {name} -o docs/schemas/{name}.json"
    assert json.loads((PUBLISHED / f"{name}.json").read_text(encoding="utf-8")) == api.schema(name), cure


def test_an_independent_validator_takes_a_good_controller_and_no_misspelt_one():
    validator = jsonschema.Draft202012Validator(api.schema())
    assert validator.is_valid(station_keeper())
    assert not validator.is_valid(station_keeper() | {"stepz": []})


@pytest.mark.parametrize(
    "path", sorted((PUBLISHED.parents[1] / "scenarios").glob("*.json")), ids=lambda path: path.name
)
def test_the_example_controllers_fit_the_schema(path):
    jsonschema.validate(json.loads(path.read_text()), api.schema())
