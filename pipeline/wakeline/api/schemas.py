"""The JSON Schemas of the files that people edit."""

from typing import Any

from wakeline.errors import WakelineError
from wakeline.files import PathLike, write_json
from wakeline.runtime.documents import Document
from wakeline.runtime.flight.mapping import ControlMapping
from wakeline.runtime.spec import ControllerSpec


def schema(name: str = "controller", output: PathLike | None = None) -> dict[str, Any]:
    """Return the schema of a `controller` file or of a `controls` file."""
    models: dict[str, type[Document]] = {"controller": ControllerSpec, "controls": ControlMapping}
    if name not in models:
        raise WakelineError(f"There is no schema {name!r}. Use one of: {', '.join(models)}.")
    found = {"$schema": "https://json-schema.org/draft/2020-12/schema", **models[name].model_json_schema()}
    stamp = [key for key in ("format_version", "kind") if key in found["properties"]]
    found |= {"title": f"wakeline {name}", "required": [*stamp, *found["required"]]}
    if output is not None:
        write_json(found, output)
    return found
